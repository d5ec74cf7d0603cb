//! Simulated time.

use std::time::Duration;

/// A duration, or a time since the start of the simulation, in nanoseconds.
pub type Nanos = u64;
pub const SECOND: Nanos = 1_000_000_000;

/// Saturates at `Nanos::MAX`.
pub fn to_nanos(duration: Duration) -> Nanos {
    duration.as_nanos().try_into().unwrap_or(Nanos::MAX)
}

pub fn to_seconds(nanos: Nanos) -> f64 {
    nanos as f64 / SECOND as f64
}
