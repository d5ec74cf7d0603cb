//! Exports a [`Registry`](halfopen::Registry)'s metrics to the `metrics` crate and its events to the
//! `tracing` crate. The features `metrics` and `tracing` select them, and both are on by default.

#[cfg(feature = "metrics")]
mod publisher;
#[cfg(feature = "tracing")]
mod trace;

#[cfg(feature = "metrics")]
pub use publisher::Publisher;
#[cfg(feature = "tracing")]
pub use trace::{trace_events, trace_load};

#[cfg(all(doctest, feature = "metrics", feature = "tracing"))]
#[doc = include_str!("../../../docs/metrics.md")]
struct DocumentationExamples;
