//! A table of strings and its plain-text layout.

use crate::format::escape_control_chars;
use std::fmt::{self, Display};
use std::iter;
use unicode_width::UnicodeWidthStr;

pub struct Table {
    /// The first row is the header.
    pub rows: Vec<Vec<String>>,
    /// Whether the columns after the first contain numbers, which are right-aligned.
    pub is_numeric: bool,
}

/// A row's label, and the function that formats its cell for one item.
pub type RowFormatter<'a, T> = (&'a str, &'a dyn Fn(&T) -> String);

impl Table {
    /// Creates a left-aligned table that has only a header.
    pub fn with_header(header: &[&str]) -> Self {
        Self { rows: vec![header.iter().map(|&cell| cell.to_owned()).collect()], is_numeric: false }
    }

    /// Creates a numeric table with a column for each of `items` and a row for each of `formatters`.
    pub fn compare_items<T>(items: &[T], formatters: &[RowFormatter<'_, T>]) -> Self {
        let format_row = |(label, format_cell): &RowFormatter<'_, T>| {
            iter::once((*label).to_owned()).chain(items.iter().map(format_cell)).collect()
        };
        Self { rows: formatters.iter().map(format_row).collect(), is_numeric: true }
    }

    pub fn remove_column(&mut self, heading: &str) {
        if let Some(index) = self.rows[0].iter().position(|cell| cell == heading) {
            self.rows.iter_mut().for_each(|row| drop(row.remove(index)));
        }
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escape_row = |row: &Vec<String>| row.iter().map(|c| escape_control_chars(c)).collect();
        let rows: Vec<Vec<_>> = self.rows.iter().map(escape_row).collect();
        let column_widths: Vec<_> = (0..rows[0].len())
            .map(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0))
            .collect();
        for row in &rows {
            let cells = row.iter().enumerate().map(|(column, cell)| {
                let padding = " ".repeat(column_widths[column] - cell.width());
                if self.is_numeric && column > 0 { padding + cell } else { cell.clone() + &padding }
            });
            writeln!(f, "{}", cells.collect::<Vec<_>>().join("   ").trim_end())?;
        }
        Ok(())
    }
}
