//! One row of the settings table, and the parser for its values.

use super::rate::Rate;
use super::types::{ClusterAddress, Defence, Jitter, Percent, Window};
use crate::named_enum::named_enum;
use humantime::{format_duration, parse_duration};
use std::fmt;
use std::time::Duration;

const MAX_VALUE_BYTES: usize = 100;

/// The definition of one setting. [`Config::SETTINGS`](crate::Config::SETTINGS) lists them all.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// Its name in config files, in `set` and in builders.
    pub name: &'static str,
    /// What accepts it.
    pub scope: SettingScope,
    /// Its type and range.
    pub kind: SettingKind,
    /// Whether it also accepts `off`.
    pub allows_off: bool,
    /// What it does, in Markdown.
    pub description: &'static str,
    pub(super) default: &'static str,
    pub(super) role: Option<(Role, Defence)>,
}

named_enum! {
    /// What accepts a setting. A policy accepts every scope.
    pub enum SettingScope {
        /// A breaker or a keyed breaker.
        Breaker = "breaker",
        /// A keyed breaker.
        Keys = "keys",
        /// Only a policy.
        Policy = "policy",
        /// A breaker without keys.
        Cluster = "cluster",
    }
}

/// How a setting relates to a [`Defence`] that `only` excludes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It enables the defence again.
    Enables,
    /// It has no effect, and is refused.
    Tunes,
}

/// A setting's type and range. Bounds are inclusive.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum SettingKind {
    /// An integer from `min` to `max`.
    Count { min: u64, max: u64 },
    /// A duration from `min` to 30 days.
    Duration { min: Duration },
    /// A percentage from `min` to 100.
    Percent { min: f64 },
    /// A multiplier from 1 to 1000.
    Factor,
    /// `true` or `false`.
    Flag,
    /// A [`Window`].
    Window,
    /// A [`Jitter`].
    Jitter,
    /// A comma-separated list of [`Defence`] names.
    Defences,
    /// A Redis URL, or `env:VARIABLE`.
    Url,
    /// A name of 1 to 200 bytes.
    Label,
}

/// A parsed value. Each variant corresponds to the [`SettingKind`] of the same name.
pub(super) enum Value {
    Count(u64),
    Duration(Duration),
    Percent(Rate),
    Factor(f64),
    Flag(bool),
    Window(Window),
    Jitter(Jitter),
    Defences(Vec<Defence>),
    Url(ClusterAddress),
    Label(String),
}

impl Setting {
    /// The accepted values, such as "a whole number from 1 to 1000".
    pub fn describe_range(&self) -> String {
        self.kind.describe_range() + if self.allows_off { ", or off" } else { "" }
    }

    /// The default in Markdown, including how it depends on other settings.
    pub fn describe_default(&self) -> &'static str {
        self.default
    }

    /// Parses trimmed `text`. `None` is `off`.
    pub(super) fn parse_value(&self, text: &str) -> Result<Option<Value>, String> {
        match self.kind {
            _ if self.allows_off && text.eq_ignore_ascii_case("off") => Ok(None),
            // These two are case-sensitive, and their errors must not quote a password.
            SettingKind::Url => Ok(Some(Value::Url(ClusterAddress::parse(text)?))),
            SettingKind::Label => Ok(Some(Value::Label(parse_label(text)?))),
            _ if text.len() > MAX_VALUE_BYTES => {
                Err(format!("a value has at most {MAX_VALUE_BYTES} bytes"))
            }
            kind => match kind.parse_value(&text.to_lowercase()) {
                None => Err(format!("expected {}, not {text:?}", self.describe_range())),
                value => Ok(value),
            },
        }
    }
}

impl SettingKind {
    /// The upper bound of every [`Duration`](Self::Duration).
    pub const MAX_DURATION: Duration = Duration::from_hours(30 * 24);
    /// The upper bound of a [`Factor`](Self::Factor).
    pub const MAX_FACTOR: f64 = 1000.0;
    /// The range of a count window's size.
    pub const WINDOW_CALLS: Self = Self::Count { min: 1, max: 1_000_000 };
    /// The range of a time window's duration.
    pub const WINDOW_DURATION: Self = Self::Duration { min: Duration::from_millis(1) };

    /// The variant's name in lower case.
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Count { .. } => "count",
            Self::Duration { .. } => "duration",
            Self::Percent { .. } => "percent",
            Self::Factor => "factor",
            Self::Flag => "flag",
            Self::Window => "window",
            Self::Jitter => "jitter",
            Self::Defences => "defences",
            Self::Url => "url",
            Self::Label => "label",
        }
    }

    fn describe_range(self) -> String {
        match self {
            Self::Count { min, max } => format!("a whole number from {min} to {max}"),
            Self::Duration { min } => {
                let min = format_duration(min);
                format!("a duration with its unit (such as 5s or 250ms) from {min} to 30days")
            }
            Self::Percent { min } => format!(
                "a percentage with its sign (such as 50%) from {min}% to 100%, to four decimals"
            ),
            Self::Factor => "a number from 1 to 1000 (such as 2 or 1.5)".into(),
            Self::Flag => "true or false".into(),
            Self::Window => "a duration from 1ms to 30days (such as 10s), \
                or 1 to 1000000 calls (such as 100calls)"
                .into(),
            Self::Jitter => format!("one of {}", Jitter::ALL.map(Jitter::get_name).join(", ")),
            Self::Defences => {
                let names = Defence::ALL.map(Defence::get_name).join(", ");
                format!("a comma-separated subset of {names}")
            }
            Self::Url => "a Redis URL, or env:VARIABLE".into(),
            Self::Label => "1 to 200 bytes, with no control characters".into(),
        }
    }

    /// Parses lower-case `text` for a kind that is not case-sensitive.
    fn parse_value(self, text: &str) -> Option<Value> {
        match self {
            Self::Count { min, max } => {
                text.parse().ok().filter(|count| (min..=max).contains(count)).map(Value::Count)
            }
            Self::Duration { min } => {
                let is_in_range =
                    |duration: &Duration| (min..=Self::MAX_DURATION).contains(duration);
                parse_duration(text).ok().filter(is_in_range).map(Value::Duration)
            }
            Self::Percent { min } => {
                let percent = text.strip_suffix('%')?.trim_end().parse().ok();
                let percent = percent.filter(|percent| (min..=100.0).contains(percent))?;
                Rate::try_from_percent(percent).map(Value::Percent)
            }
            Self::Factor => {
                let is_in_range = |factor: &f64| (1.0..=Self::MAX_FACTOR).contains(factor);
                text.parse().ok().filter(is_in_range).map(Value::Factor)
            }
            Self::Flag => text.parse().ok().map(Value::Flag),
            Self::Window => parse_window(text).map(Value::Window),
            Self::Jitter => {
                Jitter::ALL.into_iter().find(|jitter| jitter.get_name() == text).map(Value::Jitter)
            }
            Self::Defences => {
                let parse_defence = |name: &str| {
                    Defence::ALL.into_iter().find(|defence| defence.get_name() == name.trim())
                };
                text.split(',').map(parse_defence).collect::<Option<_>>().map(Value::Defences)
            }
            Self::Url | Self::Label => None,
        }
    }
}

fn parse_window(text: &str) -> Option<Window> {
    let value = match text.strip_suffix("calls") {
        Some(call_count) => SettingKind::WINDOW_CALLS.parse_value(call_count.trim_end()),
        None => SettingKind::WINDOW_DURATION.parse_value(text),
    };
    match value? {
        Value::Count(call_count) => Some(Window::Calls(call_count)),
        Value::Duration(duration) => Some(Window::Time(duration)),
        _ => None,
    }
}

pub(crate) fn parse_label(text: &str) -> Result<String, String> {
    let text = text.trim();
    if (1..=200).contains(&text.len()) && !text.contains(char::is_control) {
        Ok(text.to_owned())
    } else {
        Err(format!("expected {}", SettingKind::Label.describe_range()))
    }
}

/// The text that [`Setting::parse_value`] accepts, except that a URL is hidden.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(f),
            Self::Duration(duration) => format_duration(*duration).fmt(f),
            Self::Percent(rate) => Percent(rate.as_percent()).fmt(f),
            Self::Factor(factor) => factor.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
            Self::Window(window) => window.fmt(f),
            Self::Jitter(jitter) => jitter.fmt(f),
            Self::Defences(defences) => f.write_str(&join_defence_names(defences)),
            Self::Url(address) => address.fmt(f),
            Self::Label(label) => label.fmt(f),
        }
    }
}

pub(super) fn join_defence_names(defences: &[Defence]) -> String {
    Vec::from_iter(defences.iter().map(|defence| defence.get_name())).join(",")
}
