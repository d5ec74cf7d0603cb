//! The JSON Lines log format.

use super::columns::{Columns, Field, PerField};
use super::log_format::{Cells, LogFormat, RowHandler};
use anyhow::{Result, anyhow, ensure};
use serde::Deserializer;
use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::io::{BufRead, Read};

const MAX_LINE_BYTES: u64 = 16 << 20;
const COLUMN_SEARCH_LINES: usize = 1000;

pub struct JsonLog {
    /// The dotted path of each value that is not an object.
    column_names: Vec<String>,
}

impl JsonLog {
    /// Takes the union of the columns in the first `COLUMN_SEARCH_LINES` lines of `prefix`.
    pub fn detect_columns(prefix: &[u8]) -> Result<Self> {
        let mut paths = BTreeSet::new();
        for line in prefix.split(|&byte| byte == b'\n').take(COLUMN_SEARCH_LINES) {
            collect_paths("", &serde_json::from_slice(line).unwrap_or_default(), &mut paths);
        }
        ensure!(!paths.is_empty(), "expected JSON Lines: one complete object per line");
        Ok(Self { column_names: paths.into_iter().collect() })
    }
}

fn collect_paths(parent_path: &str, object: &Map<String, Value>, paths: &mut BTreeSet<String>) {
    for (name, value) in object {
        match value {
            Value::Object(nested) => collect_paths(&format!("{parent_path}{name}."), nested, paths),
            _ => drop(paths.insert(format!("{parent_path}{name}"))),
        }
    }
}

impl LogFormat for JsonLog {
    fn get_column_names(&self) -> &[String] {
        &self.column_names
    }

    fn allows_decimal_comma(&self) -> bool {
        false
    }

    fn read_rows(
        &self,
        input: &mut dyn BufRead,
        columns: &Columns,
        handle_row: &mut RowHandler<'_>,
    ) -> Result<()> {
        let paths = Field::ALL.map(|field| Some(columns.get_column(field)?.name.as_str()));
        let mut line = Vec::new();
        for line_number in 1.. {
            line.clear();
            let byte_count = input.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? as u64;
            ensure!(byte_count < MAX_LINE_BYTES, "line {line_number} is longer than 16 MiB");
            match line.trim_ascii() {
                _ if byte_count == 0 => break,
                [] => {}
                object => handle_row(line_number, extract_cells(object, paths))?,
            }
        }
        Ok(())
    }
}

fn extract_cells<'a>(object: &'a [u8], paths: PerField<Option<&str>>) -> Result<Cells<'a>> {
    let mut cells = Cells::default();
    let visitor = CellVisitor { paths, cells: &mut cells };
    visitor.parse_object(str::from_utf8(object)?).map_err(|error| {
        // The parser sees one line at a time, so its line number is always 1.
        let message = error.to_string().replace("at line 1 column", "at column");
        anyhow!("invalid JSON object: {message}")
    })?;
    Ok(cells)
}

/// Stores the values at `paths` in `cells`, and skips all other values without allocating.
struct CellVisitor<'p, 'a> {
    /// Relative to the visited object.
    paths: PerField<Option<&'p str>>,
    cells: &'p mut Cells<'a>,
}

impl<'a> CellVisitor<'_, 'a> {
    fn parse_object(self, object: &'a str) -> serde_json::Result<()> {
        let mut parser = serde_json::Deserializer::from_str(object);
        parser.deserialize_map(self)?;
        parser.end()
    }
}

impl<'a> Visitor<'a> for CellVisitor<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some(name) = map.next_key()? {
            let name = decode_value(name).map_err(Error::custom)?;
            let suffixes = self.paths.map(|path| path?.strip_prefix(&*name));
            let nested_paths = suffixes.map(|suffix| suffix?.strip_prefix('.'));
            if let Some(field_index) = suffixes.iter().position(|suffix| *suffix == Some("")) {
                self.cells[field_index] = decode_value(map.next_value()?).map_err(Error::custom)?;
            } else if nested_paths.iter().any(Option::is_some) {
                let value = map.next_value::<&RawValue>()?.get();
                if value.starts_with('{') {
                    let visitor = CellVisitor { paths: nested_paths, cells: self.cells };
                    visitor.parse_object(value).map_err(Error::custom)?;
                }
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

/// Returns the content of a string, an empty string for null, and the source text of other values.
fn decode_value(value: &RawValue) -> serde_json::Result<Cow<'_, str>> {
    let source = value.get();
    Ok(match source.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(content) if !content.contains('\\') => content.into(),
        Some(_) => serde_json::from_str::<String>(source)?.into(),
        None if source == "null" => "".into(),
        None => source.into(),
    })
}
