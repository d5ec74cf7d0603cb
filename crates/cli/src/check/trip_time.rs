//! Measures a policy's time to trip by simulating a total outage.

use super::load::Load;
use crate::resolved_policy::ResolvedPolicy;
use crate::simulation::{Counters, Deployment, Driver, Nanos, SECOND, Workload, to_nanos};
use halfopen::Verdict;
use std::time::Duration;

/// Limits one simulation to about a second of CPU time.
const MAX_CALLS: f64 = 10e6;
/// Keeps the simulated time within the range of a manual clock.
const MAX_SECONDS: f64 = 1e9;

/// Durations are measured from the start of the outage.
#[derive(Clone, Copy)]
pub enum TripTime {
    After(Duration),
    NotWithin(Duration),
    BeforeOutage,
    /// Filling the window would exceed the simulation's limits.
    Unknown,
}

/// A dependency that returns the same result for every attempt.
struct ConstantWorkload {
    latency: Nanos,
    verdict: Verdict,
}

impl Workload for ConstantWorkload {
    type CallData = ();

    fn simulate_attempt(&mut self, (): &mut (), _: &mut Counters) -> (Nanos, Verdict) {
        (self.latency, self.verdict)
    }
}

/// Sends evenly spaced calls that succeed until the window is full, then calls that fail after
/// `failure_latency`.
pub fn measure_trip_time(
    policy: &ResolvedPolicy,
    load: Load,
    failure_latency: Duration,
) -> TripTime {
    let count_settings = ["window", "quiet_calls", "consecutive_failures"];
    let window_calls =
        count_settings.iter().filter_map(|setting| policy.get_count(setting)).max().unwrap_or(0)
            + 1;
    let window_seconds = policy.get_duration("window").unwrap_or_default().as_secs_f64();
    let window_seconds = window_seconds.max(window_calls as f64 / load.rate);
    let warmup_calls = ((window_seconds + load.latency.as_secs_f64()) * load.rate).ceil();
    // A full bulkhead admits the failing calls in batches, which delays the trip.
    let bulkhead = policy.get_count("bulkhead").unwrap_or(u64::MAX);
    let batch_count = window_calls.div_ceil(bulkhead) as f64 + 2.0;
    let outage_seconds =
        (2.0 * window_seconds + batch_count * failure_latency.as_secs_f64()).ceil();
    if warmup_calls > MAX_CALLS / 2.0 || window_seconds + outage_seconds > MAX_SECONDS {
        return TripTime::Unknown;
    }
    let call_count = (warmup_calls + outage_seconds * load.rate).min(MAX_CALLS) as u32;
    let compute_start_time = |call_index: f64| (call_index * SECOND as f64 / load.rate) as Nanos;
    let outage_start = compute_start_time(warmup_calls);

    let deployment = Deployment::with_one_pod(policy);
    let healthy = ConstantWorkload { latency: to_nanos(load.latency), verdict: Verdict::SUCCESS };
    let mut driver = Driver::new(&deployment, healthy);
    for call_index in (0..call_count).map(f64::from) {
        driver.run_until(compute_start_time(call_index));
        if let Some(trip_time) = deployment.take_first_trip_time() {
            let elapsed = trip_time.checked_sub(outage_start).map(Duration::from_nanos);
            return elapsed.map_or(TripTime::BeforeOutage, TripTime::After);
        }
        if call_index == warmup_calls {
            driver.workload =
                ConstantWorkload { latency: to_nanos(failure_latency), verdict: Verdict::FAILURE };
        }
        driver.start_call(deployment.pods[0].request(), ());
    }
    TripTime::NotWithin(Duration::from_nanos(driver.get_time().saturating_sub(outage_start)))
}
