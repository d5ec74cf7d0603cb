//! A breaker's state, window and totals as C values.

use crate::boundary::to_nanoseconds;
use crate::growable::{Growable, impl_growable};
use ho::State;

/// A breaker's state.
pub type halfopen_state = u32;
/// Admits calls, and evaluates the trip rules.
pub const HALFOPEN_STATE_CLOSED: halfopen_state = 0;
/// Rejects calls until its wait has elapsed.
pub const HALFOPEN_STATE_OPEN: halfopen_state = 1;
/// Admits up to `probes` calls as probes, and rejects the others.
pub const HALFOPEN_STATE_HALF_OPEN: halfopen_state = 2;
/// Rejects calls until it is reset or forced closed.
pub const HALFOPEN_STATE_FORCED_OPEN: halfopen_state = 3;
/// Admits calls without evaluating the trip rules, until it is reset or forced open.
pub const HALFOPEN_STATE_FORCED_CLOSED: halfopen_state = 4;

pub(crate) fn encode_state(state: State) -> halfopen_state {
    match state {
        State::Closed => HALFOPEN_STATE_CLOSED,
        State::Open => HALFOPEN_STATE_OPEN,
        State::HalfOpen => HALFOPEN_STATE_HALF_OPEN,
        State::ForcedOpen => HALFOPEN_STATE_FORCED_OPEN,
        State::ForcedClosed => HALFOPEN_STATE_FORCED_CLOSED,
    }
}

/// A breaker's state, window counts and lifetime totals at one point in time.
#[repr(C)]
pub struct halfopen_snapshot {
    /// Set this to `sizeof(halfopen_snapshot)`.
    pub size: u32,
    /// An open breaker whose wait has elapsed is reported as half-open.
    pub state: halfopen_state,
    /// The remaining time until probing. Zero unless the breaker is open.
    pub retry_after_ns: u64,
    /// Successes and failures in the window.
    pub window_calls: u64,
    /// Failures in the window.
    pub window_failures: u64,
    /// Calls in the window that took longer than `slow_after`.
    pub window_slow: u64,
    /// The denominator of the rates: the greater of the window's recorded and admitted calls.
    pub window_traffic: u64,
    /// From 0 to 1, or NaN below `min_calls`.
    pub failure_rate: f64,
    /// From 0 to 1, or NaN below `min_calls` or if calls are not timed.
    pub slow_rate: f64,
    /// Total permits recorded as successes.
    pub successes: u64,
    /// Total permits recorded as failures.
    pub failures: u64,
    /// Total permits recorded as ignored.
    pub ignored: u64,
    /// Total calls rejected while open.
    pub rejected_open: u64,
    /// Total calls rejected while half-open.
    pub rejected_probing: u64,
    /// Total calls rejected during a ramp.
    pub rejected_ramping: u64,
    /// Total calls rejected while forced open.
    pub rejected_forced: u64,
    /// Total state transitions.
    pub transitions: u64,
}

impl_growable!(halfopen_snapshot, transitions);

impl halfopen_snapshot {
    pub(crate) fn new(
        state: State,
        retry_after: Option<std::time::Duration>,
        window: ho::WindowCounts,
        totals: ho::Totals,
    ) -> Self {
        Self {
            size: Self::SIZE,
            state: encode_state(state),
            retry_after_ns: to_nanoseconds(retry_after),
            window_calls: window.calls,
            window_failures: window.failures,
            window_slow: window.slow,
            window_traffic: window.traffic,
            failure_rate: window.failure_rate.unwrap_or(f64::NAN),
            slow_rate: window.slow_rate.unwrap_or(f64::NAN),
            successes: totals.successes,
            failures: totals.failures,
            ignored: totals.ignored,
            rejected_open: totals.rejected.open,
            rejected_probing: totals.rejected.probing,
            rejected_ramping: totals.rejected.ramping,
            rejected_forced: totals.rejected.forced,
            transitions: totals.transitions,
        }
    }
}

impl From<ho::KeySnapshot> for halfopen_snapshot {
    fn from(key: ho::KeySnapshot) -> Self {
        Self::new(key.state, key.retry_after, key.window, ho::Totals::default())
    }
}
