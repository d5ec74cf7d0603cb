//! The state word. Each transition is one compare-and-swap on it, and starts a new generation.
//!
//! ```text
//!                  63     56 55                 15 14         3 2    0
//! open, ramping   |  rounds |  deadline, in ms    | generation | kind |
//! other phases    |  rounds |           generation             | kind |
//! ```
//!
//! A permit stores the whole word, so it matches a later generation only if every field repeats.

use crate::breaker::types::State;
use crate::clock::Time;
use crate::sync::Atomic;

pub(super) const KIND_BITS: u32 = 3;
const ROUNDS_SHIFT: u32 = u64::BITS - u8::BITS;
const DEADLINE_SHIFT: u32 = ROUNDS_SHIFT - Time::BITS;
const KIND_MASK: u64 = (1 << KIND_BITS) - 1;
const LONG_GENERATION_MASK: u64 = (1 << (ROUNDS_SHIFT - KIND_BITS)) - 1;
const SHORT_GENERATION_MASK: u64 = (1 << (DEADLINE_SHIFT - KIND_BITS)) - 1;
const _: () = assert!(SHORT_GENERATION_MASK.count_ones() == 12);
const _: () = assert!(LONG_GENERATION_MASK.count_ones() == 53);

// No state has kind 0 or 7, so values of those kinds never equal a state.
const CLOSED: u64 = 1;
const RAMPING: u64 = 2;
const OPEN: u64 = 3;
const HALF_OPEN: u64 = 4;
const FORCED_OPEN: u64 = 5;
const FORCED_CLOSED: u64 = 6;
pub(super) const TAGGED_DEADLINE_KIND: u64 = 7;

/// A decoded state. `failed_rounds` counts consecutive failed probe rounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Closed,
    /// Closed, and admitting a rising share of calls. Equivalent to `Closed` after `deadline`.
    Ramping {
        deadline: Time,
        failed_rounds: u8,
    },
    Open {
        deadline: Time,
        failed_rounds: u8,
    },
    HalfOpen {
        failed_rounds: u8,
    },
    ForcedOpen,
    ForcedClosed,
}

impl Phase {
    pub fn to_state(self) -> State {
        match self {
            Self::Closed | Self::Ramping { .. } => State::Closed,
            Self::Open { .. } => State::Open,
            Self::HalfOpen { .. } => State::HalfOpen,
            Self::ForcedOpen => State::ForcedOpen,
            Self::ForcedClosed => State::ForcedClosed,
        }
    }

    #[inline]
    pub fn is_forced(self) -> bool {
        matches!(self, Self::ForcedOpen | Self::ForcedClosed)
    }
}

/// A value of the state word: a [`Phase`] and its generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PackedState(pub u64);

impl PackedState {
    /// Not equal to any state.
    pub const NONE: Self = Self(0);

    /// Rounds deadlines down, so that a caller who sleeps for `retry_after` is not rejected again.
    pub fn new(phase: Phase, generation: u64) -> Self {
        let (kind, deadline, failed_rounds) = match phase {
            Phase::Closed => (CLOSED, None, 0),
            Phase::Ramping { deadline, failed_rounds } => (RAMPING, Some(deadline), failed_rounds),
            Phase::Open { deadline, failed_rounds } => (OPEN, Some(deadline), failed_rounds),
            Phase::HalfOpen { failed_rounds } => (HALF_OPEN, None, failed_rounds),
            Phase::ForcedOpen => (FORCED_OPEN, None, 0),
            Phase::ForcedClosed => (FORCED_CLOSED, None, 0),
        };
        let payload = match deadline {
            Some(deadline) => {
                deadline.as_millis_floor() << DEADLINE_SHIFT
                    | (generation & SHORT_GENERATION_MASK) << KIND_BITS
            }
            None => (generation & LONG_GENERATION_MASK) << KIND_BITS,
        };
        Self(u64::from(failed_rounds) << ROUNDS_SHIFT | payload | kind)
    }

    #[inline]
    pub fn decode_phase(self) -> Phase {
        let failed_rounds = (self.0 >> ROUNDS_SHIFT) as u8;
        let deadline = self.decode_deadline();
        match self.0 & KIND_MASK {
            CLOSED => Phase::Closed,
            RAMPING => Phase::Ramping { deadline, failed_rounds },
            OPEN => Phase::Open { deadline, failed_rounds },
            HALF_OPEN => Phase::HalfOpen { failed_rounds },
            FORCED_OPEN => Phase::ForcedOpen,
            _ => Phase::ForcedClosed,
        }
    }

    /// The deadline, if the phase is `Open`. Cheaper than [`PackedState::decode_phase`].
    #[inline]
    pub fn get_open_deadline(self) -> Option<Time> {
        (self.0 & KIND_MASK == OPEN).then(|| self.decode_deadline())
    }

    #[inline]
    fn decode_deadline(self) -> Time {
        Time::from_millis(self.0 << u8::BITS >> (DEADLINE_SHIFT + u8::BITS))
    }

    /// The full generation, given a `lower_bound` that is less than 4,096 below it.
    fn decode_generation(self, lower_bound: u64) -> u64 {
        let offset = (self.0 >> KIND_BITS).wrapping_sub(lower_bound) & SHORT_GENERATION_MASK;
        lower_bound.wrapping_add(offset)
    }
}

/// The atomic [`PackedState`].
#[derive(Debug)]
pub(crate) struct StateWord {
    word: Atomic,
    /// Lags the generation by at most one for each thread that is inside a transition.
    transition_count: Atomic,
}

impl StateWord {
    pub fn new(generation: u64) -> Self {
        let state = PackedState::new(Phase::Closed, generation);
        Self { word: Atomic::new(state.0), transition_count: Atomic::new(generation) }
    }

    #[inline]
    pub fn load(&self) -> PackedState {
        PackedState(self.word.load())
    }

    /// Replaces the state `from`, and returns the new state and its generation. The error is the
    /// current state, if another thread replaced `from` first.
    pub fn try_transition(
        &self,
        from: PackedState,
        to: Phase,
    ) -> Result<(PackedState, u64), PackedState> {
        let generation = from.decode_generation(self.transition_count.load()).wrapping_add(1);
        let new_state = PackedState::new(to, generation);
        self.word.compare_exchange(from.0, new_state.0).map_err(PackedState)?;
        self.transition_count.fetch_add(1);
        Ok((new_state, generation))
    }

    pub fn load_transition_count(&self) -> u64 {
        self.transition_count.load()
    }

    pub fn as_ptr(&self) -> *const u64 {
        self.word.as_ptr()
    }
}
