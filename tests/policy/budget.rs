//! The retry budget.

use crate::fixture::{create_policy, run_until_stopped, start_call};
use halfopen::{Guard, Policy, Step, Verdict};
use halfopen_test_support::{MILLISECOND, NANOSECOND, SECOND};
use std::time::Duration;

const RETRY_ONLY: &str = "only=retry attempts=1000";

fn record_successes(policy: &Policy, call_count: u32) {
    (0..call_count)
        .for_each(|_| assert_eq!(start_call(policy).report(Verdict::SUCCESS), Step::Done));
}

/// Fails one call until the budget is exhausted, and returns its retry count.
fn drain_budget(policy: &Policy) -> u32 {
    let stop = run_until_stopped(start_call(policy), Verdict::FAILURE);
    assert_eq!((stop.guard, stop.never_sent, stop.retried), (Guard::Budget, false, true));
    stop.attempts - 1
}

#[test]
fn retry_count_is_exactly_the_budget_percentage_of_calls() {
    for (budget_setting, call_count, expected_retries) in [
        ("", 9, 0),
        ("", 10, 1),
        ("", 999, 99),
        ("", 1000, 100),
        ("retry_budget=100%", 7, 7),
        ("retry_budget=30%", 101, 30),
        ("retry_budget=0.01%", 10_000, 1),
    ] {
        let (policy, _) = create_policy(&format!("{RETRY_ONLY} retry_floor=0 {budget_setting}"));
        record_successes(&policy, call_count - 1);
        assert_eq!(
            drain_budget(&policy),
            expected_retries,
            "{call_count} calls with {budget_setting:?}"
        );
    }
}

#[test]
fn retries_and_rejected_calls_add_no_credit() {
    let (policy, _) = create_policy(&format!("{RETRY_ONLY} retry_floor=0"));
    record_successes(&policy, 999);
    assert_eq!(drain_budget(&policy), 100);
    policy.breaker().force_open();
    (0..100).for_each(|_| _ = policy.request().begin().step());
    policy.breaker().reset();
    assert_eq!(drain_budget(&policy), 0);
}

#[test]
fn credit_expires_after_five_to_ten_seconds() {
    for (earned_at, spent_at, expected_retries) in [
        (Duration::ZERO, 10 * SECOND - NANOSECOND, 10),
        (Duration::ZERO, 10 * SECOND, 0),
        (5 * SECOND - NANOSECOND, 10 * SECOND - NANOSECOND, 10),
        (5 * SECOND - NANOSECOND, 10 * SECOND, 0),
        (5 * SECOND, 15 * SECOND - NANOSECOND, 10),
        (5 * SECOND, 1_000_000_000 * SECOND, 0),
    ] {
        let (policy, clock) = create_policy(&format!("{RETRY_ONLY} retry_floor=0"));
        clock.advance(earned_at);
        record_successes(&policy, 100);
        clock.advance(spent_at - earned_at);
        assert_eq!(drain_budget(&policy), expected_retries, "from {earned_at:?} to {spent_at:?}");
    }
}

#[test]
fn credit_expires_during_a_long_attempt() {
    let (policy, clock) = create_policy(&format!("{RETRY_ONLY} retry_floor=0"));
    record_successes(&policy, 100);
    let call = start_call(&policy);
    clock.advance(10 * SECOND);
    assert_eq!(run_until_stopped(call, Verdict::FAILURE).attempts, 1);
}

#[test]
fn credit_accumulates_for_at_most_ten_seconds() {
    let (policy, clock) = create_policy(&format!("{RETRY_ONLY} retry_floor=0"));
    for _ in 0..3599 {
        clock.advance(SECOND);
        record_successes(&policy, 10);
    }
    assert_eq!(drain_budget(&policy), 10);
}

#[test]
fn floor_refills_linearly_up_to_retry_floor() {
    let (policy, clock) = create_policy(RETRY_ONLY);
    assert_eq!(drain_budget(&policy), 10);
    for (elapsed, expected_retries) in
        [(SECOND - NANOSECOND, 0), (NANOSECOND, 1), (3 * SECOND, 3), (3600 * SECOND, 10)]
    {
        clock.advance(elapsed);
        assert_eq!(drain_budget(&policy), expected_retries, "after {elapsed:?}");
    }
}

#[test]
fn floor_adds_to_the_percentage() {
    let (policy, _) = create_policy(&format!("{RETRY_ONLY} retry_floor=3"));
    record_successes(&policy, 49);
    assert_eq!(drain_budget(&policy), 5 + 3);
}

#[test]
fn retry_stopped_by_another_guard_consumes_no_credit() {
    let (policy, _) = create_policy(&format!("{RETRY_ONLY} retry_floor=1 retry_jitter=none"));
    let short_deadline_call = policy.request().idempotent(true).within(MILLISECOND).begin();
    assert_eq!(run_until_stopped(short_deadline_call, Verdict::FAILURE).guard, Guard::Deadline);
    let rejected = start_call(&policy);
    policy.breaker().force_open();
    assert_eq!(run_until_stopped(rejected, Verdict::FAILURE).guard, Guard::Breaker);
    policy.breaker().reset();
    assert_eq!(drain_budget(&policy), 1);
}

/// Returns the mean attempts per call, over 30 s at 1,000 calls per second.
fn measure_amplification(settings: &str, failure_rate: f64) -> f64 {
    let (policy, clock) = create_policy(&format!("only=retry attempts=4 {settings}"));
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..30_000 {
        clock.advance(MILLISECOND);
        let mut call = start_call(&policy);
        while let Step::Attempt(_) = call.step() {
            let failed = rng.f64() < failure_rate;
            _ = call.report(if failed { Verdict::FAILURE } else { Verdict::SUCCESS });
        }
    }
    1.0 + policy.snapshot().retries as f64 / 30_000.0
}

#[test]
fn budget_limits_load_amplification_in_an_outage() {
    let (unlimited, budgeted) =
        (measure_amplification("retry_budget=off", 0.8), measure_amplification("", 0.8));
    println!("{unlimited:.3}x without the budget, {budgeted:.3}x with it");
    assert!((unlimited - (1.0 + 0.8 + 0.64 + 0.512)).abs() < 0.03, "{unlimited}");
    assert!((1.09..=1.102).contains(&budgeted), "{budgeted}");
}

#[test]
fn rare_failures_are_all_retried() {
    assert_eq!(measure_amplification("", 0.03), measure_amplification("retry_budget=off", 0.03));
}
