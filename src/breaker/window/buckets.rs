//! Rows of counter readings, one taken at the start of each bucket.
//!
//! Row 0 is taken at the start of the generation, and is a count window's only row. The rows are
//! updated cooperatively: every thread that finds an update incomplete performs all of it before
//! counting its own call. So no thread waits, and no call is counted before its row is written.

use super::counters::{CallCounts, Counter, CounterStore, Counters};
use crate::breaker::state::{PackedState, StateWord};
use crate::config::BreakerSettings;
use crate::sync::Atomic;

const SUCCESSES_COLUMN: usize = 0;
const FAILURES_COLUMN: usize = 1;
const TRAFFIC_COLUMN: usize = 2;
/// Last, because it exists only when `slow_after` is set.
const SLOW_COLUMN: usize = 3;

/// How far the rows are up to date.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    /// The packed state of the generation that the rows were last cleared for.
    pub cleared_state: &'a Atomic,
    /// The newest bucket that a thread has started rotating to.
    pub claimed_bucket: &'a Atomic,
    /// The newest bucket whose row is written.
    pub filled_bucket: &'a Atomic,
}

const CURSOR_WORDS: usize = 3;

/// One reading of the counters.
#[derive(Clone, Copy)]
pub(super) struct Row<'a>(&'a [Atomic]);

impl Row<'_> {
    #[inline]
    pub fn load_counts(self) -> CallCounts {
        CallCounts {
            successes: self.0[SUCCESSES_COLUMN].load(),
            failures: self.0[FAILURES_COLUMN].load(),
            slow: self.0.get(SLOW_COLUMN).map_or(0, Atomic::load),
        }
    }

    pub fn load_traffic(self) -> u64 {
        self.0[TRAFFIC_COLUMN].load()
    }
}

/// A view of a breaker's cursor and rows.
#[derive(Clone, Copy)]
pub(super) struct Buckets<'a> {
    pub cursor: Cursor<'a>,
    cells: &'a [Atomic],
    settings: &'a BreakerSettings,
}

impl<'a> Buckets<'a> {
    pub fn count_words(settings: &BreakerSettings) -> usize {
        CURSOR_WORDS + count_rows(settings) * count_columns(settings)
    }

    /// The cursor and rows are at the start of `words`.
    #[inline]
    pub fn new(words: &'a [Atomic], settings: &'a BreakerSettings) -> Self {
        let ([cleared_state, claimed_bucket, filled_bucket], cells) =
            words.split_first_chunk::<CURSOR_WORDS>().expect("every layout has a cursor");
        Self { cursor: Cursor { cleared_state, claimed_bucket, filled_bucket }, cells, settings }
    }

    /// Makes the window empty. No call may be using these rows.
    pub fn initialize(
        self,
        state: PackedState,
        counters: &Counters<'_, impl CounterStore>,
        bucket: u64,
    ) {
        self.fill_rows(0..count_rows(self.settings), counters, || true);
        self.cursor.cleared_state.store(state.0);
        self.cursor.claimed_bucket.store(bucket);
        self.cursor.filled_bucket.store(bucket);
    }

    /// Copies `source`, which has the same window kind. No call may be using these rows.
    pub fn copy_from(self, source: Self, counters: &Counters<'_, impl CounterStore>) {
        // The cursor is loaded first, so a concurrent update of `source` is repeated here later.
        let state = PackedState(source.cursor.cleared_state.load());
        self.initialize(state, counters, source.cursor.filled_bucket.load());
        for index in 0..count_rows(self.settings) {
            for (cell, source_cell) in self.get_row(index).0.iter().zip(source.get_row(index).0) {
                cell.store(source_cell.load());
            }
        }
    }

    #[inline]
    pub fn get_generation_start(self) -> Row<'a> {
        self.get_row(0)
    }

    /// The start of the window whose newest bucket is `bucket`.
    #[inline]
    pub fn get_window_start(self, bucket: u64) -> Row<'a> {
        self.get_row(self.compute_row_index(bucket + 1))
    }

    /// Excludes all calls before the generation `state`, unless that has been done.
    pub fn clear(
        self,
        state_word: &StateWord,
        state: PackedState,
        counters: &Counters<'_, impl CounterStore>,
    ) {
        let cleared_state = self.cursor.cleared_state;
        let is_pending = || cleared_state.load() != state.0 && state_word.load() == state;
        if is_pending() {
            self.fill_rows(0..count_rows(self.settings), counters, is_pending);
            cleared_state.try_update_twice(|_| is_pending().then_some(state.0));
        }
    }

    /// Starts `bucket` and any buckets skipped before it. Does nothing if it has already started.
    pub fn rotate(
        self,
        state_word: &StateWord,
        state: PackedState,
        counters: &Counters<'_, impl CounterStore>,
        bucket: u64,
    ) {
        let Cursor { claimed_bucket, filled_bucket, .. } = self.cursor;
        let from = filled_bucket.load();
        if bucket <= from {
            return;
        }
        // Claiming first lets a concurrent evaluation detect that its row may have been rewritten.
        claimed_bucket.try_update_twice(|claimed| (claimed < bucket).then_some(bucket));
        let to = claimed_bucket.load();
        let is_pending = || filled_bucket.load() == from && state_word.load() == state;
        let new_buckets = (from + 1..=to).rev().take(count_rows(self.settings) - 1);
        self.fill_rows(new_buckets.map(|it| self.compute_row_index(it)), counters, is_pending);
        filled_bucket.try_update_twice(|_| is_pending().then_some(to));
    }

    /// Writes the counters to the rows. They are loaded before any `is_pending` check, so a delayed
    /// write cannot exclude a call that was counted after the update completed.
    fn fill_rows(
        self,
        row_indexes: impl Iterator<Item = usize>,
        counters: &Counters<'_, impl CounterStore>,
        is_pending: impl Fn() -> bool,
    ) {
        // These values are subtracted, so `failures` and `slow` are loaded last: preemption between
        // the loads, while calls continue during a reload, can then only lower a rate.
        let traffic = counters.store.sum(Counter::Traffic);
        let successes = counters.store.sum(Counter::Successes);
        let values = [successes, counters.failures.load(), traffic, counters.slow.load()];
        for index in row_indexes {
            for (cell, value) in self.get_row(index).0.iter().zip(values) {
                cell.try_update_twice(|old| (old != value && is_pending()).then_some(value));
            }
        }
    }

    #[inline]
    fn compute_row_index(self, bucket: u64) -> usize {
        let bucket_count = self.settings.window_kind.get_bucket_count();
        bucket.checked_rem(bucket_count).map_or(0, |offset| 1 + offset as usize)
    }

    #[inline]
    fn get_row(self, index: usize) -> Row<'a> {
        let column_count = count_columns(self.settings);
        Row(&self.cells[index * column_count..][..column_count])
    }
}

#[inline]
fn count_rows(settings: &BreakerSettings) -> usize {
    1 + settings.window_kind.get_bucket_count() as usize
}

#[inline]
fn count_columns(settings: &BreakerSettings) -> usize {
    SLOW_COLUMN + usize::from(settings.slow_after.is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    /// Simulates preemption: 950 calls succeed and 50 fail before each sum.
    struct RacingCounters {
        successes: Atomic,
        failures: Atomic,
    }

    impl CounterStore for RacingCounters {
        fn add(&self, _: Counter, _: u64) {}

        fn sum(&self, _: Counter) -> u64 {
            self.successes.fetch_add(950);
            self.failures.fetch_add(50);
            self.successes.load()
        }
    }

    #[test]
    fn preemption_during_initialization_does_not_raise_the_failure_rate() {
        let settings = BreakerSettings::new(&Config::default()).unwrap();
        let words = Vec::from_iter((0..Buckets::count_words(&settings)).map(|_| Atomic::new(0)));
        let store = RacingCounters { successes: Atomic::new(0), failures: Atomic::new(0) };
        let counters = Counters { store: &store, failures: &store.failures, slow: &Atomic::new(0) };
        let buckets = Buckets::new(&words, &settings);
        buckets.initialize(PackedState::NONE, &counters, 0);

        let start = buckets.get_generation_start().load_counts();
        let successes = store.successes.load() - start.successes;
        let failures = store.failures.load() - start.failures;
        assert!(failures * 19 <= successes, "{failures} failures and {successes} successes");
    }
}
