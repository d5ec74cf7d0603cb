//! The CSV log format.

use super::column_args::ColumnArgs;
use super::columns::Columns;
use super::log_format::{Cells, LogFormat, RowHandler};
use anyhow::{Result, anyhow, bail};
use csv::{ByteRecord, Reader, ReaderBuilder, Terminator};
use std::cmp::Reverse;
use std::io::{BufRead, Read};

const DELIMITERS: &[u8] = b",;\t|";
/// The number of rows to search for the header, which may follow a title.
const HEADER_SEARCH_ROWS: usize = 20;
/// The content of a row that is appended to the input. It ends up inside a cell if a quote is not
/// closed, which the `csv` crate does not report.
const SENTINEL: u8 = 0xFF;

pub struct CsvLog {
    delimiter: u8,
    terminator: u8,
    header_row_index: usize,
    header: ByteRecord,
    column_names: Vec<String>,
}

impl CsvLog {
    /// Selects the delimiter and header row in `prefix` that match the most fields.
    /// Returns `None` if `prefix` has no rows.
    pub fn detect_dialect(prefix: &[u8], args: &ColumnArgs) -> Option<Self> {
        // With CRLF, the CR remains in the last cell and is trimmed as whitespace.
        let terminator = if prefix.contains(&b'\n') { b'\n' } else { b'\r' };
        let candidates = DELIMITERS.iter().flat_map(|&delimiter| {
            let records = create_reader(prefix, delimiter, terminator).into_byte_records();
            let records = records.map_while(Result::ok).take(HEADER_SEARCH_ROWS);
            records.enumerate().map(move |(header_row_index, header)| {
                let column_names = header.iter().map(decode_column_name).collect();
                Self { delimiter, terminator, header_row_index, header, column_names }
            })
        });
        // A tie goes to the first candidate that has more than one column.
        candidates.min_by_key(|Self { column_names, .. }| {
            Reverse((args.count_matching_fields(column_names), column_names.len().min(2)))
        })
    }

    fn extract_cells<'a>(
        &self,
        record: &'a ByteRecord,
        columns: &Columns,
        min_cell_count: usize,
    ) -> Result<Cells<'a>> {
        let column_count = self.column_names.len();
        if record.len() < min_cell_count || !record.iter().skip(column_count).all(is_blank) {
            bail!("expected {column_count} cells as in the header, found {}", record.len());
        }
        Ok(std::array::from_fn(|field_index| {
            let column = columns.0[field_index].as_ref();
            let bytes = column.map_or(&[][..], |column| &record[column.index]);
            // `from_utf8` is faster than `from_utf8_lossy` on valid input.
            str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into)
        }))
    }
}

impl LogFormat for CsvLog {
    fn get_column_names(&self) -> &[String] {
        &self.column_names
    }

    fn allows_decimal_comma(&self) -> bool {
        self.delimiter == b';'
    }

    fn read_rows(
        &self,
        input: &mut dyn BufRead,
        columns: &Columns,
        handle_row: &mut RowHandler<'_>,
    ) -> Result<()> {
        let sentinel_row = [self.terminator, SENTINEL, self.terminator];
        let input = input.chain(&sentinel_row[..]);
        let mut reader = create_reader(input, self.delimiter, self.terminator);
        let min_cell_count =
            columns.iter_present().map(|(_, column)| column.index + 1).max().unwrap_or(0);
        let (mut record, mut row_count) = (ByteRecord::new(), 0);
        while reader.read_byte_record(&mut record)? && record.as_slice() != [SENTINEL] {
            row_count += 1;
            let line_number =
                if self.terminator == b'\n' { reader.position().line() - 1 } else { row_count };
            if record.as_slice().ends_with(&sentinel_row) {
                let newline_count = record.as_slice().iter().filter(|&&byte| byte == b'\n').count();
                let first_line_number = line_number + 1 - newline_count as u64;
                return handle_row(first_line_number, Err(anyhow!("unterminated quoted cell")));
            }
            // Concatenated logs repeat the header.
            if row_count > self.header_row_index as u64 + 1
                && !is_blank(record.as_slice())
                && record != self.header
            {
                handle_row(line_number, self.extract_cells(&record, columns, min_cell_count))?;
            }
        }
        Ok(())
    }
}

fn create_reader<R: Read>(input: R, delimiter: u8, terminator: u8) -> Reader<R> {
    ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(1 << 16)
        .delimiter(delimiter)
        .terminator(Terminator::Any(terminator))
        .from_reader(input)
}

fn decode_column_name(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell).trim().to_owned()
}

fn is_blank(cell: &[u8]) -> bool {
    cell.trim_ascii_start().is_empty()
}
