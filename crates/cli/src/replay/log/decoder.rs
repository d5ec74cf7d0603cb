//! Decodes the cells of a row into a call.

use super::column_args::ColumnArgs;
use super::columns::{Column, Columns, Field, TimeUnit};
use super::log_format::Cells;
use crate::simulation::{Nanos, SECOND, to_nanos};
use anyhow::{Context, Result, bail};
use halfopen::Verdict;
use jiff::fmt::strtime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

const MAX_CALL_DURATION: Nanos = 30 * 24 * 3600 * SECOND;

/// One logged call.
pub struct Row {
    /// Nanoseconds since the log's epoch, which is the Unix epoch unless its times are relative.
    pub start_time: i64,
    pub duration: Nanos,
    pub verdict: Verdict,
    pub key: Option<Box<str>>,
    pub line_number: u64,
}

pub struct RowDecoder<'a> {
    args: &'a ColumnArgs,
    time_unit: Option<TimeUnit>,
    duration_unit: Option<TimeUnit>,
    /// Whether a true status is a success, if the name of the status column determines that.
    true_is_success: Option<bool>,
    allows_decimal_comma: bool,
}

impl<'a> RowDecoder<'a> {
    pub fn new(args: &'a ColumnArgs, columns: &Columns, allows_decimal_comma: bool) -> Self {
        let get_unit = |field| columns.get_column(field)?.get_unit();
        let status_name = columns.get_column(Field::Status).map(Column::get_base_name);
        Self {
            args,
            time_unit: args.time_unit.or(get_unit(Field::Time)),
            duration_unit: args.duration_unit.or(get_unit(Field::Duration)),
            true_is_success: match status_name.as_deref() {
                Some("success" | "ok") => Some(true),
                Some("failed" | "error") => Some(false),
                _ => None,
            },
            allows_decimal_comma,
        }
    }

    pub fn decode_row(&self, cells: &Cells<'_>, line_number: u64) -> Result<Row> {
        let [time, status, duration, key] = cells.each_ref().map(|cell| cell.trim());
        let time = self.parse_time(time).with_context(|| quote_cell(Field::Time, time))?;
        let duration =
            self.parse_duration(duration).with_context(|| quote_cell(Field::Duration, duration))?;
        let verdict =
            self.parse_status(status).with_context(|| quote_cell(Field::Status, status))?;
        let start_time =
            if self.args.time_is_end { time.saturating_sub_unsigned(duration) } else { time };
        let key = (!key.is_empty()).then(|| key.into());
        Ok(Row { start_time, duration, verdict, key, line_number })
    }

    fn parse_time(&self, text: &str) -> Result<i64> {
        let (datetime, offset) = if let Some(format) = &self.args.time_format {
            let parsed = strtime::parse(format, text)?;
            (parsed.to_datetime()?, parsed.offset())
        } else if let Some(number) = self.parse_decimal(text) {
            let unit = self.time_unit.or(number.infer_unix_time_unit());
            let unit = unit.context("not a Unix time from 2001 to 2262; set --time-unit")?;
            return number
                .to_nanos(unit)
                .and_then(|time| time.try_into().ok())
                .context("out of range");
        } else {
            Pieces::parse(text.trim_end_matches(" UTC"))
                .ok()
                .and_then(|parts| {
                    Some((parts.date().to_datetime(parts.time()?), parts.to_numeric_offset()))
                })
                .context("expected a time such as 2025-03-01T09:30:00Z; or set --time-format")?
        };
        let timestamp = offset.unwrap_or(Offset::UTC).to_timestamp(datetime)?;
        timestamp.as_nanosecond().try_into().ok().context("outside the years 1678 to 2262")
    }

    fn parse_duration(&self, text: &str) -> Result<Nanos> {
        let duration = match self.parse_decimal(text) {
            _ if matches!(text, "" | "-") => Some(0),
            Some(number) => {
                number.to_nanos(self.duration_unit.context("no unit; set --duration-unit")?)
            }
            None => humantime::parse_duration(&text.to_lowercase()).ok().map(to_nanos),
        };
        duration
            .filter(|duration| *duration <= MAX_CALL_DURATION)
            .context("expected a number, or a duration such as 150ms, up to 30 days")
    }

    fn parse_status(&self, text: &str) -> Result<Verdict> {
        let is_listed =
            |values: &[String]| values.iter().any(|value| value.eq_ignore_ascii_case(text));
        let is_one_of = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        let decode_boolean = |value| self.true_is_success.map(|is_success| is_success == value);
        // The code may be followed by a reason phrase, as in `503 Service Unavailable`.
        let number = self.parse_decimal(text.split(' ').next().unwrap_or_default());
        let code = number.filter(|number| number.fraction == 0.0).map(|number| number.integer);
        let is_success = match code {
            _ if is_listed(&self.args.failure) => Some(false),
            _ if is_listed(&self.args.success) => Some(true),
            Some(code @ ..=16) if self.args.grpc => {
                return Ok(Verdict::grpc(code as i32, |_| None));
            }
            Some(code @ 100..=599) => return Ok(Verdict::http(code as u16, |_| None)),
            Some(code @ ..=1) => decode_boolean(code == 1),
            _ if is_one_of(&["success", "ok", "succeeded", "successful"]) => Some(true),
            _ if is_one_of(&["failure", "error", "fail", "failed", "err"]) => Some(false),
            _ if is_one_of(&["timeout", "timed out", "timed_out"]) => return Ok(Verdict::TIMEOUT),
            _ if is_one_of(&["ignored", "cancelled", "canceled"]) => return Ok(Verdict::IGNORED),
            _ if is_one_of(&["true", "yes"]) => decode_boolean(true),
            _ if is_one_of(&["false", "no"]) => decode_boolean(false),
            _ => None,
        };
        match is_success {
            Some(true) => Ok(Verdict::SUCCESS),
            Some(false) => Ok(Verdict::FAILURE),
            None => bail!(
                "expected an HTTP status, success, failure, timeout or ignored; or classify the \
                 value with --success, --failure or --grpc"
            ),
        }
    }

    fn parse_decimal(&self, text: &str) -> Option<Decimal> {
        let (integer, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let is_separator = |c| c == '.' || c == ',' && self.allows_decimal_comma;
        match rest.strip_prefix(is_separator) {
            _ if rest.is_empty() => Some(Decimal { integer: integer.parse().ok()?, fraction: 0.0 }),
            Some(digits)
                if (1..20).contains(&digits.len())
                    && digits.bytes().all(|b| b.is_ascii_digit()) =>
            {
                let fraction =
                    digits.parse::<u64>().ok()? as f64 / 10_f64.powi(digits.len() as i32);
                let integer = if integer.is_empty() { 0 } else { integer.parse().ok()? };
                Some(Decimal { integer, fraction })
            }
            // Other float syntax, such as `1e5`.
            _ => {
                let number: f64 =
                    text.parse().ok().filter(|number| (0.0..1e19).contains(number))?;
                Some(Decimal { integer: number as u64, fraction: number.fract() })
            }
        }
    }
}

/// Names a cell in an error message, truncating long text.
fn quote_cell(field: Field, text: &str) -> String {
    format!("{} {:?}", field.get_name(), format!("{text:.60}"))
}

/// A non-negative number in two parts, because an `f64` cannot hold a Unix time to the nanosecond.
#[derive(Clone, Copy)]
struct Decimal {
    integer: u64,
    fraction: f64,
}

impl Decimal {
    /// Returns `None` on overflow.
    fn to_nanos(self, unit: TimeUnit) -> Option<Nanos> {
        let fraction_nanos = (self.fraction * unit as u64 as f64).round() as u64;
        self.integer.checked_mul(unit as u64)?.checked_add(fraction_nanos)
    }

    /// Returns the unit in which this is a Unix time from 2001 to 2262. At most one unit matches.
    fn infer_unix_time_unit(self) -> Option<TimeUnit> {
        [TimeUnit::S, TimeUnit::Ms, TimeUnit::Us, TimeUnit::Ns]
            .into_iter()
            .find(|&unit| (1e18..9.2e18).contains(&(self.integer as f64 * unit as u64 as f64)))
    }
}
