//! The components of a retry decision.

mod backoff;
mod budget;

pub(super) use backoff::compute_backoff;
pub(super) use budget::RetryBudget;
