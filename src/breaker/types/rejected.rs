//! The error for a call that a breaker does not admit.

use crate::clock::{Clock, Time};
use crate::named_enum::named_enum;
use std::fmt;
use std::time::Duration;

named_enum! {
    /// Why a call was rejected.
    pub enum Reason {
        /// The breaker is open.
        Open = "open",
        /// The breaker is half-open and no probe slot is free.
        Probing = "probing",
        /// The breaker closed recently, and its ramp admits only a share of calls.
        Ramping = "ramping",
        /// The breaker is forced open.
        Forced = "forced",
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Forced { "forced open" } else { self.get_name() })
    }
}

/// The breaker rejected a call, so the call was not made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rejected {
    reason: Reason,
    /// With the system clock, the deadline, so that a rejection need not read the precise time.
    /// With a manual clock, the time remaining.
    time: Time,
    is_deadline: bool,
}

impl Rejected {
    #[inline]
    pub(crate) fn new(reason: Reason) -> Self {
        Self { reason, time: Time::ZERO, is_deadline: false }
    }

    #[inline(always)]
    pub(crate) fn new_open(deadline: Time, clock: &Clock) -> Self {
        let is_deadline = matches!(clock, Clock::System);
        let time = if is_deadline {
            deadline
        } else {
            Time::from_nanos(deadline.as_nanos().saturating_sub(clock.now().as_nanos()))
        };
        Self { reason: Reason::Open, time, is_deadline }
    }

    /// Why the call was rejected.
    #[inline]
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// The time remaining until the breaker probes, if it is [open](Reason::Open).
    pub fn retry_after(&self) -> Option<Duration> {
        let read_origin = || if self.is_deadline { Clock::System.now() } else { Time::ZERO };
        (self.reason == Reason::Open).then(|| self.time.duration_since(read_origin()))
    }
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the circuit breaker is {}", self.reason)?;
        match self.retry_after() {
            Some(delay) => write!(f, "; retry after {}ms", delay.as_nanos().div_ceil(1_000_000)),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Rejected {}
