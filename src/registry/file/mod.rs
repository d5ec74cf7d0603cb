//! The config file: shared defaults, and a table for each policy.

mod config_file;
mod error;
mod parser;

pub use config_file::ConfigFile;
pub(super) use config_file::{ResolvedFile, read_config_text};
pub use error::FileError;
