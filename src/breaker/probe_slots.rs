//! The probe slots of a half-open round.
//!
//! A slot is two words. The lease is the time until which a probe holds the slot. The result is
//! written once per round, by the first of the slot's holders to report. Both are tagged with the
//! round's state, so a new round finds every slot free without clearing them.

use super::state::{PackedState, StateWord, TaggedDeadline};
use super::storage::WordArray;
use crate::clock::Time;
use crate::config::BreakerSettings;
use crate::sync::{Atomic, fence};

/// A result word is the round's packed state, with this bit flipped if the probe failed.
const FAILED_BIT: u64 = 1;
const SLOT_INDEX_BITS: u32 = 10;

/// One probe's claim on one slot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lease {
    slot_index: usize,
    deadline: Time,
}

impl Lease {
    /// Never zero, which marks a permit that is not a probe's.
    pub fn pack(self) -> u64 {
        self.deadline.as_millis_ceil() << SLOT_INDEX_BITS | self.slot_index as u64
    }

    pub fn unpack(bits: u64) -> Self {
        let deadline = Time::from_millis((bits >> SLOT_INDEX_BITS) % (1 << Time::BITS));
        Self { slot_index: bits as usize % (1 << SLOT_INDEX_BITS), deadline }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RoundResult {
    Passed { failures: u64 },
    Failed { failures: u64 },
}

/// A view of one breaker's slots, in the round that the half-open `state` identifies.
pub(super) struct ProbeRound<'a, A> {
    pub state: PackedState,
    pub state_word: &'a StateWord,
    pub settings: &'a BreakerSettings,
    pub slot_arrays: &'a [A],
    pub breaker_index: usize,
}

impl<'a, A: WordArray> ProbeRound<'a, A> {
    /// Leases the first slot that has no result and no lease that ends after `lease_cutoff`.
    pub fn try_lease_slot(&self, now: Time, lease_cutoff: Time) -> Option<Lease> {
        let deadline = now.saturating_add(self.settings.probe_timeout);
        let slot_index = self.iter_slots().position(|[lease, result]| {
            lease.try_update_twice(|old| {
                let old_deadline = TaggedDeadline(old).get_deadline(self.state);
                let is_leased = old_deadline.is_some_and(|deadline| lease_cutoff < deadline);
                let is_free = !is_leased && self.decode_failure(result.load()).is_none();
                (is_free && self.is_current())
                    .then_some(TaggedDeadline::new(self.state, deadline).0)
            })
        })?;
        Some(Lease { slot_index, deadline })
    }

    /// The lease deadline of each slot that has no result.
    #[cfg(any(feature = "cluster", halfopen_model))]
    pub fn iter_lease_deadlines(&self) -> impl Iterator<Item = Time> {
        self.iter_slots()
            .filter(|[_, result]| self.decode_failure(result.load()).is_none())
            .filter_map(|[lease, _]| TaggedDeadline(lease.load()).get_deadline(self.state))
    }

    /// Frees the slot, unless another probe has leased it since.
    pub fn release_slot(&self, held: Lease) {
        if let Some([lease, _]) = self.get_slot(held.slot_index) {
            let expected = TaggedDeadline::new(self.state, held.deadline);
            let expired = TaggedDeadline::new(self.state, Time::ZERO);
            let _ = lease.compare_exchange(expected.0, expired.0);
        }
    }

    /// Writes the slot's result, unless another of its holders has.
    pub fn record_result(&self, held: Lease, is_failure: bool) {
        if let Some([_, result]) = self.get_slot(held.slot_index) {
            let new = self.state.0 ^ if is_failure { FAILED_BIT } else { 0 };
            result.try_update_twice(|old| {
                (self.decode_failure(old).is_none() && self.is_current()).then_some(new)
            });
            // Of two probes that finish concurrently, at least one must see both results.
            fence();
        }
    }

    /// The round's result, if the slots' results so far determine it.
    pub fn evaluate_results(&self) -> Option<RoundResult> {
        let (mut result_count, mut failures) = (0, 0);
        for [_, result] in self.iter_slots() {
            if let Some(is_failure) = self.decode_failure(result.load()) {
                result_count += 1;
                failures += u64::from(is_failure);
            }
        }
        if failures > self.settings.probe_failures {
            Some(RoundResult::Failed { failures })
        } else {
            (result_count == self.slot_arrays.len()).then_some(RoundResult::Passed { failures })
        }
    }

    /// Whether `result` records a failure, or `None` if it belongs to another round.
    fn decode_failure(&self, result: u64) -> Option<bool> {
        let difference = result ^ self.state.0;
        (difference <= FAILED_BIT).then_some(difference == FAILED_BIT)
    }

    fn is_current(&self) -> bool {
        self.state_word.load() == self.state
    }

    fn get_slot(&self, slot_index: usize) -> Option<&'a [Atomic; 2]> {
        self.slot_arrays.get(slot_index)?.get_words(self.breaker_index).first_chunk()
    }

    fn iter_slots(&self) -> impl Iterator<Item = &'a [Atomic; 2]> {
        (0..).map_while(|slot_index| self.get_slot(slot_index))
    }
}
