//! Warnings about settings that do not fit a load.
//!
//! `attempt_timeout` is the time limit of a call's first attempt.

use super::load::Load;
use super::trip_time::TripTime;
use crate::format::{format_duration, format_number};
use crate::resolved_policy::ResolvedPolicy;
use std::time::Duration;

/// A bulkhead is meant to reject calls when they hang, so it is too small only if a latency increase
/// below this factor fills it.
const BULKHEAD_HEADROOM: f64 = 10.0;

pub fn check_window(policy: &ResolvedPolicy, load: Load) -> Option<String> {
    let (size, concurrency) = (policy.get_count("window")?, load.compute_concurrency(load.latency));
    ((size as f64) < concurrency).then(|| {
        format!(
            "window={size}calls is smaller than the {} calls in flight, so a few fast errors can \
             fill it before any success is recorded. Use a time window.",
            format_number(concurrency)
        )
    })
}

pub fn check_bulkhead(
    policy: &ResolvedPolicy,
    load: Load,
    attempt_timeout: Option<Duration>,
) -> Option<String> {
    let limit = policy.get_count("bulkhead")? as f64;
    let healthy_concurrency = load.compute_concurrency(load.latency);
    if limit < healthy_concurrency {
        return Some(format!(
            "bulkhead={limit} is smaller than rate x latency ({}), so it rejects healthy traffic.",
            format_number(healthy_concurrency)
        ));
    }
    let hung_concurrency = load.compute_concurrency(attempt_timeout?);
    (limit < hung_concurrency.min(BULKHEAD_HEADROOM * healthy_concurrency)).then(|| {
        format!(
            "bulkhead={limit} is smaller than rate x timeout ({}), and is full at only {} times \
             the normal latency.",
            format_number(hung_concurrency),
            format_number(limit / healthy_concurrency)
        )
    })
}

pub fn check_timeout(load: Load, attempt_timeout: Option<Duration>) -> Option<String> {
    match attempt_timeout {
        None => Some("No timeout is set, so a call that hangs is never recorded.".to_owned()),
        Some(timeout) if timeout <= load.latency => {
            Some(format!("Healthy calls time out after {}.", format_duration(timeout)))
        }
        Some(_) => None,
    }
}

pub fn check_trip_times(on_errors: Option<TripTime>, on_hangs: Option<TripTime>) -> Option<String> {
    match (on_errors, on_hangs) {
        (Some(TripTime::BeforeOutage), _) => Some("The breaker opens on healthy calls.".to_owned()),
        (Some(TripTime::NotWithin(_)), _) | (_, Some(TripTime::NotWithin(_))) => {
            Some("At this rate, the breaker may never open during an outage.".to_owned())
        }
        _ => None,
    }
}
