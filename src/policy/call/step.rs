//! The instructions that a call gives to its driver.

use crate::policy::stopped::Stopped;
use std::time::Duration;

/// Identifies an attempt within its call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AttemptId(u32);

impl From<u32> for AttemptId {
    fn from(id: u32) -> Self {
        Self(id)
    }
}

impl From<AttemptId> for u32 {
    fn from(id: AttemptId) -> Self {
        id.0
    }
}

/// One attempt to call the dependency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attempt {
    /// Identifies it to [`Call::report_attempt`](crate::Call::report_attempt).
    pub id: AttemptId,
    /// Counts the call's attempts from 1.
    pub number: u32,
    /// Its time limit: `timeout`, or the time remaining before the deadline if that is less.
    pub timeout: Option<Duration>,
}

/// What the driver of a [`Call`](crate::Call) must do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Step {
    /// Call the dependency, then [`report`](crate::Call::report) the result.
    Attempt(Attempt),
    /// Discard the last result, sleep for this long, then call [`step`](crate::Call::step).
    Sleep(Duration),
    /// Wait at most this long for [a bulkhead slot](crate::Call::poll_turn), then call
    /// [`step`](crate::Call::step).
    Queue(Duration),
    /// The last result is final: return it to the caller.
    Done,
    /// The call ended without a final result.
    Stopped(Stopped),
}
