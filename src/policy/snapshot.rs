//! A policy's counts at one moment.

use super::stopped::Guard;
use crate::breaker::Snapshot;
use std::time::Duration;

/// The inclusive upper bound of each latency bucket but the last.
pub(super) const LATENCY_BOUNDS_US: [u64; 16] = [
    500, 1_000, 2_500, 5_000, 10_000, 25_000, 50_000, 100_000, 250_000, 500_000, 1_000_000,
    2_500_000, 5_000_000, 10_000_000, 30_000_000, 60_000_000,
];
pub(super) const LATENCY_BUCKET_COUNT: usize = LATENCY_BOUNDS_US.len() + 1;

/// A policy's gauges and lifetime counts.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PolicySnapshot {
    /// The breaker of calls without a key.
    pub breaker: Snapshot,
    /// Calls that ended with a final result.
    pub answered: u64,
    pub(super) stopped: [u64; Guard::ALL.len()],
    /// First attempts.
    pub first_attempts: u64,
    /// Later attempts.
    pub retries: u64,
    /// Attempts that timed out.
    pub timeouts: u64,
    /// Attempts running now.
    pub in_flight: u64,
    /// The number of bulkhead slots, unless the bulkhead is off.
    pub bulkhead_limit: Option<u64>,
    /// Slots in use now.
    pub bulkhead_active: u64,
    /// Callers in the queue now.
    pub bulkhead_queued: u64,
    /// Completed waits in the queue.
    pub bulkhead_waits: u64,
    /// The total duration of those waits.
    pub bulkhead_waited: Duration,
    /// The durations of attempts.
    pub latency: Histogram,
}

impl PolicySnapshot {
    /// The number of calls that ended with the stop reason `guard`.
    pub fn stopped(&self, guard: Guard) -> u64 {
        self.stopped[guard as usize]
    }
}

/// Durations, counted in fixed buckets from 0.5 ms to one minute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Histogram {
    pub(super) counts: [u64; LATENCY_BUCKET_COUNT],
    pub(super) sum: Duration,
}

impl Histogram {
    /// Each bucket's inclusive upper bound and non-cumulative count. The last has no bound.
    pub fn buckets(&self) -> impl Iterator<Item = (Option<Duration>, u64)> {
        let bounds = LATENCY_BOUNDS_US.into_iter().map(|bound| Some(Duration::from_micros(bound)));
        bounds.chain([None]).zip(self.counts)
    }

    /// The sum of all durations.
    pub fn sum(&self) -> Duration {
        self.sum
    }
}
