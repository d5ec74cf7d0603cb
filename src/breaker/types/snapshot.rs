//! A breaker's state and counts at one moment.

use super::State;
use std::time::Duration;

/// A breaker's state and counts. A call that races with the read may appear in only some fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Snapshot {
    /// The state. An open breaker past its deadline is reported as half-open.
    pub state: State,
    /// The time remaining until the breaker probes, if it is open.
    pub retry_after: Option<Duration>,
    /// The contents of the sliding window.
    pub window: WindowCounts,
    /// The counts since the breaker was created.
    pub totals: Totals,
}

/// The contents of the sliding window.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct WindowCounts {
    /// Successes plus failures.
    pub calls: u64,
    /// Calls that failed.
    pub failures: u64,
    /// Calls that took longer than `slow_after`.
    pub slow: u64,
    /// The denominator of the rates. It is `calls` or, in a time window with a rate rule, the
    /// number of permits issued and not ignored, whichever is larger.
    pub traffic: u64,
    /// From 0 to 1. `None` below `min_calls`.
    pub failure_rate: Option<f64>,
    /// From 0 to 1. `None` below `min_calls`, or if `slow_after` is off.
    pub slow_rate: Option<f64>,
}

/// Lifetime totals. They include probes and late results, and a reset does not clear them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// Calls recorded as successes.
    pub successes: u64,
    /// Calls recorded as failures.
    pub failures: u64,
    /// Calls recorded as ignored.
    pub ignored: u64,
    /// Calls rejected or, in a dry run, calls that would have been.
    pub rejected: Rejections,
    /// State transitions.
    pub transitions: u64,
}

/// Rejected calls, by [`Reason`](crate::Reason).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rejections {
    /// While open.
    pub open: u64,
    /// While half-open.
    pub probing: u64,
    /// During a ramp.
    pub ramping: u64,
    /// While forced open.
    pub forced: u64,
}

impl Rejections {
    /// The sum over all reasons.
    pub fn total(&self) -> u64 {
        self.open + self.probing + self.ramping + self.forced
    }
}
