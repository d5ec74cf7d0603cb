//! The reason why a call through a policy ended without a usable result.

use crate::boundary::to_nanoseconds;
use crate::growable::{Growable, impl_growable};
use crate::text::format_c_array;
use std::ffi::c_char;

/// The layer of a policy that stopped a call.
pub type halfopen_guard = u32;
/// The dependency failed or requested backoff, and no further attempt is allowed.
pub const HALFOPEN_GUARD_DEPENDENCY: halfopen_guard = 0;
/// The last allowed attempt timed out.
pub const HALFOPEN_GUARD_TIMEOUT: halfopen_guard = 1;
/// The call's deadline expired, or too little time remains for another attempt.
pub const HALFOPEN_GUARD_DEADLINE: halfopen_guard = 2;
/// The retry budget is exhausted.
pub const HALFOPEN_GUARD_BUDGET: halfopen_guard = 3;
/// The breaker rejected an attempt.
pub const HALFOPEN_GUARD_BREAKER: halfopen_guard = 4;
/// The bulkhead and its queue were full, or the wait for a slot timed out.
pub const HALFOPEN_GUARD_BULKHEAD: halfopen_guard = 5;
/// The bulkhead's utilization reached the shedding threshold for the call's priority.
pub const HALFOPEN_GUARD_SHEDDING: halfopen_guard = 6;
/// The caller cancelled the call.
pub const HALFOPEN_GUARD_CANCELLED: halfopen_guard = 7;

/// Why a call ended without a usable result, and whether the dependency may have received it.
#[repr(C)]
pub struct halfopen_stopped {
    /// Set this to `sizeof(halfopen_stopped)`.
    pub size: u32,
    /// The layer that stopped the call.
    pub guard: halfopen_guard,
    /// 1 if no attempt reached the dependency; 0 if one may have, and the outcome is unknown.
    pub never_sent: u32,
    /// The number of attempts started.
    pub attempts: u32,
    /// 1 if the last attempt timed out.
    pub timed_out: u32,
    /// 1 if the call was retried here or downstream. A server that fails because of this call
    /// should then set `HALFOPEN_RETRIED_HEADER`.
    pub retried: u32,
    /// The recommended wait before calling again, or zero if it is unknown.
    pub retry_after_ns: u64,
    /// The reason as a log line.
    pub text: [c_char; 128],
}

impl_growable!(halfopen_stopped, text);

impl From<ho::Stopped> for halfopen_stopped {
    fn from(stopped: ho::Stopped) -> Self {
        Self {
            size: Self::SIZE,
            guard: stopped.guard as halfopen_guard,
            never_sent: stopped.never_sent.into(),
            attempts: stopped.attempts,
            timed_out: stopped.timed_out.into(),
            retried: stopped.retried.into(),
            retry_after_ns: to_nanoseconds(stopped.retry_after),
            text: format_c_array(stopped),
        }
    }
}
