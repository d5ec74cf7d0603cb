//! What the state machine needs from the type that stores a breaker.

use super::configuration::Configuration;
use super::word_array::WordArray;
use crate::breaker::state::{AdmissionState, PackedState};
use crate::breaker::types::{Event, Outcome, RawPermit, Rejected};
use crate::breaker::window::{CounterStore, Counters, SlidingWindow};
use crate::clock::{Clock, Time};
use crate::sync::AtomicRng;

/// A standalone breaker, or one key of a keyed breaker.
pub(crate) trait BreakerStorage: CounterStore + Sized {
    type Array: WordArray;

    fn get_admission_state(&self) -> &AdmissionState;
    fn get_counters(&self) -> Counters<'_, Self>;
    fn get_clock(&self) -> &Clock;
    fn get_rng(&self) -> &AtomicRng;
    fn load_configuration(&self) -> &Configuration<Self::Array>;
    /// This breaker's index in the configuration's arrays.
    fn get_index(&self) -> usize;
    fn dispatch_event(&self, event: &Event);

    /// Whether the open `state` may start a probe round. False only while a cluster suspends probes.
    #[inline(always)]
    fn is_probing_allowed(&self, _state: PackedState) -> bool {
        true
    }

    /// A probe whose lease ended by the returned time may be replaced. It is earlier than `now` only
    /// while a cluster suspends probes.
    #[inline(always)]
    fn get_lease_cutoff(&self, now: Time) -> Time {
        now
    }

    // The entries to the state machine. They have no default bodies, so that they are compiled and
    // optimized in this crate instead of the caller's. They take scalars, which stay in registers.
    fn acquire_slow(&self, state: PackedState) -> Result<RawPermit, Rejected>;
    fn record_slow(&self, state: u64, started: u64, lease: u64, outcome: Outcome);

    #[inline(always)]
    fn load_state(&self) -> PackedState {
        self.get_admission_state().state.load()
    }

    /// This breaker's window in `configuration`.
    #[inline(always)]
    fn get_window<'a>(
        &'a self,
        configuration: &'a Configuration<Self::Array>,
    ) -> SlidingWindow<'a, Self> {
        SlidingWindow {
            settings: &configuration.settings,
            clock: self.get_clock(),
            state_word: &self.get_admission_state().state,
            counters: self.get_counters(),
            layout: &configuration.layout,
            words: configuration.window.get_words(self.get_index()),
        }
    }
}
