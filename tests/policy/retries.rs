//! Which calls are retried, and the fields of `Stopped`.

use crate::fixture::{
    create_back_off_verdict, create_policy, get_breaker_totals, get_bulkhead_counts,
    run_until_stopped, start_call,
};
use halfopen::{Guard, Priority, Step, Stopped, Verdict};
use halfopen_test_support::{
    MILLISECOND, NANOSECOND, SECOND, expect_attempt, expect_sleep, expect_stopped,
};
use std::time::Duration;

const RETRYABLE_VERDICTS: [Verdict; 4] =
    [Verdict::FAILURE, Verdict::TIMEOUT, Verdict::UNREACHABLE, Verdict::BACK_OFF];

#[test]
fn only_idempotent_outbound_calls_are_retried() {
    for verdict in RETRYABLE_VERDICTS {
        let (policy, _) = create_policy("");
        let run_request = |request: halfopen::Request| run_until_stopped(request.begin(), verdict);
        assert_eq!(run_request(policy.request()).attempts, 1);
        assert_eq!(run_request(policy.request().idempotent(true).inbound()).attempts, 1);
        assert_eq!(run_request(policy.request().idempotent(true)).attempts, 3);
    }
}

#[test]
fn answer_verdict_completes_the_call() {
    for (verdict, expected) in [(Verdict::SUCCESS, [1, 1, 0]), (Verdict::IGNORED, [0, 1, 1])] {
        let (policy, _) = create_policy("");
        let mut call = start_call(&policy);
        expect_sleep(call.report(Verdict::FAILURE));
        assert!(matches!(call.step(), Step::Attempt(attempt) if attempt.number == 2));
        assert_eq!((call.report(verdict), get_breaker_totals(&policy)), (Step::Done, expected));
    }
}

#[test]
fn conflict_is_retried_only_if_an_earlier_attempt_was_sent() {
    let (policy, _) = create_policy("");
    let start_retry_after = |first| {
        let mut call = start_call(&policy);
        expect_sleep(call.report(first));
        expect_attempt(call.step());
        call
    };
    assert_eq!(start_call(&policy).report(Verdict::CONFLICT), Step::Done);
    assert_eq!(start_retry_after(Verdict::UNREACHABLE).report(Verdict::CONFLICT), Step::Done);
    let stop = run_until_stopped(start_retry_after(Verdict::TIMEOUT), Verdict::CONFLICT);
    assert_eq!((stop.guard, stop.attempts, stop.never_sent), (Guard::Dependency, 3, false));
    assert_eq!(get_breaker_totals(&policy), [4, 2, 0]);
}

#[test]
fn verdict_can_disable_retries() {
    let (policy, _) = create_policy("");
    let non_retryable = run_until_stopped(start_call(&policy), Verdict::FAILURE.without_retry());
    assert_eq!((non_retryable.attempts, non_retryable.retried), (1, false));
    let retried_verdict =
        Verdict::http(500, |name| (name == halfopen::RETRIED_HEADER).then_some("1"));
    let retried_downstream = run_until_stopped(start_call(&policy), retried_verdict);
    assert_eq!((retried_downstream.attempts, retried_downstream.retried), (1, true));
}

#[test]
fn retry_after_lengthens_a_sleep_and_never_shortens_it() {
    let (policy, _) = create_policy("retry_jitter=none");
    for (retry_after, sleep) in
        [(MILLISECOND, 100 * MILLISECOND), (SECOND, SECOND), (10 * SECOND, 10 * SECOND)]
    {
        assert_eq!(
            expect_sleep(start_call(&policy).report(create_back_off_verdict(retry_after))),
            sleep
        );
    }
}

#[test]
fn retry_after_above_retry_cap_is_returned_to_the_caller() {
    let (policy, _) = create_policy("deadline=1h");
    for retry_after in [10 * SECOND + NANOSECOND, Duration::MAX] {
        let stop = expect_stopped(start_call(&policy).report(create_back_off_verdict(retry_after)));
        assert_eq!((stop.guard, stop.retry_after), (Guard::Dependency, Some(retry_after)));
    }
}

#[test]
fn breaker_trip_stops_retries_without_a_sleep() {
    let (policy, _) = create_policy("consecutive_failures=2 attempts=9");
    let mut call = start_call(&policy);
    expect_sleep(call.report(Verdict::FAILURE));
    expect_attempt(call.step());
    let stop = expect_stopped(call.report(Verdict::FAILURE));
    assert_eq!((stop.guard, stop.never_sent, stop.attempts), (Guard::Breaker, false, 2));
    assert_eq!(stop.retry_after, Some(5 * SECOND));
}

#[test]
fn breaker_rejection_preserves_a_longer_retry_after() {
    let (policy, _) = create_policy("");
    let mut call = start_call(&policy);
    policy.breaker().trip(SECOND);
    let stop = expect_stopped(call.report(create_back_off_verdict(8 * SECOND)));
    assert_eq!((stop.guard, stop.retry_after), (Guard::Breaker, Some(8 * SECOND)));
}

#[test]
fn sleeping_call_holds_no_slot_and_repeats_admission() {
    for guard in [Guard::Bulkhead, Guard::Shedding, Guard::Breaker] {
        let (policy, _) = create_policy("bulkhead=1");
        let priority = if guard == Guard::Shedding { Priority::Low } else { Priority::Normal };
        let mut call = policy.request().idempotent(true).priority(priority).begin();
        expect_attempt(call.step());
        expect_sleep(call.report(Verdict::FAILURE));
        assert_eq!(get_bulkhead_counts(&policy), [0; 3]);
        let _other = start_call(&policy);
        if guard == Guard::Breaker {
            policy.breaker().trip(SECOND);
        }
        let stop = expect_stopped(call.step());
        assert_eq!((stop.guard, stop.never_sent, stop.attempts), (guard, false, 1));
    }
}

#[test]
fn never_sent_is_true_only_if_no_attempt_was_sent() {
    for first in RETRYABLE_VERDICTS {
        for last in RETRYABLE_VERDICTS {
            let (policy, _) = create_policy("attempts=2");
            let mut call = start_call(&policy);
            expect_sleep(call.report(first));
            let stop = run_until_stopped(call, last);
            let never_sent = [first, last] == [Verdict::UNREACHABLE; 2];
            assert_eq!(stop.never_sent, never_sent);
            let guard = if last == Verdict::TIMEOUT { Guard::Timeout } else { Guard::Dependency };
            assert_eq!((stop.guard, stop.timed_out), (guard, last == Verdict::TIMEOUT));
            assert_eq!((stop.attempts, stop.retried, stop.retry_after), (2, true, None));
        }
    }
}

#[test]
fn cancel_reports_never_sent_and_the_attempt_count() {
    let summarize_stop = |stop: Stopped| (stop.guard, stop.never_sent, stop.attempts, stop.retried);
    let (policy, clock) = create_policy("");
    let before_first_step = policy.request().begin().cancel();
    assert_eq!(
        summarize_stop(expect_stopped(before_first_step)),
        (Guard::Cancelled, true, 0, false)
    );

    let [mut sleeping, mut retrying] = [start_call(&policy), start_call(&policy)];
    expect_sleep(sleeping.report(Verdict::UNREACHABLE));
    assert_eq!(
        summarize_stop(expect_stopped(sleeping.cancel())),
        (Guard::Cancelled, true, 1, false)
    );
    expect_sleep(retrying.report(Verdict::UNREACHABLE));
    expect_attempt(retrying.step());
    clock.advance(SECOND);
    assert_eq!(
        summarize_stop(expect_stopped(retrying.cancel())),
        (Guard::Cancelled, false, 2, true)
    );
    assert_eq!((get_breaker_totals(&policy), get_bulkhead_counts(&policy)), ([0, 2, 1], [0; 3]));
}

#[test]
fn stopped_message_describes_each_guard() {
    let (policy, _) = create_policy("bulkhead=1 retry_floor=2");
    let reject_call = |priority| expect_stopped(policy.request().priority(priority).begin().step());
    let mut stops = vec![
        run_until_stopped(policy.request().begin(), Verdict::UNREACHABLE),
        run_until_stopped(start_call(&policy), Verdict::TIMEOUT),
        expect_stopped(policy.request().within(Duration::ZERO).begin().step()),
        run_until_stopped(start_call(&policy), Verdict::FAILURE),
    ];
    policy.breaker().force_open();
    stops.push(reject_call(Priority::High));
    policy.breaker().reset();
    let mut slot_holder = start_call(&policy);
    stops.extend([
        reject_call(Priority::High),
        reject_call(Priority::Low),
        expect_stopped(slot_holder.cancel()),
    ]);
    assert_eq!(Vec::from_iter(stops.iter().map(|stop| stop.guard)), Guard::ALL);
    assert_eq!(Guard::ALL.map(|guard| policy.snapshot().stopped(guard)), [1; 8]);
    assert_eq!(
        Vec::from_iter(stops.iter().map(|stop| format!("{}: {stop}", stop.guard))),
        [
            "dependency: the dependency failed after 1 attempt; the request was never sent",
            "timeout: the call timed out after 3 attempts; the outcome is unknown",
            "deadline: the deadline left insufficient time; the request was never sent",
            "budget: the retry budget is exhausted after 1 attempt; the outcome is unknown",
            "breaker: the circuit breaker rejected the call; the request was never sent",
            "bulkhead: the bulkhead is full; the request was never sent",
            "shedding: the call was shed; the request was never sent",
            "cancelled: the call was cancelled after 1 attempt; the outcome is unknown",
        ]
    );
}
