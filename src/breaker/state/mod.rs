//! The two atomic words that admission depends on, and their encodings.

mod admission_state;
mod fast_path_word;
mod state_word;
mod tagged_deadline;

pub(crate) use admission_state::AdmissionState;
pub(crate) use fast_path_word::{FastPathBits, FastPathLimits, FastPathMode, FastPathWord};
pub(crate) use state_word::{PackedState, Phase, StateWord};
pub(crate) use tagged_deadline::TaggedDeadline;
