//! A policy: a breaker combined with a deadline, load shedding, a bulkhead, a timeout and retries.
//!
//! `call` makes every decision, without I/O, using the components in `admission` and `retry`.
//! `drivers` only run attempts, sleep and cancel. `classify` interprets HTTP and gRPC results.

mod admission;
mod builder;
mod call;
mod classify;
mod counters;
mod drivers;
mod error;
mod handle;
mod inner;
pub(crate) mod metrics;
mod request;
mod retry;
mod snapshot;
mod stopped;

pub use admission::Priority;
pub use call::{Attempt, AttemptId, Call, Step};
pub use classify::{
    GRPC_HEADER_NAMES, HTTP_HEADER_NAMES, RETRIED_HEADER, SHED_HEADER, Verdict, is_idempotent,
};
pub use error::{Fallback, PolicyError};
pub use handle::Policy;
pub use request::Request;
pub use snapshot::{Histogram, PolicySnapshot};
pub use stopped::{Guard, Stopped};

#[cfg(all(doctest, feature = "tokio"))]
#[doc = include_str!("../../docs/policy.md")]
struct Manual;
