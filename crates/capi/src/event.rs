//! A state transition as a C struct.

use crate::boundary::to_nanoseconds;
use crate::growable::{Growable, impl_growable};
use crate::snapshot::{encode_state, halfopen_state};
use crate::text::format_c_array;
use std::ffi::c_char;

/// The cause of a state transition. `count` and `total` are the fields of `halfopen_event`.
pub type halfopen_cause = u32;
/// `failure_rate`: `count` of the window's `total` calls failed.
pub const HALFOPEN_CAUSE_FAILURE_RATE: halfopen_cause = 0;
/// `failure_rate` at low traffic: at least `count` of the last `total` calls failed.
pub const HALFOPEN_CAUSE_QUIET_FAILURE_RATE: halfopen_cause = 1;
/// `slow_rate`: `count` of the window's `total` calls were slow.
pub const HALFOPEN_CAUSE_SLOW_RATE: halfopen_cause = 2;
/// `failure_count`: the window contains `count` failures.
pub const HALFOPEN_CAUSE_FAILURE_COUNT: halfopen_cause = 3;
/// `consecutive_failures`: `count` consecutive calls failed.
pub const HALFOPEN_CAUSE_CONSECUTIVE_FAILURES: halfopen_cause = 4;
/// A call arrived after the open wait had elapsed.
pub const HALFOPEN_CAUSE_WAIT_OVER: halfopen_cause = 5;
/// All `total` probes were recorded, and the `count` failures are within `probe_failures`.
pub const HALFOPEN_CAUSE_PROBES_PASSED: halfopen_cause = 6;
/// `count` of `total` probes failed, which exceeds `probe_failures`.
pub const HALFOPEN_CAUSE_PROBES_FAILED: halfopen_cause = 7;
/// `halfopen_trip` was called.
pub const HALFOPEN_CAUSE_TRIPPED: halfopen_cause = 8;
/// The breaker was forced open or closed.
pub const HALFOPEN_CAUSE_FORCED: halfopen_cause = 9;
/// `halfopen_reset` was called.
pub const HALFOPEN_CAUSE_RESET: halfopen_cause = 10;
/// The probe round of another cluster node passed.
pub const HALFOPEN_CAUSE_PEER_PASSED: halfopen_cause = 11;
/// The probe round of another cluster node failed.
pub const HALFOPEN_CAUSE_PEER_FAILED: halfopen_cause = 12;
/// An operator's cluster-wide override was applied or cleared.
pub const HALFOPEN_CAUSE_ORDERED: halfopen_cause = 13;

/// One state transition. This struct never grows, because `halfopen_notice` embeds it.
#[repr(C)]
pub struct halfopen_event {
    /// For `halfopen_next_event`, set this to `sizeof(halfopen_event)`.
    pub size: u32,
    /// The previous state.
    pub from: halfopen_state,
    /// The new state.
    pub to: halfopen_state,
    /// The cause of the transition.
    pub cause: halfopen_cause,
    /// Numbers this breaker's transitions from 1. Threads may deliver events out of this order.
    pub sequence: u64,
    /// The wait before probing. Zero unless the breaker opened.
    pub wait_ns: u64,
    /// Defined by the cause, or zero.
    pub count: u64,
    /// Defined by the cause, or zero.
    pub total: u64,
    /// The event as a log line.
    pub text: [c_char; 160],
}

impl_growable!(halfopen_event, text);

impl From<&ho::Event> for halfopen_event {
    fn from(event: &ho::Event) -> Self {
        let (cause_index, [count, total]) = ho::ffi::decompose_cause(event.cause);
        Self {
            size: Self::SIZE,
            from: encode_state(event.from),
            to: encode_state(event.to),
            cause: cause_index as halfopen_cause,
            sequence: event.sequence,
            wait_ns: to_nanoseconds(event.wait),
            count,
            total,
            text: format_c_array(event),
        }
    }
}
