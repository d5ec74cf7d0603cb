//! Acquiring a permit for a key, and recording its outcome.

use super::handle::KeyedBreaker;
use super::map::EntryRef;
use super::raw_permit::RawKeyedPermit;
use crate::breaker::{Outcome, Rejected};
use std::fmt;
use std::mem::ManuallyDrop;

impl KeyedBreaker {
    /// Requests a permit for one call for `key`. It takes a lock only if the key has no breaker.
    #[inline(always)]
    pub fn try_acquire(&self, key: &str) -> Result<KeyedPermit<'_>, Rejected> {
        let (entry, raw) = self.inner.try_acquire(key)?;
        Ok(KeyedPermit { breaker: ManuallyDrop::new(Some(BreakerRef::Borrowed(self, entry))), raw })
    }
}

/// A permit for one call for one key. As with a [`Permit`](crate::Permit), it can be recorded on any
/// thread, and dropping it records a failure.
///
/// If its key has been evicted, its outcome counts only in the totals.
#[must_use = "a permit that is dropped counts as a failure"]
pub struct KeyedPermit<'a> {
    /// `None` once recorded. `record` and `drop` both take it, so it needs no drop glue.
    breaker: ManuallyDrop<Option<BreakerRef<'a>>>,
    raw: RawKeyedPermit,
}

enum BreakerRef<'a> {
    /// Includes the entry, so that recording needs no lookup.
    Borrowed(&'a KeyedBreaker, EntryRef<'a>),
    Owned(KeyedBreaker),
}

// No reference to the permit is passed to a function that is not inlined, so it stays in registers.
impl KeyedPermit<'_> {
    /// Records the call's outcome.
    #[inline(always)]
    pub fn record(self, outcome: Outcome) {
        let mut permit = ManuallyDrop::new(self);
        match *permit.breaker {
            Some(BreakerRef::Borrowed(breaker, entry)) => {
                breaker.inner.record_outcome(entry, permit.raw, outcome);
            }
            _ => record_and_release(permit.breaker.take(), permit.raw, outcome),
        }
    }

    /// Makes the permit own a handle to its breaker, so that it can move to a task or thread.
    pub fn into_owned(mut self) -> KeyedPermit<'static> {
        let breaker = self.breaker.take().map(|breaker| match breaker {
            BreakerRef::Borrowed(breaker, _) => BreakerRef::Owned(breaker.clone()),
            BreakerRef::Owned(breaker) => BreakerRef::Owned(breaker),
        });
        KeyedPermit { breaker: ManuallyDrop::new(breaker), raw: self.raw }
    }
}

impl Drop for KeyedPermit<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        record_and_release(self.breaker.take(), self.raw, Outcome::Failure);
    }
}

#[inline(never)]
fn record_and_release(breaker: Option<BreakerRef<'_>>, permit: RawKeyedPermit, outcome: Outcome) {
    match breaker {
        Some(BreakerRef::Borrowed(breaker, entry)) => {
            breaker.inner.record_outcome(entry, permit, outcome)
        }
        Some(BreakerRef::Owned(breaker)) => breaker.inner.record_by_index(permit, outcome),
        None => {}
    }
}

impl fmt::Debug for KeyedPermit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyedPermit").finish_non_exhaustive()
    }
}
