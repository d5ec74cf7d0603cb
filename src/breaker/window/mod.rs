//! The sliding window.
//!
//! Counters only increase, and a window is the difference between two readings of them. `buckets`
//! stores the readings at which a time window starts. `sample_ring` locates recent failures among
//! the successes, for count windows and consecutive failures.

mod buckets;
mod counters;
mod layout;
mod reading;
mod sample_ring;
mod sliding_window;

pub(crate) use counters::{
    CallCounts, Counter, CounterStore, Counters, StripedCallCounters, compute_totals,
};
pub(super) use layout::WindowLayout;
pub(super) use reading::{CallKind, WindowReading};
pub(crate) use sliding_window::SlidingWindow;
