//! Advancing a window, and recording calls in it.

use super::buckets::{Buckets, Row};
use super::counters::{CallCounts, Counter, CounterStore, Counters};
use super::layout::WindowLayout;
use super::sample_ring::SampleRing;
use crate::breaker::state::{PackedState, StateWord};
use crate::breaker::types::{State, WindowCounts};
use crate::clock::Clock;
use crate::config::{BreakerSettings, WindowKind};
use crate::sync::{Atomic, compute_counter_delta};
use std::ops::Range;

/// A view of one breaker's window, under one version of its settings.
pub(crate) struct SlidingWindow<'a, S> {
    pub settings: &'a BreakerSettings,
    pub clock: &'a Clock,
    pub state_word: &'a StateWord,
    pub counters: Counters<'a, S>,
    pub layout: &'a WindowLayout,
    pub words: &'a [Atomic],
}

impl<'a, S: CounterStore> SlidingWindow<'a, S> {
    /// Makes the window empty. No call may be using it.
    pub fn initialize(&self) {
        let state = self.state_word.load();
        self.get_buckets().initialize(state, &self.counters, self.read_current_bucket());
    }

    /// Copies `source`, or starts empty if the window kind differs. No call may be using `self`.
    pub fn copy_from(&self, source: &Self) {
        if self.settings.window_kind == source.settings.window_kind {
            self.get_buckets().copy_from(source.get_buckets(), &self.counters);
        } else {
            self.initialize();
        }
        self.get_failure_samples().copy_from(source.get_failure_samples());
        self.get_failure_times().copy_from(source.get_failure_times());
        self.get_slow_samples().copy_from(source.get_slow_samples());
    }

    /// Excludes all calls before the generation `state`, unless that has been done.
    #[inline]
    pub fn clear(&self, state: PackedState) {
        self.get_buckets().clear(self.state_word, state, &self.counters);
    }

    /// Brings the window up to the generation `state` and the current time.
    pub fn advance(&self, state: PackedState) {
        self.clear(state);
        let bucket = self.read_current_bucket();
        self.get_buckets().rotate(self.state_word, state, &self.counters, bucket);
    }

    /// Returns the lifetime counts, including this failure.
    #[inline]
    pub fn record_failure(&self) -> CallCounts {
        // `SampleRing` requires both samples to be loaded before the sequence number is assigned.
        let time = self.settings.consecutive_within.map(|_| self.clock.now());
        let successes = self.counters.store.sum(Counter::Successes);
        let sequence = self.counters.failures.fetch_add(1);
        self.get_failure_samples().write_sample(sequence, successes);
        if let Some(time) = time {
            self.get_failure_times().write_sample(sequence, time.as_nanos());
        }
        let failures = sequence.wrapping_add(1);
        CallCounts { successes, failures, slow: self.counters.slow.load() }
    }

    /// Marks a call that has already been recorded as a success or failure as slow.
    pub fn record_slow_call(&self) {
        // `slow` is loaded again last, so preemption can only make the sample look older.
        let call_count = self.counters.load_counts().count_calls();
        let non_slow_count = call_count.wrapping_sub(self.counters.slow.load()).wrapping_sub(1);
        self.get_slow_samples().write_sample(self.counters.slow.fetch_add(1), non_slow_count);
    }

    /// Reads the window without writing to it, and returns it with the state it belongs to.
    pub fn take_snapshot(&self) -> (PackedState, WindowCounts) {
        let claimed_bucket = self.get_buckets().cursor.claimed_bucket;
        loop {
            let (state, claimed) = (self.state_word.load(), claimed_bucket.load());
            let counts = self.read_counts(state, self.read_current_bucket().max(claimed));
            // Retry if a close or a rotation may have rewritten the start row. Both are rare.
            if (state, claimed) == (self.state_word.load(), claimed_bucket.load()) {
                return (state, counts);
            }
        }
    }

    fn read_counts(&self, state: PackedState, bucket: u64) -> WindowCounts {
        let buckets = self.get_buckets();
        let is_closed = state.decode_phase().to_state() == State::Closed;
        if is_closed && buckets.cursor.cleared_state.load() != state.0 {
            return WindowCounts::default();
        }
        let (filled_bucket, lifetime) =
            (buckets.cursor.filled_bucket.load(), self.counters.load_counts());
        let start = buckets.get_window_start(bucket);
        let counts = lifetime.saturating_sub(start.load_counts());
        let (counts, traffic) = match self.settings.window_kind {
            WindowKind::Count(size) if counts.count_calls() > size => {
                (self.count_last_calls(lifetime, counts, size), size)
            }
            WindowKind::Count(_) => (counts, counts.count_calls()),
            WindowKind::Time(schedule) if bucket >= filled_bucket + schedule.bucket_count => {
                (CallCounts::default(), 0)
            }
            WindowKind::Time(_) => (counts, self.load_traffic(start, counts)),
        };
        let (calls, failures) = (counts.count_calls(), counts.failures);
        // Without `slow_after` the rows have no slow column, so `counts.slow` is a lifetime count.
        let slow = self.settings.slow_after.map_or(0, |_| counts.slow);
        let compute_rate =
            |count| (calls >= self.settings.min_calls).then(|| count as f64 / traffic as f64);
        let (failure_rate, slow_rate) =
            (compute_rate(failures), self.settings.slow_after.and(compute_rate(slow)));
        WindowCounts { calls, failures, slow, traffic, failure_rate, slow_rate }
    }

    /// The counts of the last `size` calls, given the counts of the whole `generation`.
    fn count_last_calls(
        &self,
        lifetime: CallCounts,
        generation: CallCounts,
        size: u64,
    ) -> CallCounts {
        let CallCounts { successes, failures, slow } = lifetime;
        let failures = self.get_failure_samples().count_among_last(
            failures,
            successes,
            generation.failures,
            size,
        );
        let non_slow_count = lifetime.count_non_slow_calls();
        let slow =
            self.get_slow_samples().count_among_last(slow, non_slow_count, generation.slow, size);
        CallCounts { successes: size - failures, failures, slow }
    }

    /// A time window's calls or its permits, whichever is larger. Errors return sooner than
    /// successes, so a rate over completed calls alone would be too high when traffic starts.
    pub(super) fn load_traffic(&self, start: Row<'_>, counts: CallCounts) -> u64 {
        let start_traffic = start.load_traffic();
        compute_counter_delta(start_traffic, self.counters.store.sum(Counter::Traffic))
            .max(counts.count_calls())
    }

    /// Always 0 for a count window.
    fn read_current_bucket(&self) -> u64 {
        match self.settings.window_kind {
            WindowKind::Count(_) => 0,
            WindowKind::Time(schedule) => {
                schedule.compute_bucket(self.clock.read_time(schedule.precision))
            }
        }
    }

    #[inline]
    pub(super) fn get_buckets(&self) -> Buckets<'a> {
        Buckets::new(self.words, self.settings)
    }

    /// For each recent failure, the number of successes before it.
    #[inline]
    pub(super) fn get_failure_samples(&self) -> SampleRing<'a> {
        self.get_ring(&self.layout.failure_samples, self.counters.failures)
    }

    /// For each recent failure, its time.
    pub(super) fn get_failure_times(&self) -> SampleRing<'a> {
        self.get_ring(&self.layout.failure_times, self.counters.failures)
    }

    /// For each recent slow call, the number of non-slow calls before it.
    pub(super) fn get_slow_samples(&self) -> SampleRing<'a> {
        self.get_ring(&self.layout.slow_samples, self.counters.slow)
    }

    #[inline]
    fn get_ring(&self, range: &Range<usize>, counter: &'a Atomic) -> SampleRing<'a> {
        SampleRing { entries: &self.words[range.clone()], counter }
    }
}
