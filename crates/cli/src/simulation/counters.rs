//! The cumulative counters of a simulation.

use super::time::SECOND;
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy)]
pub enum Counter {
    Calls,
    /// Attempts that reached the dependency, including probes.
    Attempts,
    Probes,
    CompletedCalls,
    FailedCalls,
    RejectedCalls,
    /// The number of active calls, integrated over time in nanoseconds.
    ActiveCallNanos,
    /// The number of open or half-open breakers, integrated over time in nanoseconds.
    OpenBreakerNanos,
    /// Must be last: it determines the length of [`Counters`].
    ElapsedNanos,
}

#[derive(Clone, Copy, Default)]
pub struct Counters([f64; Counter::ElapsedNanos as usize + 1]);

impl Counters {
    /// Returns the increase of each counter since `earlier`.
    pub fn compute_delta(&self, earlier: &Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] - earlier.0[index]))
    }

    /// Returns the mean value for an integrated `counter`, and the rate per second for any other.
    pub fn compute_mean(&self, counter: Counter) -> f64 {
        let is_integrated = matches!(counter, Counter::ActiveCallNanos | Counter::OpenBreakerNanos);
        let scale = if is_integrated { 1.0 } else { SECOND as f64 };
        self.compute_ratio(counter, Counter::ElapsedNanos) * scale
    }

    /// Returns the number of attempts per call.
    pub fn compute_amplification(&self) -> f64 {
        self.compute_ratio(Counter::Attempts, Counter::Calls)
    }

    fn compute_ratio(&self, numerator: Counter, denominator: Counter) -> f64 {
        if self[denominator] > 0.0 { self[numerator] / self[denominator] } else { 0.0 }
    }
}

impl Index<Counter> for Counters {
    type Output = f64;

    fn index(&self, counter: Counter) -> &f64 {
        &self.0[counter as usize]
    }
}

impl IndexMut<Counter> for Counters {
    fn index_mut(&mut self, counter: Counter) -> &mut f64 {
        &mut self.0[counter as usize]
    }
}
