//! Why a call ended without a final result.

use crate::named_enum::named_enum;
use std::fmt;
use std::time::Duration;

named_enum! {
    /// The stop reason: which check ended a call.
    pub enum Guard {
        /// The dependency failed or requested less load, and no further attempt is allowed.
        Dependency = "dependency",
        /// The last allowed attempt timed out.
        Timeout = "timeout",
        /// The call's deadline passed, or left too little time for another attempt.
        Deadline = "deadline",
        /// The retry budget had no credit for a retry.
        Budget = "budget",
        /// The breaker rejected an attempt.
        Breaker = "breaker",
        /// The bulkhead was full, and its queue was full or the wait timed out.
        Bulkhead = "bulkhead",
        /// The bulkhead was too full for this priority.
        Shedding = "shedding",
        /// The caller cancelled the call.
        Cancelled = "cancelled",
    }
}

impl fmt::Display for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.get_name())
    }
}

/// Why a call ended without a final result, and whether the dependency may have processed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stopped {
    /// The stop reason.
    pub guard: Guard,
    /// Whether it is certain that no attempt reached the dependency. Otherwise the outcome is
    /// unknown: a payment may have been made.
    pub never_sent: bool,
    /// The number of attempts made.
    pub attempts: u32,
    /// Whether the last attempt timed out.
    pub timed_out: bool,
    /// Whether a retry was made or refused by the budget, here or downstream. A server that fails
    /// because of this call should then set [`RETRIED_HEADER`](crate::RETRIED_HEADER).
    pub retried: bool,
    /// The delay before calling again, if the policy or the dependency specified one.
    pub retry_after: Option<Duration>,
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.guard {
            Guard::Dependency => "the dependency failed",
            Guard::Timeout => "the call timed out",
            Guard::Deadline => "the deadline left insufficient time",
            Guard::Budget => "the retry budget is exhausted",
            Guard::Breaker => "the circuit breaker rejected the call",
            Guard::Bulkhead => "the bulkhead is full",
            Guard::Shedding => "the call was shed",
            Guard::Cancelled => "the call was cancelled",
        })?;
        match self.attempts {
            0 => Ok(()),
            1 => f.write_str(" after 1 attempt"),
            attempts => write!(f, " after {attempts} attempts"),
        }?;
        f.write_str(if self.never_sent {
            "; the request was never sent"
        } else {
            "; the outcome is unknown"
        })
    }
}

impl std::error::Error for Stopped {}
