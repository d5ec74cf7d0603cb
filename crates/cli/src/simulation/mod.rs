//! Discrete-event simulation of calls through the library's policies, on a manual clock.
//!
//! A [`Deployment`] owns the policies and the clock, a [`Workload`] models the callers and the
//! dependency, and a [`Driver`] schedules the steps of each call. The library makes every decision.

mod counters;
mod deployment;
mod driver;
mod service;
mod time;
mod timeline;
mod timer_queue;
mod trip_log;
mod workload;

pub use counters::{Counter, Counters};
pub use deployment::Deployment;
pub use driver::Driver;
pub use service::{Dependency, Service};
pub use time::{Nanos, SECOND, to_nanos, to_seconds};
pub use timeline::Timeline;
pub use trip_log::{OpenInterval, TripLog};
pub use workload::{CallResult, Workload};
