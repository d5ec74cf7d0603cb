//! The interface that each log format implements.

use super::columns::{Columns, PerField};
use anyhow::Result;
use std::borrow::Cow;
use std::io::BufRead;

/// The text of each field in one row. A missing field is empty.
pub type Cells<'a> = PerField<Cow<'a, str>>;

/// Receives a row's line number, and its cells or syntax error. Returning an error stops reading.
pub type RowHandler<'a> = dyn FnMut(u64, Result<Cells<'_>>) -> Result<()> + 'a;

pub trait LogFormat: Send {
    fn get_column_names(&self) -> &[String];

    /// Whether a comma in a number is a decimal separator.
    fn allows_decimal_comma(&self) -> bool;

    /// Passes each row of `input` to `handle_row`, in file order.
    fn read_rows(
        &self,
        input: &mut dyn BufRead,
        columns: &Columns,
        handle_row: &mut RowHandler<'_>,
    ) -> Result<()>;
}
