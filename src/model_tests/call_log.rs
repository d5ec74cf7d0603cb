//! The model's window and trip rules (B3-B5), recomputed from a full call log on every query.

use super::settings::{TestSettings, WindowSettings};
use crate::{Cause, WindowCounts};
use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub struct LoggedCall {
    pub time: Duration,
    pub failed: bool,
    pub slow: bool,
}

/// Every call, admission and ignored result since the breaker last closed.
#[derive(Debug, Default)]
pub struct CallLog {
    pub calls: Vec<LoggedCall>,
    pub admitted: Vec<Duration>,
    pub ignored: Vec<Duration>,
}

impl CallLog {
    pub fn compute_window(&self, settings: &TestSettings, now: Duration) -> WindowCounts {
        let (calls, permits) = match settings.window {
            WindowSettings::Calls(size) => (self.get_last_calls(size).unwrap_or(&self.calls), 0),
            WindowSettings::Time { duration, buckets } => {
                let get_bucket_index =
                    |time: Duration| time.as_millis() * u128::from(buckets) / duration.as_millis();
                let is_expired = |time: &Duration| {
                    get_bucket_index(*time) + u128::from(buckets) <= get_bucket_index(now)
                };
                let count_unexpired =
                    |times: &[Duration]| times.len() - times.partition_point(is_expired);
                (
                    &self.calls[self.calls.partition_point(|call| is_expired(&call.time))..],
                    count_unexpired(&self.admitted).saturating_sub(count_unexpired(&self.ignored)),
                )
            }
        };
        let has_rate_rule = settings.failure_rate.is_some() || settings.slow.is_some();
        let traffic = calls.len().max(if has_rate_rule { permits } else { 0 }) as u64;
        let (failures, slow) =
            (count_failures(calls), calls.iter().filter(|call| call.slow).count());
        let (calls, slow) = (calls.len() as u64, slow as u64);
        let compute_rate =
            |count| (calls >= settings.min_calls).then_some(count as f64 / traffic as f64);
        let slow_rate = settings.slow.and(compute_rate(slow));
        WindowCounts {
            calls,
            failures,
            slow,
            traffic,
            failure_rate: compute_rate(failures),
            slow_rate,
        }
    }

    /// Returns every rule that `newest` trips. The event may have any of them as its cause.
    pub fn find_tripped_rules(&self, settings: &TestSettings, newest: LoggedCall) -> Vec<Cause> {
        let WindowCounts { calls, failures, slow, traffic, .. } =
            self.compute_window(settings, newest.time);
        let is_tripped =
            |rate, count| calls >= settings.min_calls && is_rate_reached(rate, count, traffic);
        let is_quiet =
            matches!(settings.window, WindowSettings::Time { .. }) && traffic < settings.min_calls;
        let rules = [
            (settings.failure_rate.filter(|&rate| is_tripped(rate, failures)))
                .map(|_| Cause::FailureRate { failures, calls: traffic }),
            (settings.slow.filter(|&(rate, _)| is_tripped(rate, slow)))
                .map(|_| Cause::SlowRate { slow, calls: traffic }),
            (settings.failure_count.filter(|&limit| failures >= limit))
                .map(|_| Cause::FailureCount { failures }),
            self.evaluate_consecutive_rule(settings),
            self.evaluate_quiet_rule(settings).filter(|_| newest.failed && is_quiet),
        ];
        rules.into_iter().flatten().collect()
    }

    fn evaluate_consecutive_rule(&self, settings: &TestSettings) -> Option<Cause> {
        let threshold = settings.consecutive_failures?;
        let last_calls = self.get_last_calls(threshold)?;
        let elapsed = last_calls[last_calls.len() - 1].time - last_calls[0].time;
        (count_failures(last_calls) == threshold
            && settings.consecutive_within.is_none_or(|within| elapsed <= within))
        .then_some(Cause::ConsecutiveFailures { failures: threshold })
    }

    fn evaluate_quiet_rule(&self, settings: &TestSettings) -> Option<Cause> {
        let (rate, calls) = settings.failure_rate.zip(settings.quiet_calls)?;
        // This cause reports a lower bound: the minimum failure count that reaches the rate.
        let failures = (0..=count_failures(self.get_last_calls(calls)?))
            .find(|&count| is_rate_reached(rate, count, calls))?;
        Some(Cause::QuietFailureRate { failures, calls })
    }

    fn get_last_calls(&self, calls: u64) -> Option<&[LoggedCall]> {
        self.calls.len().checked_sub(calls as usize).map(|first| &self.calls[first..])
    }
}

fn count_failures(calls: &[LoggedCall]) -> u64 {
    calls.iter().filter(|call| call.failed).count() as u64
}

fn is_rate_reached(rate: u64, count: u64, total: u64) -> bool {
    count * 10_000 >= rate * total
}
