//! Interactions between the breaker, timeout, retry and bulkhead, and each in isolation.

use crate::fixture::{
    create_builder, create_policy, get_breaker_totals, get_bulkhead_counts, run_until_stopped,
    start_call,
};
use halfopen::{Defence, Guard, ManualClock, Policy, Priority, State, Step, Verdict};
use halfopen_test_support::{
    MILLISECOND, NANOSECOND, SECOND, expect_attempt, expect_sleep, expect_stopped,
};
use std::time::Duration;

#[test]
fn rejection_records_no_failure_and_uses_no_probe_slot() {
    let (policy, clock) = create_policy("bulkhead=1 bulkhead_queue=1 consecutive_failures=1");
    let mut slot_holder = start_call(&policy);
    policy.breaker().trip(SECOND);
    clock.advance(SECOND);
    let mut waiter = policy.request().begin();
    assert_eq!(waiter.step(), Step::Queue(SECOND));
    let rejections = [
        policy.request().begin().step(),
        policy.request().priority(Priority::Low).begin().step(),
        policy.request().within(Duration::ZERO).begin().step(),
        waiter.step(),
    ];
    let guards = [Guard::Bulkhead, Guard::Shedding, Guard::Deadline, Guard::Bulkhead];
    assert_eq!(
        (rejections.map(|step| expect_stopped(step).guard), get_breaker_totals(&policy)),
        (guards, [0; 3])
    );
    _ = slot_holder.cancel();
    assert_eq!(start_call(&policy).report(Verdict::SUCCESS), Step::Done);
    assert_eq!(policy.breaker().state(), State::Closed);
}

#[test]
fn back_off_verdict_never_trips_and_frees_the_probe_slot() {
    let (policy, clock) = create_policy("consecutive_failures=1");
    assert_eq!(run_until_stopped(start_call(&policy), Verdict::BACK_OFF).attempts, 3);
    policy.breaker().trip(SECOND);
    clock.advance(SECOND);
    assert_eq!(run_until_stopped(start_call(&policy), Verdict::BACK_OFF).attempts, 3);
    assert_eq!(
        (get_breaker_totals(&policy), policy.breaker().state()),
        ([0, 0, 6], State::HalfOpen)
    );
}

#[test]
fn failed_probe_is_not_retried() {
    let (policy, clock) = create_policy("");
    policy.breaker().trip(SECOND);
    clock.advance(SECOND);
    let stop = run_until_stopped(start_call(&policy), Verdict::FAILURE);
    assert_eq!((stop.guard, stop.attempts), (Guard::Breaker, 1));
}

#[test]
fn default_probe_timeout_is_slightly_above_the_attempt_timeout() {
    for (settings, millis) in [
        ("", 11_000),
        ("timeout=2s", 2200),
        ("timeout=100ms", 150),
        ("timeout=30d", 30 * 24 * 3_600_000),
        ("timeout=off", 30_000),
        ("timeout=2s probe_timeout=1s", 1000),
    ] {
        let (policy, clock) = create_policy(settings);
        policy.breaker().trip(SECOND);
        clock.advance(SECOND);
        let _hung_probe = start_call(&policy);
        clock.advance(Duration::from_millis(millis - 1));
        assert_eq!(
            expect_stopped(policy.request().begin().step()).guard,
            Guard::Breaker,
            "{settings}"
        );
        clock.advance(MILLISECOND);
        start_call(&policy);
    }
}

#[test]
fn dropped_attempt_records_a_failure_after_hung_after_or_its_timeout() {
    for (settings, elapsed_ms, expected) in [
        ("", 99, [0, 0, 1]),
        ("", 100, [0, 1, 0]),
        ("hung_after=1s", 100, [0, 0, 1]),
        ("timeout=20ms", 20, [0, 1, 0]),
    ] {
        let (policy, clock) = create_policy(settings);
        let call = start_call(&policy);
        clock.advance(elapsed_ms * MILLISECOND);
        drop(call);
        assert_eq!(
            (get_breaker_totals(&policy), get_bulkhead_counts(&policy)),
            (expected, [0; 3]),
            "{settings} {elapsed_ms}"
        );
    }
}

#[test]
fn dry_run_counts_breaker_rejections_without_enforcing_them() {
    let (policy, _) = create_policy("enforce=false consecutive_failures=1 bulkhead=1");
    assert_eq!(run_until_stopped(start_call(&policy), Verdict::FAILURE).attempts, 3);
    let breaker = policy.breaker().snapshot();
    assert_eq!((breaker.state, breaker.totals.rejected.open), (State::Open, 2));

    let mut call = start_call(&policy);
    assert_eq!(expect_stopped(policy.request().begin().step()).guard, Guard::Bulkhead);
    policy.breaker().force_open();
    assert_eq!(expect_stopped(call.report(Verdict::FAILURE)).guard, Guard::Breaker);
}

#[test]
fn inbound_call_is_subject_only_to_the_bulkhead() {
    let (policy, clock) = create_policy("bulkhead=1 deadline=1s");
    policy.breaker().force_open();
    let mut call = policy.request().inbound().begin();
    assert_eq!(expect_attempt(call.step()).timeout, None);
    assert_eq!(expect_stopped(policy.request().inbound().begin().step()).guard, Guard::Bulkhead);
    clock.advance(60 * SECOND);
    assert_eq!(call.report(Verdict::SUCCESS), Step::Done);
    assert_eq!((get_breaker_totals(&policy), policy.snapshot().timeouts), ([0; 3], 0));
}

const DEFENCES: [Defence; 4] =
    [Defence::Breaker, Defence::Timeout, Defence::Retry, Defence::Bulkhead];

/// Returns whether each of `DEFENCES` has an observable effect.
fn detect_active_defences(policy: &Policy) -> [bool; 4] {
    let timeout = expect_attempt(policy.request().begin().step()).timeout.is_some();
    let retry = run_until_stopped(start_call(policy), Verdict::FAILURE).attempts > 1;
    let mut calls = Vec::from_iter((0..1025).map(|_| policy.request().begin()));
    let bulkhead = calls.iter_mut().any(|call| matches!(call.step(), Step::Stopped(_)));
    calls.iter_mut().for_each(|call| _ = call.report(Verdict::FAILURE));
    [policy.breaker().state() == State::Open, timeout, retry, bulkhead]
}

#[test]
fn only_enables_exactly_the_listed_defences() {
    for bitmask in 1..16 {
        let expected = [1, 2, 4, 8].map(|bit| bitmask & bit != 0);
        let chosen =
            Vec::from_iter((0..4).filter(|&index| expected[index]).map(|index| DEFENCES[index]));
        let policy = create_builder("").only(&chosen).clock(&ManualClock::new()).build().unwrap();
        assert_eq!(detect_active_defences(&policy), expected, "{chosen:?}");
    }
}

#[test]
fn explicit_setting_enables_or_disables_its_defence() {
    for (settings, expected) in [
        ("", [true; 4]),
        ("only=timeout only=off", [true; 4]),
        ("only=Retry,BULKHEAD", [false, false, true, true]),
        ("only=timeout consecutive_failures=9 attempts=2 bulkhead=9", [true; 4]),
        ("only=breaker timeout=1s", [true, true, false, false]),
        ("failure_rate=off timeout=off attempts=1 bulkhead=off", [false; 4]),
    ] {
        assert_eq!(detect_active_defences(&create_policy(settings).0), expected, "{settings}");
    }
}

#[test]
fn latency_histogram_records_every_attempt() {
    let (policy, clock) = create_policy("timeout=off");
    let mut call = start_call(&policy);
    for latency in [MILLISECOND, MILLISECOND + NANOSECOND] {
        clock.advance(latency);
        clock.advance(expect_sleep(call.report(Verdict::FAILURE)));
        expect_attempt(call.step());
    }
    clock.advance(61 * SECOND);
    drop(call);
    let latency = policy.snapshot().latency;
    let nonempty_buckets = Vec::from_iter(latency.buckets().filter(|(_, count)| *count > 0));
    assert_eq!(
        nonempty_buckets,
        [(Some(MILLISECOND), 1), (Some(MILLISECOND * 5 / 2), 1), (None, 1)]
    );
    assert_eq!(latency.sum(), 61 * SECOND + 2 * MILLISECOND + NANOSECOND);
}
