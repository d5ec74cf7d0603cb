//! The HTML report: one self-contained page of tables and SVG plots, with no scripts.

mod axis;
mod escape;
mod page;
mod plot;

pub use page::Page;
pub use plot::{Plot, PlotData};
