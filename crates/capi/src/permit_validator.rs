//! Permit validation. Rust's types ensure that a permit is recorded once, on its own breaker. C can
//! copy or corrupt one, so each permit carries a tag, in its `seal` field.

use crate::boundary::AbiResult;
use crate::status::HALFOPEN_ERROR_PERMIT;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// A copy of a recorded probe permit is detected until this many more probes have been recorded.
const HISTORY_LENGTH: u64 = 256;
/// Much greater than `HISTORY_LENGTH`, so that a new probe's tag differs from the tag at its index
/// in the history. Probes that take one slot within a millisecond differ only in serial number.
const SERIAL_COUNT: u64 = 1 << 20;

/// Creates and checks the tags of one breaker's permits. A tag is never zero.
pub(crate) struct PermitValidator {
    /// The tag of every permit that is not a probe's.
    pub common_tag: u64,
    hasher: RandomState,
    probe_count: AtomicU64,
    consumed_probe_tags: Box<[AtomicU64]>,
}

impl PermitValidator {
    pub fn new() -> Self {
        let hasher = RandomState::new();
        Self {
            common_tag: hasher.hash_one(()) | 1,
            hasher,
            probe_count: AtomicU64::new(0),
            consumed_probe_tags: (0..HISTORY_LENGTH).map(|_| AtomicU64::new(0)).collect(),
        }
    }

    #[inline(always)]
    pub fn create_tag(&self, permit: impl Hash, is_probe: bool) -> u64 {
        if is_probe { self.create_probe_tag(permit) } else { self.common_tag }
    }

    /// Sets a valid `tag` to zero, and rejects any other.
    #[inline(always)]
    pub fn consume_tag(&self, permit: impl Hash, is_probe: bool, tag: &mut u64) -> AbiResult {
        let is_valid =
            if is_probe { self.consume_probe_tag(permit, *tag) } else { *tag == self.common_tag };
        is_valid.then(|| *tag = 0).ok_or(HALFOPEN_ERROR_PERMIT)
    }

    /// One probe can decide a round, so its tag is a keyed hash of the permit and a serial number.
    #[cold]
    fn create_probe_tag(&self, permit: impl Hash) -> u64 {
        self.compute_probe_tag(permit, self.probe_count.fetch_add(1, Relaxed) % SERIAL_COUNT)
    }

    /// Returns whether `tag` matches `permit` and is not in the history, and adds it there.
    #[cold]
    fn consume_probe_tag(&self, permit: impl Hash, tag: u64) -> bool {
        let serial = tag % SERIAL_COUNT;
        let index = (serial % HISTORY_LENGTH) as usize;
        tag == self.compute_probe_tag(permit, serial)
            && self.consumed_probe_tags[index].swap(tag, Relaxed) != tag
    }

    fn compute_probe_tag(&self, permit: impl Hash, serial: u64) -> u64 {
        (self.hasher.hash_one((permit, serial)) | 1).wrapping_mul(SERIAL_COUNT) + serial
    }
}
