//! A breaker's permits without destructors, and its fast path as data.

use crate::breaker::{
    Breaker, BreakerStorage, Cause, Counter, FastPathMode, Outcome, PackedState, Phase, RawPermit,
    Rejected, StateMachine, fast_path,
};
use crate::clock::{Clock, MAX_COARSE_LAG, Time};
use crate::sync::StripeLayout;
use std::time::Duration;

impl RawPermit {
    /// Whether its state is half-open.
    #[inline]
    pub fn is_probe(self) -> bool {
        matches!(PackedState(self.state).decode_phase(), Phase::HalfOpen { .. })
    }
}

/// [`Breaker::try_acquire`], without a destructor.
#[inline(always)]
pub fn try_acquire(breaker: &Breaker) -> Result<RawPermit, Rejected> {
    breaker.try_acquire_raw(None)
}

/// [`Permit::record`](crate::Permit::record).
#[inline(always)]
pub fn record(breaker: &Breaker, permit: RawPermit, outcome: Outcome) {
    breaker.record_raw(permit, outcome);
}

/// Admits a call and returns the packed state, if that needs no clock and no counter.
#[inline(always)]
pub fn try_acquire_fast(breaker: &Breaker) -> Option<u64> {
    let state = breaker.storage.load_state();
    let mode = breaker.storage.get_admission_state().fast_path.load_mode(state)?;
    mode.is_admission_free().then_some(state.0)
}

/// Records a success that was admitted in `state`, if it needs no rule evaluation.
#[inline(always)]
pub fn try_record_success_fast(breaker: &Breaker, state: u64) -> bool {
    fast_path::try_record_success(&*breaker.storage, PackedState(state))
}

/// The time remaining until the breaker probes, if it is open.
pub fn get_retry_after(breaker: &Breaker) -> Option<Duration> {
    breaker.create_state_machine().get_status(breaker.storage.load_state()).1
}

/// The cause's index in [`Cause::NAMES`], and its fields in declaration order, padded with zeros.
pub fn decompose_cause(cause: Cause) -> (usize, [u64; 2]) {
    (cause.get_index(), cause.get_counts())
}

/// The approximate size of the breaker's allocations, in bytes.
pub fn estimate_memory_usage(breaker: &Breaker) -> usize {
    let arrays = breaker.storage.load_configuration().iter_arrays();
    size_of_val(&*breaker.storage) + arrays.map(|array| size_of_val(&**array)).sum::<usize>()
}

/// The atomic words that a binding accesses directly. They live as long as the breaker.
#[derive(Clone, Copy, Debug)]
pub struct SharedWords {
    /// The state word.
    pub state: *const u64,
    /// The fast-path word.
    pub fast_path: *const u64,
    /// The manual clock's time, if there is one.
    pub clock: Option<*const u64>,
    /// The first counter of the first stripe that bindings may add to.
    pub stripes: *mut u64,
    /// The number of those stripes.
    pub stripe_count: usize,
    /// The distance between stripes, in bytes.
    pub stripe_stride: usize,
}

/// Returns the words that a [`FastPath`] refers to.
pub fn get_shared_words(breaker: &Breaker) -> SharedWords {
    let storage = &*breaker.storage;
    let StripeLayout { first, count, stride_bytes } =
        storage.striped_counters.expose_shared_stripes();
    SharedWords {
        state: storage.get_admission_state().state.as_ptr(),
        fast_path: storage.get_admission_state().fast_path.as_ptr(),
        clock: storage.get_clock().get_manual_time_address(),
        stripes: first,
        stripe_count: count,
        stripe_stride: stride_bytes,
    }
}

/// A decision that a binding may repeat without calling the library, while the [`SharedWords`] have
/// these values.
#[derive(Clone, Copy, Debug)]
pub struct FastPath {
    /// The value of the state word.
    pub state: u64,
    /// The value of the fast-path word.
    pub fast_path_bits: u64,
    /// The value of the manual clock. `None` if it does not matter.
    pub clock: Option<u64>,
    /// How long it is valid in real time. `None` if there is no limit.
    pub valid_for: Option<Duration>,
    /// Whether calls are admitted. Otherwise they are rejected as open.
    pub admits: bool,
    /// The index within a stripe of the counter to increment for each arriving call.
    pub on_arrival: Option<usize>,
    /// The index within a stripe of the counter to increment for each success.
    pub on_success: usize,
}

/// The fast path that is valid now, if any.
pub fn find_fast_path(breaker: &Breaker) -> Option<FastPath> {
    describe_fast_path(&*breaker.storage, breaker.storage.load_state())
}

/// The fast path of any breaker that was found in `state`.
pub(super) fn describe_fast_path(
    storage: &impl BreakerStorage,
    state: PackedState,
) -> Option<FastPath> {
    let StateMachine { fast_path_bits, window, .. } = StateMachine::new(storage);
    let (deadline, on_arrival) =
        match (state.get_open_deadline(), fast_path_bits.decode_mode(state)) {
            (Some(deadline), _) if window.settings.enforce => {
                (Some(deadline), Some(Counter::RejectedOpen))
            }
            (_, Some(FastPathMode::Unlimited)) => (None, None),
            (_, Some(FastPathMode::Limited(limits))) if !limits.is_timed => {
                (Some(limits.deadline), limits.counts_traffic.then_some(Counter::Traffic))
            }
            _ => return None,
        };
    let (clock, valid_for) = match deadline {
        None => (None, None),
        Some(deadline) => compute_validity(window.clock, deadline)?,
    };
    Some(FastPath {
        state: state.0,
        fast_path_bits: fast_path_bits.0,
        clock,
        valid_for,
        admits: state.get_open_deadline().is_none(),
        on_arrival: on_arrival.map(usize::from),
        on_success: Counter::Successes.into(),
    })
}

/// How a binding knows that `deadline` has not passed: the manual clock is unchanged, or its own
/// timer has not fired. The timer gets a margin, because timers fire late.
fn compute_validity(clock: &Clock, deadline: Time) -> Option<(Option<u64>, Option<Duration>)> {
    let now = clock.now();
    match clock {
        Clock::Manual(_) => (now < deadline).then_some((Some(now.as_nanos()), None)),
        Clock::System => {
            Some((None, Some(deadline.duration_since(now).checked_sub(MAX_COARSE_LAG)?)))
        }
    }
}
