//! Reading keys. Nothing here inserts a key or postpones its eviction.

use super::handle::KeyedBreaker;
use super::map::{EntryRef, OVERFLOW_INDEX};
use crate::breaker::{
    BreakerStorage, Counter, State, StateMachine, Totals, WindowCounts, compute_totals,
};
use std::collections::HashSet;
use std::time::Duration;

/// One key's state and window. Lifetime totals are kept only for all keys together.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct KeySnapshot {
    /// The state. An open key past its deadline is reported as half-open.
    pub state: State,
    /// The time remaining until the key probes, if it is open.
    pub retry_after: Option<Duration>,
    /// The contents of the sliding window.
    pub window: WindowCounts,
}

impl KeySnapshot {
    fn new(entry: EntryRef<'_>) -> Self {
        let machine = StateMachine::new(&entry);
        let (state, window) = machine.window.take_snapshot();
        let (state, retry_after) = machine.get_status(state);
        Self { state, retry_after, window }
    }
}

/// The counts of a whole [`KeyedBreaker`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct KeyedSnapshot {
    /// The number of keys that have a breaker.
    pub keys: u64,
    /// The number of keys that are open, half-open or forced open.
    pub open_keys: u64,
    /// The number of keys evicted.
    pub evictions: u64,
    /// The number of calls routed to the overflow breaker.
    pub overflow_calls: u64,
    /// The overflow breaker.
    pub overflow: KeySnapshot,
    /// The totals of all keys, including evicted keys, the overflow breaker and the parent's
    /// rejections.
    pub totals: Totals,
}

impl KeyedBreaker {
    /// The key's own state, regardless of the parent's. `None` if it has no breaker.
    pub fn state(&self, key: &str) -> Option<State> {
        let entry = self.inner.map.find_key(key)?;
        Some(StateMachine::new(&entry).get_status(entry.load_state()).0)
    }

    /// The key's state and window. `None` if it has no breaker.
    pub fn key_snapshot(&self, key: &str) -> Option<KeySnapshot> {
        self.inner.map.find_key(key).map(KeySnapshot::new)
    }

    /// Reads the counts of all keys, without a lock, in time proportional to their number.
    pub fn snapshot(&self) -> KeyedSnapshot {
        let map = &self.inner.map;
        let (mut successes, mut failures, mut open_keys) = (0_u64, 0_u64, 0);
        for key in map.iter_entries() {
            successes = successes.wrapping_add(key.entry.successes.load());
            failures = failures.wrapping_add(key.entry.failures.load());
            let is_open = !matches!(load_stored_state(key), State::Closed | State::ForcedClosed);
            open_keys += u64::from(is_open && key.index != OVERFLOW_INDEX);
        }
        let sum = |counter| match counter {
            Counter::Successes => successes,
            counter => map.storage.striped_counters.sum(counter),
        };
        KeyedSnapshot {
            keys: map.count_keys() as u64,
            open_keys,
            evictions: map.eviction_count.load(),
            overflow_calls: map.overflow_call_count.load(),
            overflow: KeySnapshot::new(map.storage.get_entry(OVERFLOW_INDEX)),
            totals: compute_totals(sum, failures, map.storage.transition_count.load()),
        }
    }

    /// Lists up to `limit` distinct keys, starting with those that are not closed.
    ///
    /// A key longer than 200 bytes is truncated, and ends in a hash of the whole key.
    pub fn keys(&self, limit: usize) -> Vec<(String, KeySnapshot)> {
        let iter_keys = |is_closed| {
            let keys = self.inner.map.iter_entries().filter(|key| key.index != OVERFLOW_INDEX);
            keys.filter(move |&key| (load_stored_state(key) == State::Closed) == is_closed)
        };
        // A key that closes or moves between the two passes would otherwise appear twice.
        let mut listed = HashSet::new();
        (iter_keys(false).chain(iter_keys(true)))
            .filter_map(|key| Some((key.try_read_key()?, KeySnapshot::new(key))))
            .filter(|(text, _)| listed.insert(text.clone()))
            .take(limit)
            .collect()
    }
}

/// The state without reading the clock, so an open key past its deadline is still open.
fn load_stored_state(key: EntryRef<'_>) -> State {
    key.load_state().decode_phase().to_state()
}
