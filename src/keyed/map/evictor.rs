//! Clock eviction: scans the entries in a cycle for a key whose idle timeout has expired.

use super::entry::{EntryRef, KeyStorage};
use crate::breaker::{BreakerStorage, PackedState, Phase, StateMachine};
use crate::clock::Time;
use std::time::Duration;

/// The idle timeout of an open or half-open key, counted from its deadline or its last call.
const NON_CLOSED_IDLE_TIMEOUT: Duration = Duration::from_hours(1);
/// The number of entries that one call scans. The next call continues from there.
const MAX_SCAN_LENGTH: usize = 256;

pub(super) struct Evictor {
    key_idle: Duration,
    /// The index of the entry that was scanned last.
    cursor: usize,
    /// The earliest expiry among the entries scanned in this cycle.
    earliest_expiry: Time,
    /// The earliest expiry of the previous cycle. Until then, new keys cost no scan.
    next_scan_time: Time,
}

impl Evictor {
    pub fn new(key_idle: Duration) -> Self {
        Self { key_idle, cursor: 0, earliest_expiry: Time::ZERO, next_scan_time: Time::ZERO }
    }

    /// Returns an entry that matches no key, and whose breaker is closed and empty.
    pub fn evict_key<'a>(
        &mut self,
        storage: &'a KeyStorage,
        key_count: usize,
    ) -> Option<EntryRef<'a>> {
        let now = storage.clock.now();
        for _ in 0..MAX_SCAN_LENGTH {
            if self.cursor == key_count {
                self.next_scan_time = self.earliest_expiry;
                self.earliest_expiry = now.saturating_add(self.key_idle);
                self.cursor = 0;
            }
            if now < self.next_scan_time {
                return None;
            }
            self.cursor += 1;
            let entry = storage.get_entry(self.cursor);
            let state = entry.load_state();
            match self.compute_expiry(state, entry.entry.load_last_used()) {
                Some(expiry) if now < expiry => {
                    self.earliest_expiry = self.earliest_expiry.min(expiry)
                }
                Some(_) if try_evict_key(entry, state) => return Some(entry),
                _ => {}
            }
        }
        None
    }

    /// When a key becomes evictable if it is not used again. A forced key never does.
    fn compute_expiry(&self, state: PackedState, last_used: Time) -> Option<Time> {
        let non_closed_timeout = self.key_idle.max(NON_CLOSED_IDLE_TIMEOUT);
        let (idle_since, timeout) = match state.decode_phase() {
            Phase::Closed => (last_used, self.key_idle),
            Phase::Ramping { deadline, .. } => (last_used.max(deadline), self.key_idle),
            Phase::Open { deadline, .. } => (last_used.max(deadline), non_closed_timeout),
            Phase::HalfOpen { .. } => (last_used, non_closed_timeout),
            Phase::ForcedOpen | Phase::ForcedClosed => return None,
        };
        Some(idle_since.saturating_add(timeout))
    }
}

/// Fails if the key has left `state`, so that a key which has just opened is not evicted.
fn try_evict_key(entry: EntryRef<'_>, state: PackedState) -> bool {
    entry.entry.key.set_hidden(true);
    let is_evicted = StateMachine::new(&entry).try_recycle(state);
    entry.entry.key.set_hidden(is_evicted);
    is_evicted
}
