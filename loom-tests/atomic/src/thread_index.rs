//! Stripe indices for modelled threads, which share one OS thread and its thread-locals.
//!
//! Threads 0 and 1 each own a stripe, and all other threads share the third.

use crate::thread;

/// The number of stripes that have a single writer.
pub const OWNED_STRIPES: usize = 2;
/// The number of stripes that the remaining threads share.
pub const SHARED_STRIPES: usize = 1;

/// Returns the calling thread's stripe index.
pub fn get_current() -> usize {
    thread::get_id().min(OWNED_STRIPES)
}

/// Also returns the calling thread's stripe index: a modelled thread has one from its start.
pub fn get_or_assign() -> usize {
    get_current()
}
