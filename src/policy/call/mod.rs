//! Every decision about a call through a policy. This module does no I/O and never sleeps.
//!
//! ```text
//!   deadline -> shedding -> bulkhead -> breaker -> attempt -> verdict
//!      ^                                                         |
//!      '-- sleep <- budget <- breaker <- deadline <- retryable? -'
//! ```
//!
//! The breaker is checked last, so a rejection by another check neither counts against the
//! dependency nor consumes a probe. A bulkhead slot is held during an attempt, but not a sleep.

mod attempt;
mod context;
mod machine;
mod retry;
mod step;

pub(super) use context::RequestOptions;
pub use machine::Call;
pub use step::{Attempt, AttemptId, Step};
