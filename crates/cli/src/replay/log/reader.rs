//! Opens a log, detects its format, and passes its rows through decoding and sorting.

use super::column_args::ColumnArgs;
use super::columns::Columns;
use super::csv_log::CsvLog;
use super::decoder::{Row, RowDecoder};
use super::json_log::JsonLog;
use super::log_format::LogFormat;
use super::reorder_buffer::ReorderBuffer;
use crate::input::{decode_text, open_input};
use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

/// The length of the prefix from which the format and the columns are detected.
const PREFIX_BYTES: u64 = 1 << 20;
const GZIP_MAGIC: &[u8] = &[0x1F, 0x8B];

#[derive(clap::Args)]
#[command(next_help_heading = "Rows")]
pub struct RowArgs {
    /// The maximum distance of a row from its position in time order
    #[arg(long, default_value = "100000", value_name = "ROWS")]
    reorder: usize,
    /// Skip and count rows that are invalid or exceed --reorder
    #[arg(long)]
    skip_bad: bool,
}

#[derive(Default)]
pub struct SkippedRows {
    pub count: u64,
    pub first_error: Option<String>,
}

pub struct LogReader {
    pub columns: Columns,
    path: PathBuf,
    input: Box<dyn BufRead + Send>,
    format: Box<dyn LogFormat>,
}

impl LogReader {
    pub fn open(path: &Path, args: &ColumnArgs) -> Result<Self> {
        let input = decode_text(create_progress_bar(path).wrap_read(open_input(path)?));
        Self::new(path, input, args).with_context(|| path.display().to_string())
    }

    fn new(path: &Path, mut input: impl Read + Send + 'static, args: &ColumnArgs) -> Result<Self> {
        let mut prefix = Vec::new();
        input.by_ref().take(PREFIX_BYTES).read_to_end(&mut prefix)?;
        let format = detect_format(&prefix, args)?;
        let columns = args.select_columns(format.get_column_names())?;
        let input = Box::new(BufReader::with_capacity(1 << 16, Cursor::new(prefix).chain(input)));
        Ok(Self { columns, path: path.to_owned(), input, format })
    }

    /// Passes all rows to `handle_batch`, in order of start time.
    pub fn read_sorted(
        mut self,
        column_args: &ColumnArgs,
        row_args: &RowArgs,
        mut handle_batch: impl FnMut(Vec<Row>) -> Result<()>,
    ) -> Result<SkippedRows> {
        let decoder =
            RowDecoder::new(column_args, &self.columns, self.format.allows_decimal_comma());
        let mut buffer = ReorderBuffer::new(row_args.reorder);
        let mut skipped_rows = SkippedRows::default();
        self.format.read_rows(&mut self.input, &self.columns, &mut |line_number, cells| {
            let result =
                cells.and_then(|cells| buffer.push_row(decoder.decode_row(&cells, line_number)?));
            match result.with_context(|| format!("{}:{line_number}", self.path.display())) {
                Ok(()) => buffer.pop_batch().map_or(Ok(()), &mut handle_batch),
                Err(error) if row_args.skip_bad => {
                    skipped_rows.count += 1;
                    skipped_rows.first_error.get_or_insert_with(|| format!("{error:#}"));
                    Ok(())
                }
                Err(error) => Err(error),
            }
        })?;
        handle_batch(buffer.into_sorted_rows())?;
        Ok(skipped_rows)
    }
}

fn detect_format(prefix: &[u8], args: &ColumnArgs) -> Result<Box<dyn LogFormat>> {
    let content = prefix.trim_ascii_start();
    ensure!(
        !content.starts_with(GZIP_MAGIC),
        "the file is gzip-compressed; use: zcat FILE | halfopen replay -"
    );
    // Checks two lines, so that an invalid first line of JSON is not parsed as a CSV header.
    let mut lines = content.split(|&byte| byte == b'\n').take(2).map(<[u8]>::trim_ascii_start);
    if lines.any(|line| line.starts_with(b"{") || line.starts_with(b"[{")) {
        Ok(Box::new(JsonLog::detect_columns(prefix)?))
    } else {
        Ok(Box::new(CsvLog::detect_dialect(prefix, args).context("the file is empty")?))
    }
}

/// The bar is hidden unless standard error is a terminal.
fn create_progress_bar(path: &Path) -> ProgressBar {
    let (bar, template) = match path.metadata() {
        Ok(metadata) if metadata.is_file() => {
            (ProgressBar::new(metadata.len()), "{bar:40} {bytes} of {total_bytes}, {eta} remaining")
        }
        _ => (ProgressBar::no_length(), "{spinner} {bytes} read"),
    };
    let style = ProgressStyle::with_template(template).expect("both templates are valid");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
