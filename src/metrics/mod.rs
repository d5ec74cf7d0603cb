//! Metrics as generic rows, so that an adapter needs no knowledge of individual metrics. Each
//! feature defines its own in its `metrics.rs`.

mod families;
mod prometheus;

pub use families::{MetricFamily, MetricKind, Metrics, Row};
pub(crate) use families::{Named, RowWriter};
