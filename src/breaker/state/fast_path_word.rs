//! The fast-path word. While it is enabled, a success skips rule evaluation.
//!
//! Recording enables it when no rule trips and no rule can be tripped by a success. That remains
//! true until the bucket ends, an ignored call lowers the traffic, or the settings change. Failures
//! always evaluate the rules, so they do not need to disable it.

use super::state_word::{KIND_BITS, PackedState};
use super::tagged_deadline::TaggedDeadline;
use crate::clock::{Clock, Precision, Time};
use crate::sync::Atomic;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// What an enabled fast path requires of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FastPathMode {
    /// No clock reading.
    Unlimited,
    /// A clock reading, because the bucket will end or calls are timed.
    Limited(FastPathLimits),
}

impl FastPathMode {
    /// Whether admission needs neither a counter increment nor the stopwatch.
    #[inline(always)]
    pub fn is_admission_free(self) -> bool {
        matches!(
            self,
            Self::Unlimited
                | Self::Limited(FastPathLimits { counts_traffic: false, is_timed: false, .. })
        )
    }
}

/// Every setting that the fast path needs. It therefore loads no settings, and equal words have the
/// same meaning across reloads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FastPathLimits {
    pub deadline: Time,
    pub precision: Precision,
    pub counts_traffic: bool,
    pub is_timed: bool,
}

impl FastPathLimits {
    /// `coarse_now` is a reading of the coarse clock, if the caller has just taken one.
    #[inline(always)]
    pub fn is_unexpired(self, clock: &Clock, coarse_now: Option<Time>) -> bool {
        match (self.precision, coarse_now) {
            (Precision::Coarse, Some(now)) => now < self.deadline,
            _ => clock.read_time(self.precision) < self.deadline,
        }
    }
}

// The flags replace the top of the deadline's tag. The rest of the tag suffices, because every
// transition also disables the word.
const FINE_FLAG: u64 = 1 << (TaggedDeadline::TAG_BITS - 1);
const COUNTS_TRAFFIC_FLAG: u64 = FINE_FLAG >> 1;
const TIMED_FLAG: u64 = FINE_FLAG >> 2;
const FLAG_MASK: u64 = FINE_FLAG | COUNTS_TRAFFIC_FLAG | TIMED_FLAG;

/// A value of the fast-path word: the [`PackedState`] itself for `Unlimited`, a [`TaggedDeadline`]
/// with flags for `Limited`, or a number of kind 0 when disabled.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FastPathBits(pub u64);

impl FastPathBits {
    fn new(state: PackedState, mode: FastPathMode) -> Self {
        let FastPathMode::Limited(limits) = mode else { return Self(state.0) };
        let flags = (u64::from(limits.precision == Precision::Fine) * FINE_FLAG)
            | (u64::from(limits.counts_traffic) * COUNTS_TRAFFIC_FLAG)
            | (u64::from(limits.is_timed) * TIMED_FLAG);
        Self(TaggedDeadline::new(state, limits.deadline).0 & !FLAG_MASK | flags)
    }

    /// `None` unless the fast path is enabled for the generation of `state`.
    #[inline(always)]
    pub fn decode_mode(self, state: PackedState) -> Option<FastPathMode> {
        if self.0 == state.0 {
            return Some(FastPathMode::Unlimited);
        }
        let tagged = TaggedDeadline(self.0 | FLAG_MASK);
        Some(FastPathMode::Limited(FastPathLimits {
            deadline: tagged.get_deadline(PackedState(state.0 | FLAG_MASK))?,
            precision: if self.0 & FINE_FLAG == 0 { Precision::Coarse } else { Precision::Fine },
            counts_traffic: self.0 & COUNTS_TRAFFIC_FLAG != 0,
            is_timed: self.0 & TIMED_FLAG != 0,
        }))
    }
}

/// The atomic [`FastPathBits`].
///
/// Disabling writes a value that the word has never held. That fails any preempted `try_enable`,
/// and invalidates the value that each binding has cached.
#[derive(Debug)]
pub(crate) struct FastPathWord(Atomic);

impl FastPathWord {
    pub(super) fn new() -> Self {
        Self(Atomic::new(0))
    }

    #[inline(always)]
    pub fn load(&self) -> FastPathBits {
        FastPathBits(self.0.load())
    }

    #[inline(always)]
    pub fn load_mode(&self, state: PackedState) -> Option<FastPathMode> {
        self.load().decode_mode(state)
    }

    /// `expected` must have been loaded before the settings and state that justify `mode`. A change
    /// to either disables the word afterwards, so a preempted call takes effect before that or fails.
    pub fn try_enable(&self, expected: FastPathBits, state: PackedState, mode: FastPathMode) {
        let _ = self.0.compare_exchange(expected.0, FastPathBits::new(state, mode).0);
    }

    /// For the thread that started `generation`. It writes an odd serial number.
    pub fn disable_after_transition(&self, generation: u64) {
        self.0.swap((generation << 1 | 1) << KIND_BITS);
    }

    /// Writes an even serial number.
    pub fn disable(&self) {
        // Not a modelled atomic, because it only generates distinct numbers.
        static DISABLE_COUNT: AtomicUsize = AtomicUsize::new(1);
        self.0.swap((DISABLE_COUNT.fetch_add(1, Relaxed) as u64) << 1 << KIND_BITS);
    }

    pub fn as_ptr(&self) -> *const u64 {
        self.0.as_ptr()
    }
}
