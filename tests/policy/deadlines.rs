//! The timeout on an attempt, and the deadline on a call.

use crate::fixture::{
    create_back_off_verdict, create_policy, get_breaker_totals, get_bulkhead_counts, start_call,
};
use halfopen::{Guard, Step, Verdict};
use halfopen_test_support::{
    MILLISECOND, NANOSECOND, SECOND, expect_attempt, expect_sleep, expect_stopped,
};
use std::time::Duration;

#[test]
fn attempt_timeout_is_the_minimum_of_timeout_deadline_and_within() {
    for (settings, within, timeout) in [
        ("", None, Some(10)),
        ("timeout=off", None, None),
        ("timeout=off", Some(99), Some(99)),
        ("timeout=off deadline=99s", None, Some(99)),
        ("timeout=1s deadline=2s", Some(3), Some(1)),
        ("timeout=3s deadline=1s", Some(2), Some(1)),
        ("timeout=2s deadline=3s", Some(1), Some(1)),
    ] {
        let (policy, _) = create_policy(settings);
        let step = policy.request().within(within.map(Duration::from_secs)).begin().step();
        assert_eq!(
            expect_attempt(step).timeout,
            timeout.map(Duration::from_secs),
            "{settings} {within:?}"
        );
    }
}

#[test]
fn maximum_deadline_does_not_overflow() {
    let (policy, clock) = create_policy("");
    clock.advance(SECOND);
    let mut call = policy.request().idempotent(true).within(Duration::MAX).begin();
    assert_eq!(expect_attempt(call.step()).timeout, Some(10 * SECOND));
    expect_sleep(call.report(Verdict::TIMEOUT));
}

#[test]
fn expired_deadline_stops_the_call_before_admission() {
    let (policy, _) = create_policy("");
    let stop = expect_stopped(policy.request().within(Duration::ZERO).begin().step());
    assert_eq!((stop.guard, stop.never_sent), (Guard::Deadline, true));
    assert_eq!(
        (stop.attempts, get_breaker_totals(&policy), get_bulkhead_counts(&policy)),
        (0, [0; 3], [0; 3])
    );
}

#[test]
fn attempts_and_sleeps_count_against_the_deadline() {
    let (policy, clock) = create_policy("timeout=800ms deadline=1s retry_jitter=none");
    let mut call = start_call(&policy);
    clock.advance(200 * MILLISECOND);
    clock.advance(expect_sleep(call.report(Verdict::FAILURE)));
    assert_eq!(expect_attempt(call.step()).timeout, Some(700 * MILLISECOND));
    clock.advance(700 * MILLISECOND);
    let stop = expect_stopped(call.report(Verdict::TIMEOUT));
    assert_eq!((stop.guard, stop.timed_out, stop.attempts), (Guard::Deadline, true, 2));
    assert_eq!(get_breaker_totals(&policy), [0, 2, 0]);
}

#[test]
fn retry_requires_time_for_the_sleep_plus_the_last_attempt_duration() {
    for (elapsed, is_retried) in
        [(450 * MILLISECOND - NANOSECOND, true), (450 * MILLISECOND, false)]
    {
        let (policy, clock) = create_policy("deadline=1s retry_jitter=none");
        let mut call = start_call(&policy);
        clock.advance(elapsed);
        match call.report(Verdict::FAILURE) {
            step if is_retried => assert_eq!(expect_sleep(step), 100 * MILLISECOND),
            step => assert_eq!(expect_stopped(step).guard, Guard::Deadline),
        }
    }
}

#[test]
fn retry_after_beyond_the_deadline_stops_the_call() {
    let (policy, _) = create_policy("deadline=1s");
    let stop = expect_stopped(start_call(&policy).report(create_back_off_verdict(SECOND)));
    assert_eq!((stop.guard, stop.retry_after), (Guard::Deadline, Some(SECOND)));
}

#[test]
fn sleep_that_overran_the_deadline_starts_no_attempt() {
    let (policy, clock) = create_policy("deadline=1s");
    let mut call = start_call(&policy);
    expect_sleep(call.report(create_back_off_verdict(500 * MILLISECOND)));
    clock.advance(SECOND);
    let stop = expect_stopped(call.step());
    assert_eq!((stop.guard, stop.attempts, stop.retry_after), (Guard::Deadline, 1, None));
}

#[test]
fn guard_is_deadline_only_if_the_deadline_caused_the_timeout() {
    for (within, elapsed, guard) in [
        (60, 10 * SECOND, Guard::Timeout),
        (5, 5 * SECOND, Guard::Deadline),
        (5, 5 * SECOND - MILLISECOND, Guard::Deadline),
        (5, MILLISECOND, Guard::Timeout),
    ] {
        let (policy, clock) = create_policy("");
        let mut call = policy.request().within(within * SECOND).begin();
        expect_attempt(call.step());
        clock.advance(elapsed);
        assert_eq!(
            expect_stopped(call.report(Verdict::TIMEOUT)).guard,
            guard,
            "{elapsed:?} of {within}s"
        );
    }
}

#[test]
fn success_after_the_timeout_is_returned_but_records_a_failure() {
    for (elapsed, late_count) in [(SECOND - NANOSECOND, 0), (SECOND, 1)] {
        let (policy, clock) = create_policy("timeout=1s");
        let mut call = start_call(&policy);
        clock.advance(elapsed);
        assert_eq!(call.report(Verdict::SUCCESS), Step::Done);
        assert_eq!(
            (get_breaker_totals(&policy), policy.snapshot().timeouts),
            ([1 - late_count, late_count, 0], late_count)
        );
    }
}

#[test]
fn error_after_the_timeout_is_a_timeout_and_preserves_never_sent() {
    let (policy, clock) = create_policy("timeout=1s attempts=1");
    let mut call = start_call(&policy);
    clock.advance(SECOND);
    let stop = expect_stopped(call.report(Verdict::UNREACHABLE));
    assert_eq!((stop.guard, stop.never_sent), (Guard::Timeout, true));
}

#[test]
fn queue_wait_counts_against_the_deadline() {
    for waited in [100 * MILLISECOND, 300 * MILLISECOND] {
        let (policy, clock) = create_policy("bulkhead=1 bulkhead_queue=1");
        let mut first = start_call(&policy);
        let mut call = policy.request().within(300 * MILLISECOND).begin();
        assert_eq!(call.step(), Step::Queue(300 * MILLISECOND));
        clock.advance(waited);
        _ = first.report(Verdict::SUCCESS);
        match call.step() {
            step if waited < 300 * MILLISECOND => {
                assert_eq!(expect_attempt(step).timeout, Some(200 * MILLISECOND))
            }
            step => assert_eq!(
                (expect_stopped(step).guard, get_bulkhead_counts(&policy)),
                (Guard::Deadline, [0; 3])
            ),
        }
    }
}
