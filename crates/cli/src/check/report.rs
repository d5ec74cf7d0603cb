//! A policy's behaviour under a given load, as text and JSON.

use super::load::Load;
use super::trip_time::{TripTime, measure_trip_time};
use super::warnings::{check_bulkhead, check_timeout, check_trip_times, check_window};
use crate::describe::describe_trip_condition;
use crate::format::{format_duration, format_duration_approx, format_number};
use crate::resolved_policy::ResolvedPolicy;
use crate::simulation::Deployment;
use halfopen::{Priority, Step};
use serde_json::{Value, json};
use std::time::Duration;

pub struct LoadReport {
    load: Load,
    /// The time to trip if every call fails after `load.latency`. `None` without a trip rule.
    trip_on_errors: Option<TripTime>,
    /// The time to trip if every call hangs. `None` without a trip rule or without a timeout.
    trip_on_hangs: Option<TripTime>,
    /// The latency at which the bulkhead is full, if it is below the timeout.
    saturation_latency: Option<Duration>,
    warnings: Vec<String>,
}

impl LoadReport {
    pub fn new(policy: &ResolvedPolicy, load: Load) -> Self {
        let attempt_timeout = get_attempt_timeout(policy);
        let can_trip = describe_trip_condition(policy).is_some();
        let [trip_on_errors, trip_on_hangs] = [Some(load.latency), attempt_timeout]
            .map(|latency| Some(measure_trip_time(policy, load, latency.filter(|_| can_trip)?)));
        let saturation_latency = policy
            .get_count("bulkhead")
            .map(|limit| Duration::from_secs_f64(limit as f64 / load.rate))
            .filter(|&latency| attempt_timeout.is_none_or(|timeout| latency < timeout));
        let warnings = [
            check_window(policy, load),
            check_bulkhead(policy, load, attempt_timeout),
            check_timeout(load, attempt_timeout),
            check_trip_times(trip_on_errors, trip_on_hangs),
        ];
        let warnings = warnings.into_iter().flatten().collect();
        Self { load, trip_on_errors, trip_on_hangs, saturation_latency, warnings }
    }

    /// Returns a heading and a paragraph for each result.
    pub fn list_topics(&self) -> impl Iterator<Item = (&'static str, String)> {
        let trips = self.describe_trip_times().map(|paragraph| ("Trips", paragraph));
        let capacity = self.saturation_latency.map(|latency| {
            let latency = format_duration_approx(latency);
            ("Capacity", format!("The bulkhead is full at a latency of {latency}."))
        });
        let warnings = self.warnings.iter().map(|warning| ("Warning", warning.clone()));
        trips.into_iter().chain(capacity).chain(warnings)
    }

    pub fn add_json_fields(&self, policy_json: &mut Value) {
        let to_seconds = |trip_time| match trip_time {
            Some(TripTime::After(duration)) => Some(duration.as_secs_f64()),
            _ => None,
        };
        policy_json["seconds_to_trip"] = json!({
            "errors": to_seconds(self.trip_on_errors),
            "hangs": to_seconds(self.trip_on_hangs),
        });
        policy_json["bulkhead_full_at_seconds"] =
            json!(self.saturation_latency.as_ref().map(Duration::as_secs_f64));
        policy_json["warnings"] = json!(self.warnings);
    }

    fn describe_trip_times(&self) -> Option<String> {
        let mut results = vec![describe_trip_time(self.trip_on_errors?, "fail")];
        results.extend(self.trip_on_hangs.map(|trip_time| describe_trip_time(trip_time, "hang")));
        Some(format!(
            "At {} calls/s and {} latency: {}.",
            format_number(self.load.rate),
            format_duration(self.load.latency),
            results.join("; ")
        ))
    }
}

/// `failure_mode` is a verb: "fail" or "hang".
fn describe_trip_time(trip_time: TripTime, failure_mode: &str) -> String {
    let outage = format!("all calls start to {failure_mode}");
    match trip_time {
        TripTime::After(duration) => format!("{} after {outage}", format_duration_approx(duration)),
        TripTime::NotWithin(duration) => {
            format!("not within {} after {outage}", format_duration_approx(duration))
        }
        TripTime::BeforeOutage => format!("before any call starts to {failure_mode}"),
        TripTime::Unknown => {
            format!("unknown if calls {failure_mode}, because the window is too large to simulate")
        }
    }
}

/// Returns the timeout that the library assigns to the first attempt of a call.
fn get_attempt_timeout(policy: &ResolvedPolicy) -> Option<Duration> {
    let deployment = Deployment::with_one_pod(policy);
    match deployment.pods[0].request().priority(Priority::High).begin().step() {
        Step::Attempt(attempt) => attempt.timeout,
        step => unreachable!("an idle policy returned {step:?} for a high-priority call"),
    }
}
