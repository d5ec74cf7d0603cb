//! Lifetime counters. They are never cleared.

use crate::breaker::types::{Reason, Rejections, Totals};
use crate::sync::{Atomic, StripedCounters, compute_counter_delta};

/// The counters that need no global order, and can therefore be striped.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Counter {
    /// Successes recorded in the window.
    Successes,
    /// Permits issued in the closed state, minus those recorded as ignored.
    Traffic,
    /// Successes outside the window: probes, late results, and calls while forced closed.
    OtherSuccesses,
    OtherFailures,
    Ignored,
    RejectedOpen,
    RejectedProbing,
    RejectedRamping,
    RejectedForced,
}

impl From<Reason> for Counter {
    #[inline]
    fn from(reason: Reason) -> Self {
        match reason {
            Reason::Open => Self::RejectedOpen,
            Reason::Probing => Self::RejectedProbing,
            Reason::Ramping => Self::RejectedRamping,
            Reason::Forced => Self::RejectedForced,
        }
    }
}

impl From<Counter> for usize {
    #[inline(always)]
    fn from(counter: Counter) -> Self {
        counter as Self
    }
}

pub(crate) type StripedCallCounters = StripedCounters<{ Counter::RejectedForced as usize + 1 }>;

/// Stores the [`Counter`]s.
pub(crate) trait CounterStore {
    /// Adds with wrap-around.
    fn add(&self, counter: Counter, amount: u64);
    fn sum(&self, counter: Counter) -> u64;

    #[inline(always)]
    fn increment(&self, counter: Counter) {
        self.add(counter, 1);
    }

    fn decrement(&self, counter: Counter) {
        self.add(counter, 1_u64.wrapping_neg());
    }
}

/// A view of all of a breaker's counters.
pub(crate) struct Counters<'a, S> {
    pub store: &'a S,
    /// Failures recorded in the window. Not striped, so that each gets a sequence number.
    pub failures: &'a Atomic,
    /// Slow calls recorded in the window. Not striped, for the same reason.
    pub slow: &'a Atomic,
}

impl<S: CounterStore> Counters<'_, S> {
    /// Loads `slow` and `failures` first, so preemption between the loads can only lower a rate.
    #[inline]
    pub fn load_counts(&self) -> CallCounts {
        let (slow, failures) = (self.slow.load(), self.failures.load());
        CallCounts { slow, failures, successes: self.store.sum(Counter::Successes) }
    }
}

/// A reading of the counters that the trip rules use, or the difference between two readings.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CallCounts {
    pub successes: u64,
    pub failures: u64,
    pub slow: u64,
}

impl CallCounts {
    #[inline]
    pub fn count_calls(self) -> u64 {
        self.successes.wrapping_add(self.failures)
    }

    #[inline]
    pub fn count_non_slow_calls(self) -> u64 {
        self.count_calls().wrapping_sub(self.slow)
    }

    #[inline]
    pub fn saturating_sub(self, earlier: Self) -> Self {
        Self {
            successes: compute_counter_delta(earlier.successes, self.successes),
            failures: compute_counter_delta(earlier.failures, self.failures),
            slow: compute_counter_delta(earlier.slow, self.slow),
        }
    }
}

/// `window_failures` is the value of [`Counters::failures`].
pub(crate) fn compute_totals(
    sum: impl Fn(Counter) -> u64,
    window_failures: u64,
    transitions: u64,
) -> Totals {
    Totals {
        successes: sum(Counter::Successes).wrapping_add(sum(Counter::OtherSuccesses)),
        failures: window_failures.wrapping_add(sum(Counter::OtherFailures)),
        ignored: sum(Counter::Ignored),
        rejected: Rejections {
            open: sum(Counter::RejectedOpen),
            probing: sum(Counter::RejectedProbing),
            ramping: sum(Counter::RejectedRamping),
            forced: sum(Counter::RejectedForced),
        },
        transitions,
    }
}
