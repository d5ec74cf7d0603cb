//! The fields of a logged call, and the columns that contain them.

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Time,
    Status,
    Duration,
    Key,
}

/// One value for each field, in the order of [`Field::ALL`].
pub type PerField<T> = [T; Field::ALL.len()];

impl Field {
    pub const ALL: [Self; 4] = [Self::Time, Self::Status, Self::Duration, Self::Key];

    /// Returns the field's name, which is also the name of its flag.
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Time => "time",
            Self::Status => "status",
            Self::Duration => "duration",
            Self::Key => "key",
        }
    }

    pub fn is_optional(self) -> bool {
        matches!(self, Self::Duration | Self::Key)
    }

    /// Returns the base names that are detected as this field, in groups of descending priority.
    pub fn get_known_names(self) -> &'static [&'static [&'static str]] {
        match self {
            Self::Time => &[
                &["timestamp", "ts", "datetime", "starttime", "startedat", "start"],
                &["time"],
                &["date", "epoch", "t"],
            ],
            Self::Status => &[
                &["status", "statuscode", "httpstatus", "responsecode", "outcome"],
                &["result", "code", "success", "ok", "failed", "error"],
            ],
            Self::Duration => &[
                &["duration", "latency", "elapsed", "responsetime", "took"],
                &["requesttime", "timetaken"],
            ],
            Self::Key => &[&["key"], &["tenant", "tenantid"]],
        }
    }
}

// The discriminant is the unit's length in nanoseconds.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TimeUnit {
    S = 1_000_000_000,
    Ms = 1_000_000,
    Us = 1_000,
    Ns = 1,
}

#[derive(Clone)]
pub struct Column {
    pub index: usize,
    pub name: String,
}

impl Column {
    /// Returns the unit at the end of the name, as in `latency_ms`.
    pub fn get_unit(&self) -> Option<TimeUnit> {
        split_unit_suffix(&self.name).1
    }

    /// Returns the last dotted segment of the name in lower case, without punctuation or unit.
    pub fn get_base_name(&self) -> String {
        split_unit_suffix(self.name.rsplit('.').next().unwrap_or_default()).0
    }
}

/// The column of each field. Only an optional field can have none.
#[derive(Clone, Default)]
pub struct Columns(pub(super) PerField<Option<Column>>);

impl Columns {
    pub fn get_column(&self, field: Field) -> Option<&Column> {
        self.0[field as usize].as_ref()
    }

    pub fn iter_present(&self) -> impl Iterator<Item = (Field, &Column)> {
        Field::ALL.into_iter().filter_map(|field| Some((field, self.get_column(field)?)))
    }
}

/// Splits both `Response Time (ms)` and `responseTimeMs` into `responsetime` and milliseconds.
fn split_unit_suffix(name: &str) -> (String, Option<TimeUnit>) {
    let (mut spaced_name, mut previous) = (String::new(), ' ');
    for c in name.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced_name.push(' ');
        }
        spaced_name.extend(if c.is_alphanumeric() { c } else { ' ' }.to_lowercase());
        previous = c;
    }
    let mut words: Vec<_> = spaced_name.split_whitespace().collect();
    let unit = match words[..] {
        [_, .., "s" | "sec" | "secs" | "seconds"] => Some(TimeUnit::S),
        [_, .., "ms" | "msec" | "millis" | "milliseconds"] => Some(TimeUnit::Ms),
        [_, .., "us" | "µs" | "usec" | "micros" | "microseconds"] => Some(TimeUnit::Us),
        [_, .., "ns" | "nanos" | "nanoseconds"] => Some(TimeUnit::Ns),
        _ => None,
    };
    if unit.is_some() {
        words.pop();
    }
    (words.concat(), unit)
}
