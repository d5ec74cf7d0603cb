//! Acquiring a permit, and recording its outcome.

use super::breaker::Breaker;
use crate::breaker::types::{Outcome, RawPermit, Rejected};
use std::borrow::Cow;
use std::mem::ManuallyDrop;

impl Breaker {
    /// Requests a permit for one call. This and [`Permit::record`] are wait-free.
    #[inline(always)]
    pub fn try_acquire(&self) -> Result<Permit<'_>, Rejected> {
        let raw = self.try_acquire_raw(None)?;
        Ok(Permit { breaker: ManuallyDrop::new(Some(Cow::Borrowed(self))), raw })
    }
}

/// A permit for one call. Pass its [`Outcome`] to [`record`](Self::record), on any thread.
///
/// Dropping it instead records a failure, so that an early return or a panic is counted.
#[must_use = "a permit that is dropped counts as a failure"]
#[derive(Debug)]
pub struct Permit<'a> {
    /// `None` once recorded. `record` and `drop` both take it, so it needs no drop glue.
    breaker: ManuallyDrop<Option<Cow<'a, Breaker>>>,
    raw: RawPermit,
}

// No reference to the permit is passed to a function that is not inlined, so it stays in registers.
impl Permit<'_> {
    /// Records the call's outcome.
    #[inline(always)]
    pub fn record(self, outcome: Outcome) {
        let mut permit = ManuallyDrop::new(self);
        match *permit.breaker {
            Some(Cow::Borrowed(breaker)) => breaker.record_raw(permit.raw, outcome),
            _ => record_and_release(permit.breaker.take(), permit.raw, outcome),
        }
    }

    /// Makes the permit own a handle to its breaker, so that it can move to a task or thread.
    pub fn into_owned(mut self) -> Permit<'static> {
        let breaker = self.breaker.take().map(|breaker| Cow::Owned(breaker.into_owned()));
        Permit { breaker: ManuallyDrop::new(breaker), raw: self.raw }
    }
}

impl Drop for Permit<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        record_and_release(self.breaker.take(), self.raw, Outcome::Failure);
    }
}

#[inline(never)]
fn record_and_release(breaker: Option<Cow<'_, Breaker>>, permit: RawPermit, outcome: Outcome) {
    if let Some(breaker) = breaker {
        breaker.record_raw(permit, outcome);
    }
}
