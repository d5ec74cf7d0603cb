//! Helpers that halfopen's Rust tests and benchmarks share.

mod allocator;
#[cfg(feature = "halfopen")]
mod breaker;
mod durations;
mod ports;
#[cfg(feature = "redis")]
mod redis_server;
mod settings;
mod soak;
#[cfg(feature = "halfopen")]
mod steps;
mod wait;

pub use allocator::*;
#[cfg(feature = "halfopen")]
pub use breaker::*;
pub use durations::*;
pub use ports::*;
#[cfg(feature = "redis")]
pub use redis_server::*;
pub use settings::*;
pub use soak::*;
#[cfg(feature = "halfopen")]
pub use steps::*;
pub use wait::*;
