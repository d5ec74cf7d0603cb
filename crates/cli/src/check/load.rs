//! The load that `--rate` and `--latency` specify.

use crate::simulation::SECOND;
use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Load {
    /// Calls per second.
    pub rate: f64,
    /// The latency of a successful call.
    pub latency: Duration,
}

impl Load {
    /// Returns the number of calls in flight if each takes `latency`, by Little's law.
    pub fn compute_concurrency(self, latency: Duration) -> f64 {
        self.rate * latency.as_nanos() as f64 / SECOND as f64
    }
}
