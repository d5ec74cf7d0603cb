//! Records calls in the closed state, evaluates the trip rules, and enables the fast path.

use super::rules::{Evaluation, evaluate_rules};
use super::state::{FastPathBits, FastPathLimits, FastPathMode, FastPathWord, PackedState, Phase};
use super::types::{Cause, Outcome};
use super::window::{Counter, CounterStore, SlidingWindow};
use crate::clock::{Precision, Time};
use crate::config::WindowKind;
use crate::sync::fence;

/// A view of a breaker whose `state` is closed or ramping.
pub(super) struct ClosedBreaker<'a, S> {
    pub state: PackedState,
    pub window: &'a SlidingWindow<'a, S>,
    pub fast_path: &'a FastPathWord,
    /// The value of `fast_path` before the window's settings were loaded.
    pub fast_path_bits: FastPathBits,
}

impl<S: CounterStore> ClosedBreaker<'_, S> {
    #[inline]
    pub fn record_admission(&self) {
        if self.window.settings.counts_traffic {
            if !self.is_fast_path_enabled() {
                self.window.advance(self.state);
            }
            self.window.counters.store.increment(Counter::Traffic);
        }
    }

    /// Records a call, and returns the cause if a rule trips.
    #[inline]
    pub fn record_outcome(&self, outcome: Outcome, is_slow: bool) -> Option<Cause> {
        let (window, is_fast_path_enabled) = (self.window, self.is_fast_path_enabled());
        if !is_fast_path_enabled {
            window.advance(self.state);
        }
        let counts_at_failure = match outcome {
            Outcome::Ignored => {
                self.record_ignored(is_fast_path_enabled);
                return None;
            }
            Outcome::Success => {
                window.counters.store.increment(Counter::Successes);
                if is_fast_path_enabled && !is_slow {
                    return None;
                }
                None
            }
            Outcome::Failure => Some(window.record_failure()),
        };
        if is_slow {
            window.record_slow_call();
        } else if is_fast_path_enabled
            && let Some(counts) = counts_at_failure
            && !evaluate_rules(window, counts, outcome).is_trip()
        {
            // `counts` omits only newer successes, which cannot trip a rule, so no fence is needed.
            return None;
        }
        if is_fast_path_enabled {
            // The fast path may predate a reload, and so say nothing about this window's rows.
            window.advance(self.state);
        }
        // Without the fence, racing calls could each miss the others and enable the fast path.
        fence();
        match evaluate_rules(window, window.counters.load_counts(), outcome) {
            Evaluation::Trip(cause) => return Some(cause),
            Evaluation::Healthy { bucket } if !is_fast_path_enabled => {
                self.enable_fast_path(bucket)
            }
            Evaluation::Healthy { .. } | Evaluation::Inconclusive => {}
        }
        None
    }

    #[inline]
    fn record_ignored(&self, is_fast_path_enabled: bool) {
        let window = self.window;
        window.counters.store.increment(Counter::Ignored);
        if window.settings.counts_traffic {
            window.counters.store.decrement(Counter::Traffic);
            // Less traffic raises the rates. An ignored call never trips, but the next call may.
            if is_fast_path_enabled
                && evaluate_rules(window, window.counters.load_counts(), Outcome::Ignored).is_trip()
            {
                self.fast_path.disable();
            }
        }
    }

    /// Enables the fast path until the end of `bucket`.
    #[inline]
    fn enable_fast_path(&self, bucket: u64) {
        let SlidingWindow { settings, clock, .. } = self.window;
        if let Phase::Ramping { deadline, .. } = self.state.decode_phase()
            && !clock.has_reached(deadline)
        {
            return;
        }
        let (counts_traffic, is_timed) = (settings.counts_traffic, settings.slow_after.is_some());
        let limit_to = |deadline, precision| {
            FastPathMode::Limited(FastPathLimits { deadline, precision, counts_traffic, is_timed })
        };
        let mode = match settings.window_kind {
            WindowKind::Time(schedule) => {
                limit_to(schedule.compute_bucket_end(bucket), schedule.precision)
            }
            WindowKind::Count(_) if is_timed => limit_to(Time::MAX, Precision::Coarse),
            WindowKind::Count(_) => FastPathMode::Unlimited,
        };
        self.fast_path.try_enable(self.fast_path_bits, self.state, mode);
    }

    #[inline]
    fn is_fast_path_enabled(&self) -> bool {
        match self.fast_path_bits.decode_mode(self.state) {
            Some(FastPathMode::Unlimited) => true,
            Some(FastPathMode::Limited(limits)) => {
                limits.deadline == Time::MAX || limits.is_unexpired(self.window.clock, None)
            }
            None => false,
        }
    }
}
