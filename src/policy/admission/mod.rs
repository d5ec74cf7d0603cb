//! Limits that apply before the breaker.

mod bulkhead;
mod priority;

pub(super) use bulkhead::{Bulkhead, BulkheadCounts, QueuePosition};
pub use priority::Priority;
