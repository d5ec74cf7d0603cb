//! Setup and accessors shared by the policy tests.

use halfopen::{Builder, Call, ManualClock, Policy, PolicyError, Stopped, Verdict};
use halfopen_test_support::{
    expect_stopped, get_outcome_totals, parse_config, run_attempts, start_attempt,
};
use std::time::Duration;

/// Returns a seeded builder, from `name=value` pairs.
pub fn create_builder(settings: &str) -> Builder<Policy> {
    Policy::builder().config(parse_config(settings)).seed(7)
}

/// Builds a seeded policy on a manual clock, from `name=value` pairs.
pub fn create_policy(settings: &str) -> (Policy, ManualClock) {
    let clock = ManualClock::new();
    (create_builder(settings).clock(&clock).build().unwrap(), clock)
}

/// Begins an idempotent call and starts its first attempt.
#[track_caller]
pub fn start_call(policy: &Policy) -> Call<'_> {
    start_attempt(policy.request().idempotent(true))
}

/// Reports `verdict` for every attempt, skipping the backoff sleeps, until the call is stopped.
#[track_caller]
pub fn run_until_stopped(call: Call<'_>, verdict: Verdict) -> Stopped {
    expect_stopped(run_attempts(call, verdict))
}

/// Unwraps `PolicyError::Stopped` into the stop and the last attempt's error.
#[track_caller]
pub fn expect_stopped_error<T, E>(result: Result<T, PolicyError<E>>) -> (Stopped, Option<E>) {
    let Err(PolicyError::Stopped(stop, last_error)) = result else {
        panic!("expected PolicyError::Stopped")
    };
    (stop, last_error)
}

/// Returns `Verdict::BACK_OFF` with `retry_after` set.
pub fn create_back_off_verdict(retry_after: Duration) -> Verdict {
    let mut verdict = Verdict::BACK_OFF;
    verdict.retry_after = Some(retry_after);
    verdict
}

/// Returns the lifetime totals `[successes, failures, ignored]` of the policy's breaker.
pub fn get_breaker_totals(policy: &Policy) -> [u64; 3] {
    get_outcome_totals(policy.breaker())
}

/// Returns `[in_flight, bulkhead_active, bulkhead_queued]`.
pub fn get_bulkhead_counts(policy: &Policy) -> [u64; 3] {
    let snapshot = policy.snapshot();
    [snapshot.in_flight, snapshot.bulkhead_active, snapshot.bulkhead_queued]
}
