//! A deadline that is valid in one generation only.

use super::state_word::{PackedState, TAGGED_DEADLINE_KIND};
use crate::clock::Time;

/// A time in milliseconds, above the low bits of a [`PackedState`]. A transition invalidates it
/// without a write. It holds the end of a probe's lease, of the fast path, or of a key's cooldown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TaggedDeadline(pub u64);

impl TaggedDeadline {
    pub(super) const TAG_BITS: u32 = u64::BITS - Time::BITS;
    const TAG_MASK: u64 = (1 << Self::TAG_BITS) - 1;

    pub fn new(state: PackedState, deadline: Time) -> Self {
        let tag = (state.0 | TAGGED_DEADLINE_KIND) & Self::TAG_MASK;
        Self(deadline.as_millis_ceil() << Self::TAG_BITS | tag)
    }

    /// The deadline, if it was created in the generation of `state`.
    #[inline]
    pub fn get_deadline(self, state: PackedState) -> Option<Time> {
        let tag_matches = (self.0 ^ (state.0 | TAGGED_DEADLINE_KIND)) & Self::TAG_MASK == 0;
        tag_matches.then(|| Time::from_millis(self.0 >> Self::TAG_BITS))
    }
}
