//! A policy's counters. Each update writes only the calling thread's stripe.

use super::admission::BulkheadCounts;
use super::snapshot::{Histogram, LATENCY_BOUNDS_US, LATENCY_BUCKET_COUNT, PolicySnapshot};
use super::stopped::Guard;
use crate::breaker::Snapshot;
use crate::sync::{Atomic, StripedCounters, compute_counter_delta};
use std::time::Duration;

#[derive(Clone, Copy)]
pub(super) enum PolicyCounter {
    FirstAttempts,
    Retries,
    Answered,
    Timeouts,
    LatencySumNs,
    Stopped(Guard),
    LatencyBucket(usize),
}

const STOPPED_OFFSET: usize = 5;
const LATENCY_OFFSET: usize = STOPPED_OFFSET + Guard::ALL.len();

impl From<PolicyCounter> for usize {
    #[inline(always)]
    fn from(counter: PolicyCounter) -> Self {
        match counter {
            PolicyCounter::FirstAttempts => 0,
            PolicyCounter::Retries => 1,
            PolicyCounter::Answered => 2,
            PolicyCounter::Timeouts => 3,
            PolicyCounter::LatencySumNs => 4,
            PolicyCounter::Stopped(guard) => STOPPED_OFFSET + guard as Self,
            PolicyCounter::LatencyBucket(bucket) => LATENCY_OFFSET + bucket,
        }
    }
}

#[derive(Debug)]
pub(super) struct PolicyCounters {
    striped: StripedCounters<{ LATENCY_OFFSET + LATENCY_BUCKET_COUNT }>,
    // Not striped, because waiters already contend for the queue's lock.
    queue_wait_count: Atomic,
    queue_wait_sum_us: Atomic,
}

impl PolicyCounters {
    #[inline(always)]
    pub fn new() -> Self {
        let [queue_wait_count, queue_wait_sum_us] = [0; 2].map(Atomic::new);
        Self { striped: StripedCounters::new(), queue_wait_count, queue_wait_sum_us }
    }

    #[inline(always)]
    pub fn increment(&self, counter: PolicyCounter) {
        self.striped.increment(counter);
    }

    pub fn count_first_attempts(&self) -> u64 {
        self.striped.sum(PolicyCounter::FirstAttempts)
    }

    #[inline]
    pub fn record_latency(&self, elapsed: Duration) {
        let elapsed_ns = elapsed.as_nanos() as u64;
        let bucket = LATENCY_BOUNDS_US.iter().position(|bound| elapsed_ns <= bound * 1000);
        self.increment(PolicyCounter::LatencyBucket(bucket.unwrap_or(LATENCY_BOUNDS_US.len())));
        self.striped.add(PolicyCounter::LatencySumNs, elapsed_ns);
    }

    pub fn record_queue_wait(&self, elapsed: Duration) {
        self.queue_wait_count.fetch_add(1);
        self.queue_wait_sum_us.fetch_add(elapsed.as_micros() as u64);
    }

    pub fn take_snapshot(
        &self,
        breaker: Snapshot,
        bulkhead_limit: Option<u64>,
        bulkhead: BulkheadCounts,
    ) -> PolicySnapshot {
        let sums = self.striped.sum_all();
        let sum = |counter: PolicyCounter| sums[usize::from(counter)];
        let latency = Histogram {
            counts: std::array::from_fn(|bucket| sum(PolicyCounter::LatencyBucket(bucket))),
            sum: Duration::from_nanos(sum(PolicyCounter::LatencySumNs)),
        };
        let (first_attempts, retries) =
            (sum(PolicyCounter::FirstAttempts), sum(PolicyCounter::Retries));
        PolicySnapshot {
            breaker,
            answered: sum(PolicyCounter::Answered),
            stopped: Guard::ALL.map(|guard| sum(PolicyCounter::Stopped(guard))),
            first_attempts,
            retries,
            timeouts: sum(PolicyCounter::Timeouts),
            in_flight: compute_counter_delta(latency.counts.iter().sum(), first_attempts + retries),
            bulkhead_limit,
            bulkhead_active: bulkhead.active,
            bulkhead_queued: bulkhead.queued,
            bulkhead_waits: self.queue_wait_count.load(),
            bulkhead_waited: Duration::from_micros(self.queue_wait_sum_us.load()),
            latency,
        }
    }
}
