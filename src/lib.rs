//! A wait-free circuit breaker with a model-checked half-open state.
//!
//! ```
//! use halfopen::{Breaker, Error, Percent};
//! use std::time::Duration;
//!
//! let breaker = Breaker::builder()
//!     .failure_rate(Percent(50.0))
//!     .open_for(Duration::from_secs(5))
//!     .build()?;
//!
//! match breaker.call(|| "42".parse::<u32>()) {
//!     Ok(score) => assert_eq!(score, 42),
//!     Err(Error::Rejected(rejected)) => println!("not sent: {rejected}"),
//!     Err(Error::Inner(error)) => println!("sent, and failed: {error}"),
//! }
//! # Ok::<(), halfopen::ConfigError>(())
//! ```
//!
//! | For | Start at | Feature |
//! | --- | --- | --- |
//! | A standalone breaker | [`Breaker`] | |
//! | Every setting | [`Builder`] | |
//! | Tests that control time | [`ManualClock`] | |
//! | A breaker for each tenant | [`KeyedBreaker`] | `keyed` |
//! | A breaker with a timeout, budgeted retries, a bulkhead and load shedding | [`Policy`] | `policy` |
//! | A policy's async calls | [`Request::call_async`] | `tokio` |
//! | Named policies, and metrics | [`Registry`] | `policy` |
//! | A config file | [`Registry::open`] | `toml` |
//! | One probe round for all nodes, through Redis | [`cluster`] | `cluster` |
//!
//! No feature is enabled by default. `policy` includes `keyed`, and the others include `policy`.
//! `cluster-ring` is `cluster`, and installs ring as the TLS provider if there is none.

// Some internals exist only for optional features. Builds with `policy` check for dead code.
#![cfg_attr(not(feature = "policy"), allow(dead_code, unused_imports, unused_macros))]

mod assembly;
mod breaker;
mod builder;
mod clock;
#[cfg(feature = "cluster")]
pub mod cluster;
mod config;
mod events;
#[doc(hidden)]
#[cfg(feature = "policy")]
pub mod ffi;
#[cfg(feature = "keyed")]
mod keyed;
#[cfg(feature = "policy")]
mod metrics;
#[cfg(test)]
mod model_tests;
mod named_enum;
#[cfg(feature = "policy")]
mod policy;
#[cfg(feature = "policy")]
mod registry;
mod sync;

pub use breaker::{
    Breaker, Cause, Error, Event, Outcome, Permit, Reason, Rejected, Rejections, Snapshot, State,
    Totals, WindowCounts,
};
pub use builder::Builder;
pub use clock::ManualClock;
pub use config::{
    Config, ConfigError, Defence, Jitter, Percent, Setting, SettingKind, SettingScope, Window,
};
pub use events::Subscription;
#[cfg(feature = "keyed")]
pub use keyed::{KeySnapshot, KeyedBreaker, KeyedPermit, KeyedSnapshot, Source, TooManyKeys};
#[cfg(feature = "toml")]
pub use registry::{ConfigFile, FileError, Watch};
#[cfg(feature = "policy")]
pub use {
    metrics::{MetricFamily, MetricKind, Metrics, Row},
    policy::{
        Attempt, AttemptId, Call, Fallback, Guard, Histogram, Policy, PolicyError, PolicySnapshot,
        Priority, RETRIED_HEADER, Request, SHED_HEADER, Step, Stopped, Verdict, is_idempotent,
    },
    registry::{NameError, Registry},
};
