//! The simulated traffic and outage, and one policy's run through them.

use crate::format::{format_count, format_duration, format_number};
use crate::resolved_policy::ResolvedPolicy;
use crate::simulation::{
    Counters, Dependency, Deployment, Nanos, SECOND, Service, Timeline, to_nanos,
};
use crate::value_parsers::{parse_call_rate, parse_duration, parse_percent};
use anyhow::{Result, ensure};
use clap::value_parser;
use std::ops::Range;
use std::time::Duration;

const MAX_CALLS: f64 = 1e9;

#[derive(clap::Args)]
pub struct Scenario {
    /// Calls per second, summed over all pods
    #[arg(long, default_value = "1000", value_parser = parse_call_rate)]
    rate: f64,
    /// The mean latency of a successful attempt
    #[arg(long, default_value = "20ms", value_name = "TIME", value_parser = parse_duration)]
    latency: Duration,
    /// The percentage of attempts that fail independently of the outage
    #[arg(long = "errors", default_value = "0%", value_name = "PERCENT", value_parser = parse_percent)]
    base_failure_rate: f64,
    /// The number of service instances
    #[arg(long = "pods", default_value = "4", value_name = "N")]
    #[arg(value_parser = value_parser!(u32).range(1..=10_000))]
    pod_count: u32,
    /// Threads per pod. A call that finds no idle thread is an error
    #[arg(long = "pool", default_value = "200", value_name = "N")]
    #[arg(value_parser = value_parser!(u32).range(1..=1_000_000))]
    threads_per_pod: u32,
    /// The maximum attempts per call for naive retries, which have no backoff
    #[arg(long = "attempts", default_value = "4", value_name = "N")]
    #[arg(value_parser = value_parser!(u32).range(1..=100))]
    pub naive_attempts: u32,
    /// The simulated duration [default: until 1m after the outage]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    duration: Option<Duration>,
    /// The seed of the random number generators
    #[arg(long, default_value = "1", value_name = "N")]
    seed: u64,
    #[command(flatten)]
    outage: Outage,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Outage")]
struct Outage {
    /// The start time of the outage
    #[arg(long = "outage-at", default_value = "30s", value_name = "TIME", value_parser = parse_duration)]
    start: Duration,
    /// The duration of the outage
    #[arg(long = "outage-for", default_value = "60s", value_name = "TIME", value_parser = parse_duration)]
    length: Duration,
    /// The percentage of attempts that fail during the outage
    #[arg(long = "failures", default_value = "80%", value_name = "PERCENT", value_parser = parse_percent)]
    failure_rate: f64,
    /// The latency of those attempts: short for errors, long for timeouts
    #[arg(long, default_value = "150ms", value_name = "TIME", value_parser = parse_duration)]
    failure_latency: Duration,
}

/// The measurements of one policy.
pub struct RunResult {
    pub policy_name: String,
    pub outage_totals: Counters,
    pub totals: Counters,
    pub peak_threads: usize,
    pub trip_count: u64,
    pub time_to_trip: Option<Duration>,
    /// `None` if a breaker is not closed at the end, or a call was affected in the last second.
    pub time_to_recover: Option<Duration>,
    pub timeline: Timeline,
}

impl Scenario {
    pub fn validate_args(&self) -> Result<()> {
        ensure!(!self.outage.length.is_zero(), "--outage-for must be greater than 0s");
        ensure!(
            self.get_outage_end() <= self.get_duration(),
            "the outage ends at {}, after --duration; lower --outage-at or --outage-for",
            format_duration(self.get_outage_end())
        );
        ensure!(
            self.rate * self.get_duration().as_secs_f64() <= MAX_CALLS,
            "the simulation exceeds {} calls; lower --rate or --duration",
            format_number(MAX_CALLS)
        );
        Ok(())
    }

    pub fn get_outage_range(&self) -> Range<Nanos> {
        to_nanos(self.outage.start)..to_nanos(self.get_outage_end())
    }

    fn get_outage_end(&self) -> Duration {
        self.outage.start + self.outage.length
    }

    fn get_duration(&self) -> Duration {
        self.duration.unwrap_or(self.get_outage_end() + Duration::from_mins(1))
    }

    pub fn run_policy(&self, policy: &ResolvedPolicy) -> RunResult {
        let outage = self.get_outage_range();
        let dependency = Dependency {
            mean_latency: to_nanos(self.latency),
            base_failure_rate: self.base_failure_rate,
            outage_failure_rate: 0.0,
            outage_latency: to_nanos(self.outage.failure_latency),
        };
        let deployment = Deployment::new(policy, self.pod_count, self.seed);
        let mut service = Service::new(&deployment, dependency, self.threads_per_pod, self.seed);
        service.set_call_rate(self.rate);
        service.run_until(outage.start);

        let totals_before_outage = service.driver.get_totals();
        // A trip before the outage does not count towards `time_to_trip`.
        deployment.take_first_trip_time();
        service.set_outage_failure_rate(self.outage.failure_rate);
        service.run_until(outage.end);
        let outage_totals = service.driver.get_totals().compute_delta(&totals_before_outage);

        service.set_outage_failure_rate(0.0);
        service.run_until(to_nanos(self.get_duration()));
        let driver = &service.driver;
        let trip_log = deployment.lock_trip_log().clone();
        let recovery_time = driver.workload.last_impact_time.max(outage.end);
        let has_recovered =
            trip_log.open_breaker_count == 0 && recovery_time + SECOND <= driver.get_time();
        let first_trip_time = deployment.take_first_trip_time();
        RunResult {
            policy_name: policy.name.clone(),
            outage_totals,
            totals: driver.get_totals(),
            peak_threads: driver.peak_active_calls,
            trip_count: trip_log.trip_count,
            time_to_trip: first_trip_time.map(|time| Duration::from_nanos(time - outage.start)),
            time_to_recover: has_recovered
                .then(|| Duration::from_nanos(recovery_time - outage.end)),
            timeline: driver.get_smoothed_timeline(),
        }
    }

    pub fn format_summary(&self) -> String {
        format!(
            "{} calls/s at {} mean latency for {}, on {} with {} each. From {} to {}, {}% of \
             attempts fail after {}. Naive retries make up to {}.",
            format_number(self.rate),
            format_duration(self.latency),
            format_duration(self.get_duration()),
            format_count(self.pod_count, "pod"),
            format_count(self.threads_per_pod, "thread"),
            format_duration(self.outage.start),
            format_duration(self.get_outage_end()),
            format_number(self.outage.failure_rate * 100.0),
            format_duration(self.outage.failure_latency),
            format_count(self.naive_attempts, "attempt"),
        )
    }
}
