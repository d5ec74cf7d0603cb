//! The queries that the trip rules make. They hide how each kind of window is stored.

use super::buckets::Row;
use super::counters::{CallCounts, CounterStore};
use super::sliding_window::SlidingWindow;
use crate::config::{BreakerSettings, Rate, WindowKind};
use std::time::Duration;

/// The calls that a query counts.
#[derive(Clone, Copy)]
pub(crate) enum CallKind {
    Failed,
    Slow,
}

#[derive(Clone, Copy)]
enum Contents<'a> {
    /// The counts are a difference of counters. `time_start` is a time window's start row.
    Counted { counts: CallCounts, time_start: Option<Row<'a>> },
    /// A count window that has overflowed, whose contents only the sample rings know.
    Sampled { size: u64 },
}

/// A window at one moment. Its results are valid only if [`WindowReading::is_stale`] is false
/// afterwards.
pub(crate) struct WindowReading<'a, S> {
    pub settings: &'a BreakerSettings,
    /// The newest bucket.
    pub bucket: u64,
    window: &'a SlidingWindow<'a, S>,
    lifetime: CallCounts,
    generation: CallCounts,
    contents: Contents<'a>,
}

impl<'a, S: CounterStore> WindowReading<'a, S> {
    /// `lifetime` is a recent reading of the window's counters.
    #[inline(always)]
    pub fn new(window: &'a SlidingWindow<'a, S>, lifetime: CallCounts) -> Self {
        let (settings, buckets) = (window.settings, window.get_buckets());
        let bucket = buckets.cursor.filled_bucket.load();
        let generation = lifetime.saturating_sub(buckets.get_generation_start().load_counts());
        let contents = match settings.window_kind {
            WindowKind::Count(size) if generation.count_calls() > size => {
                Contents::Sampled { size }
            }
            WindowKind::Count(_) => Contents::Counted { counts: generation, time_start: None },
            WindowKind::Time(_) => {
                let start = buckets.get_window_start(bucket);
                let counts = lifetime.saturating_sub(start.load_counts());
                Contents::Counted { counts, time_start: Some(start) }
            }
        };
        Self { settings, bucket, window, lifetime, generation, contents }
    }

    /// Whether a rotation has started since `new`, and may have rewritten the start row.
    #[inline(always)]
    pub fn is_stale(&self) -> bool {
        self.window.get_buckets().cursor.claimed_bucket.load() != self.bucket
    }

    #[inline(always)]
    pub fn has_min_calls(&self) -> bool {
        match self.contents {
            Contents::Counted { counts, .. } => counts.count_calls() >= self.settings.min_calls,
            Contents::Sampled { .. } => true,
        }
    }

    /// The denominator of the window's rates.
    #[inline(always)]
    pub fn load_traffic(&self) -> u64 {
        match self.contents {
            Contents::Counted { counts, time_start: Some(start) } => {
                self.window.load_traffic(start, counts)
            }
            Contents::Counted { counts, time_start: None } => counts.count_calls(),
            Contents::Sampled { size } => size,
        }
    }

    /// If the window holds at least `threshold` calls of `kind`, returns a lower bound on their
    /// number that is at least `threshold`.
    #[inline(always)]
    pub fn check_count(&self, kind: CallKind, threshold: u64) -> Option<u64> {
        match self.contents {
            Contents::Counted { counts, .. } => {
                Some(select_count(counts, kind)).filter(|&count| count >= threshold)
            }
            Contents::Sampled { size } => {
                self.has_among_last(kind, threshold, size).then_some(threshold)
            }
        }
    }

    /// If the window holds `min_calls` and calls of `kind` reach `rate`, returns their number and
    /// the traffic.
    #[inline(always)]
    pub fn check_rate(&self, kind: CallKind, rate: Rate) -> Option<(u64, u64)> {
        match self.contents {
            Contents::Counted { counts, .. } => {
                let count = select_count(counts, kind);
                // Loading the traffic reads every stripe, and can only lower the rate.
                if !(rate.is_reached(count, counts.count_calls()) && self.has_min_calls()) {
                    return None;
                }
                let traffic = self.load_traffic();
                rate.is_reached(count, traffic).then_some((count, traffic))
            }
            Contents::Sampled { size } => {
                Some((self.check_count(kind, rate.compute_threshold(size))?, size))
            }
        }
    }

    /// The number of calls since the breaker last closed, whether or not they are in the window.
    #[inline(always)]
    pub fn count_generation_calls(&self) -> u64 {
        self.generation.count_calls()
    }

    /// Whether at least `k` of this generation's last `n` calls are of `kind`.
    #[inline(always)]
    pub fn has_among_last(&self, kind: CallKind, k: u64, n: u64) -> bool {
        if select_count(self.generation, kind) < k {
            return false;
        }
        let (ring, other_count) = match kind {
            CallKind::Failed => (self.window.get_failure_samples(), self.lifetime.successes),
            CallKind::Slow => {
                (self.window.get_slow_samples(), self.lifetime.count_non_slow_calls())
            }
        };
        ring.has_among_last(select_count(self.lifetime, kind), other_count, k, n)
    }

    /// Whether the last `failure_count` failures all happened within `duration` of now.
    #[inline(always)]
    pub fn has_failures_within(&self, failure_count: u64, duration: Duration) -> bool {
        let (now_ns, duration_ns) =
            (self.window.clock.now().as_nanos(), duration.as_nanos() as u64);
        let failure_times = self.window.get_failure_times();
        failure_times.is_within(self.lifetime.failures, failure_count, now_ns, duration_ns)
    }
}

#[inline(always)]
fn select_count(counts: CallCounts, kind: CallKind) -> u64 {
    match kind {
        CallKind::Failed => counts.failures,
        CallKind::Slow => counts.slow,
    }
}
