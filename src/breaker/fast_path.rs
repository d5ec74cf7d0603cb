//! The entry points for admission and recording.
//!
//! Two cases skip the state machine: a success while the fast-path word is enabled, and a rejection
//! before the open deadline. Each is a few loads and one increment.
//!
//! This code is inlined into the caller's crate. It uses no closures, which might not be inlined.

use super::state::{FastPathMode, PackedState};
use super::storage::BreakerStorage;
use super::types::{Outcome, RawPermit, Rejected};
use super::window::Counter;
use crate::clock::Time;
use std::hint::cold_path;

/// Admits or rejects a call that arrives in `state`. `coarse_now` is a reading of the coarse clock,
/// if the caller has just taken one.
#[inline(always)]
pub(crate) fn try_acquire(
    storage: &impl BreakerStorage,
    state: PackedState,
    coarse_now: Option<Time>,
) -> Result<RawPermit, Rejected> {
    let clock = storage.get_clock();
    match storage.get_admission_state().fast_path.load_mode(state) {
        Some(mode) if mode.is_admission_free() => return Ok(RawPermit::new_untimed(state.0)),
        Some(FastPathMode::Limited(limits))
            if !limits.is_timed && limits.is_unexpired(clock, coarse_now) =>
        {
            storage.increment(Counter::Traffic);
            return Ok(RawPermit::new_untimed(state.0));
        }
        Some(_) => {}
        None => {
            if let Some(deadline) = state.get_open_deadline()
                && storage.load_configuration().settings.enforce
                && clock.is_before(deadline)
            {
                storage.increment(Counter::RejectedOpen);
                return Err(Rejected::new_open(deadline, clock));
            }
        }
    }
    cold_path(); // Keeps the fast paths' pointers in registers.
    // Copying field by field keeps the fast paths' permit in registers.
    let RawPermit { state, started, lease } = storage.acquire_slow(state)?;
    Ok(RawPermit { state, started, lease })
}

#[inline(always)]
pub(crate) fn record_outcome(storage: &impl BreakerStorage, permit: RawPermit, outcome: Outcome) {
    let RawPermit { state, started, lease } = permit;
    if !(outcome == Outcome::Success && try_record_success(storage, PackedState(state))) {
        storage.record_slow(state, started, lease, outcome);
    }
}

/// Records a success that was admitted in `state`, if it needs no rule evaluation.
#[inline(always)]
pub(crate) fn try_record_success(storage: &impl BreakerStorage, state: PackedState) -> bool {
    let admission = storage.get_admission_state();
    let is_enabled = admission.state.load() == state
        && match admission.fast_path.load_mode(state) {
            Some(FastPathMode::Unlimited) => true,
            Some(FastPathMode::Limited(limits)) => {
                !limits.is_timed && limits.is_unexpired(storage.get_clock(), None)
            }
            None => false,
        };
    if is_enabled {
        storage.increment(Counter::Successes);
    }
    is_enabled
}
