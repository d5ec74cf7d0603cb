//! The value types of settings.

use crate::named_enum::named_enum;
use humantime::format_duration;
use std::fmt;
use std::time::Duration;

/// A percentage with up to four decimal places: `Percent(50.0)` is one half.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Percent(pub f64);

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.0)
    }
}

/// The sliding window of calls that the trip rules evaluate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    /// The calls recorded within this duration.
    Time(Duration),
    /// The most recent calls. A count window cannot account for calls in flight, so it overweights
    /// errors that return faster than successes after a start, an idle period or a close.
    Calls(u64),
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(duration) => format_duration(*duration).fmt(f),
            Self::Calls(call_count) => write!(f, "{call_count}calls"),
        }
    }
}

named_enum! {
    /// How the sleep before a retry is randomized, so that callers do not retry simultaneously.
    pub enum Jitter {
        /// Uniform from zero to the backoff.
        Full = "full",
        /// Uniform from half the backoff to the backoff.
        Equal = "equal",
        /// Exactly the backoff.
        None = "none",
    }
}

impl fmt::Display for Jitter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.get_name())
    }
}

named_enum! {
    /// A component of a policy that the `only` setting can select.
    pub enum Defence {
        /// The circuit breaker.
        Breaker = "breaker",
        /// The timeout of each attempt.
        Timeout = "timeout",
        /// Retries and their budget.
        Retry = "retry",
        /// The concurrency limit, its queue and load shedding.
        Bulkhead = "bulkhead",
    }
}

/// The value of the `cluster` setting. The cluster module validates and resolves it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ClusterAddress {
    Url(SecretUrl),
    /// The name of an environment variable that holds the URL.
    Variable(String),
}

impl ClusterAddress {
    /// The error never quotes `text`, which may contain a password.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        if cfg!(not(feature = "cluster")) {
            return Err(
                "this build has no cluster support: enable the crate's `cluster` feature, \
                or build the library without CLUSTER=0",
            );
        }
        let prefix = text.split_once(':').filter(|(prefix, _)| prefix.eq_ignore_ascii_case("env"));
        let Some(variable) = prefix.map(|(_, variable)| variable.trim()) else {
            return Ok(Self::Url(SecretUrl(text.to_owned())));
        };
        let is_name_byte = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        if !(1..=100).contains(&variable.len()) || !variable.bytes().all(is_name_byte) {
            return Err("expected a variable's name after env:, such as env:REDIS_URL");
        }
        Ok(Self::Variable(variable.to_owned()))
    }
}

impl fmt::Display for ClusterAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url(_) => f.write_str("(not shown)"),
            Self::Variable(name) => write!(f, "env:{name}"),
        }
    }
}

/// A URL that may contain a password, and is therefore omitted from `Debug` output.
#[derive(Clone, PartialEq)]
pub(crate) struct SecretUrl(pub String);

impl fmt::Debug for SecretUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SecretUrl(..)")
    }
}
