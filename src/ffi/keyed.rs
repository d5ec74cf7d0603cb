//! A keyed breaker's permits without destructors, and one key's fast path as data.

use super::breaker::describe_fast_path;
use crate::breaker::{BreakerStorage, Outcome, RawPermit, Rejected};
use crate::clock::{Clock, Precision};
use crate::keyed::{KeyedBreaker, RawKeyedPermit};
use std::time::Duration;

/// Calls on a cached fast path do not postpone eviction, so this is far below the minimum `key_idle`.
const MAX_VALIDITY: Duration = Duration::from_millis(100);

/// [`KeyedBreaker::try_acquire`], without a destructor.
#[inline(always)]
pub fn try_acquire_keyed(breaker: &KeyedBreaker, key: &str) -> Result<RawKeyedPermit, Rejected> {
    breaker.inner.try_acquire(key).map(|(_, permit)| permit)
}

/// Passes the result of [`try_acquire_keyed`] to `complete`, or returns `None` if that would take a
/// lock.
#[inline(always)]
pub fn try_acquire_keyed_lock_free<T>(
    breaker: &KeyedBreaker,
    key: &str,
    complete: impl FnOnce(Result<RawKeyedPermit, Rejected>) -> T,
) -> Option<T> {
    let (entry, state) = breaker.inner.map.find_lock_free(key)?;
    Some(breaker.inner.admit_call(entry, state, complete))
}

/// [`KeyedPermit::record`](crate::KeyedPermit::record).
#[inline(always)]
pub fn record_keyed(breaker: &KeyedBreaker, permit: RawKeyedPermit, outcome: Outcome) {
    breaker.inner.record_by_index(permit, outcome);
}

/// The coarse system clock, by which a binding can expire a [`KeyFastPath`].
#[inline]
pub fn read_coarse_clock_ns() -> u64 {
    Clock::System.read_time(Precision::Coarse).as_nanos()
}

/// How a binding may admit one key's calls and count their successes without calling the library.
#[derive(Clone, Copy, Debug)]
pub struct KeyFastPath {
    /// Atomic words, and the values that they must have. Eviction changes the first.
    pub conditions: [(*const u64, u64); 3],
    /// How long it is valid in real time.
    pub valid_for: Duration,
    /// Whether `valid_for` serves only to postpone eviction, so that no decision depends on time.
    pub is_time_independent: bool,
    /// The counter to increment for each arriving call.
    pub on_arrival: Option<*mut u64>,
    /// The counter to increment for each success.
    pub on_success: *mut u64,
    /// The permit of each call.
    pub permit: RawKeyedPermit,
}

/// The fast path that is valid now for `key`, if any. There is none with a parent, which samples calls.
pub fn find_key_fast_path(breaker: &KeyedBreaker, key: &str) -> Option<KeyFastPath> {
    let (key, state) = breaker.inner.map.find_lock_free(key)?;
    let found =
        describe_fast_path(&key, state).filter(|it| it.admits && !breaker.inner.has_parent())?;
    let now_ns = key.mark_used().as_nanos();
    let admission = key.get_admission_state();
    let state_condition = (admission.state.as_ptr(), found.state);
    let clock_condition = match key.get_clock().get_manual_time_address() {
        Some(address) => (address, found.clock.unwrap_or(now_ns)),
        None => state_condition,
    };
    Some(KeyFastPath {
        conditions: [
            state_condition,
            (admission.fast_path.as_ptr(), found.fast_path_bits),
            clock_condition,
        ],
        valid_for: found.valid_for.map_or(MAX_VALIDITY, |duration| duration.min(MAX_VALIDITY)),
        is_time_independent: found.valid_for.is_none(),
        on_arrival: found.on_arrival.map(|_| key.entry.traffic.as_ptr()),
        on_success: key.entry.successes.as_ptr(),
        permit: key.wrap_permit(RawPermit::new_untimed(found.state)),
    })
}
