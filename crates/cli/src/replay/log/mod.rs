//! Reads a call log in CSV or JSON Lines as rows sorted by start time, in constant memory.

mod column_args;
mod columns;
mod csv_log;
mod decoder;
mod json_log;
mod log_format;
mod reader;
mod reorder_buffer;

pub use column_args::ColumnArgs;
pub use columns::{Columns, Field};
pub use decoder::Row;
pub use reader::{LogReader, RowArgs, SkippedRows};
