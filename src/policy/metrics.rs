//! A policy's metrics.

use super::snapshot::{Histogram, PolicySnapshot};
use super::stopped::Guard;
use crate::clock::Time;
use crate::metrics::MetricKind::{self, Counter, Gauge};
use crate::metrics::{Metrics, Named, RowWriter};
use crate::sync::{Mutex, lock};
use std::time::Duration;

/// The retry ratio covers one to two of these intervals, or the time since the previous scrape.
const SAMPLE_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
struct AttemptSample {
    time: Time,
    first_attempts: u64,
    retries: u64,
}

/// The two latest samples of a policy's attempt counts, oldest first. Only scrapes lock it.
pub(crate) struct RetryRatioTracker(Mutex<[AttemptSample; 2]>);

impl RetryRatioTracker {
    pub fn new() -> Self {
        Self(Mutex::new([AttemptSample { time: Time::ZERO, first_attempts: 0, retries: 0 }; 2]))
    }

    /// The number of recent attempts per first attempt.
    pub fn update_ratio(&self, time: Time, snapshot: &PolicySnapshot) -> f64 {
        let &PolicySnapshot { first_attempts, retries, .. } = snapshot;
        let mut samples = lock(&self.0);
        if time.duration_since(samples[1].time) >= SAMPLE_INTERVAL {
            *samples = [samples[1], AttemptSample { time, first_attempts, retries }];
        }
        let first_attempts = first_attempts.saturating_sub(samples[0].first_attempts);
        1.0 + retries.saturating_sub(samples[0].retries) as f64 / first_attempts.max(1) as f64
    }
}

/// Each item is a policy's snapshot and its retry ratio.
#[rustfmt::skip]
pub(crate) fn add_policy_metrics(metrics: &mut Metrics, policies: &Named<(PolicySnapshot, f64)>) {
    metrics.add_family(Counter, "halfopen_policy_answered_total", "Calls that ended with a final result.",
        policies, |(policy, _), rows| rows.add_value(policy.answered as f64));
    metrics.add_family(Counter, "halfopen_policy_stopped_total", "Calls that ended without a final result, by stop reason.",
        policies, |(policy, _), rows| rows.add_by_label("guard", Guard::ALL.map(|guard| (guard, policy.stopped(guard)))));
    metrics.add_family(Counter, "halfopen_policy_attempts_total", "Attempts, by kind: first or retry.",
        policies, |(policy, _), rows| rows.add_by_label("kind", [("first", policy.first_attempts), ("retry", policy.retries)]));
    metrics.add_family(Gauge, "halfopen_policy_retry_ratio", "Attempts per first attempt, over about a minute.",
        policies, |(_, ratio), rows| rows.add_value(*ratio));
    metrics.add_family(Counter, "halfopen_policy_timeouts_total", "Attempts that timed out.",
        policies, |(policy, _), rows| rows.add_value(policy.timeouts as f64));
    metrics.add_family(Gauge, "halfopen_policy_in_flight", "Attempts running now.",
        policies, |(policy, _), rows| rows.add_value(policy.in_flight as f64));
    metrics.add_family(MetricKind::Histogram, "halfopen_policy_attempt_duration_seconds", "The duration of attempts.",
        policies, |(policy, _), rows| add_histogram_rows(&policy.latency, rows));
    metrics.add_family(Gauge, "halfopen_bulkhead_limit", "The number of bulkhead slots. Absent if the bulkhead is off.",
        policies, |(policy, _), rows| rows.add_value(policy.bulkhead_limit.map(|limit| limit as f64)));
    metrics.add_family(Gauge, "halfopen_bulkhead_active", "Slots in use now.",
        policies, |(policy, _), rows| rows.add_value(policy.bulkhead_active as f64));
    metrics.add_family(Gauge, "halfopen_bulkhead_queued", "Callers waiting for a slot now.",
        policies, |(policy, _), rows| rows.add_value(policy.bulkhead_queued as f64));
    metrics.add_family(Counter, "halfopen_bulkhead_waits_total", "Completed waits for a slot.",
        policies, |(policy, _), rows| rows.add_value(policy.bulkhead_waits as f64));
    metrics.add_family(Counter, "halfopen_bulkhead_wait_seconds_total", "The total duration of completed waits for a slot.",
        policies, |(policy, _), rows| rows.add_value(policy.bulkhead_waited.as_secs_f64()));
}

fn add_histogram_rows(histogram: &Histogram, rows: &mut RowWriter<'_>) {
    let mut cumulative_count = 0.0;
    for (bound, count) in histogram.buckets() {
        cumulative_count += count as f64;
        match bound {
            Some(bound) => {
                rows.add_row("_bucket", &[("le", &bound.as_secs_f64())], cumulative_count)
            }
            None => rows.add_row("_bucket", &[("le", &"+Inf")], cumulative_count),
        }
    }
    rows.add_row("_sum", &[], histogram.sum().as_secs_f64());
    rows.add_row("_count", &[], cumulative_count);
}
