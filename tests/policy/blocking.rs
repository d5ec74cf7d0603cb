//! The blocking driver, its errors, and fallbacks.

use crate::fixture::{
    create_builder, create_policy, expect_stopped_error, get_breaker_totals, get_bulkhead_counts,
    start_call,
};
use halfopen::{Fallback, Guard, PolicyError, Verdict};
use halfopen_test_support::{MILLISECOND, SECOND};
use std::error::Error;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

#[test]
fn driver_sleeps_between_attempts() {
    let policy = create_builder("retry_base=5ms retry_jitter=none").build().unwrap();
    let start = Instant::now();
    let result = policy.request().idempotent(true).call(|attempt| match attempt.number {
        3 => Ok(attempt.timeout),
        _ => Err(()),
    });
    assert_eq!((result, get_breaker_totals(&policy)), (Ok(Some(10 * SECOND)), [1, 2, 0]));
    assert!(start.elapsed() >= 15 * MILLISECOND);
}

#[test]
fn stopped_error_contains_the_last_attempt_error() {
    let (policy, _) = create_policy("retry_base=0s");
    let call = || policy.request().idempotent(true).call(|attempt| Err::<(), _>(attempt.number));
    assert_eq!(expect_stopped_error(call()).1, Some(3));
    policy.breaker().force_open();
    assert_eq!(expect_stopped_error(call()).1, None);
}

#[test]
fn error_classified_as_answer_skips_retry_and_fallback() {
    let (policy, _) = create_policy("");
    let classify = |status: &u16| Verdict::http(*status, |_| None);
    let result = policy.request().idempotent(true).call_with(classify, |_| Err(404));
    assert_eq!(result.fallback(|_| Some(())), Err(PolicyError::Inner(404)));
    assert_eq!(get_breaker_totals(&policy), [1, 0, 0]);
}

#[test]
fn fallback_receives_the_stop_and_can_return_none() {
    let (policy, _) = create_policy("");
    let charge = |result: Result<&'static str, Verdict>| {
        let charged = policy.request().call_with(|verdict| *verdict, |_| result);
        charged.fallback(|stop| stop.never_sent.then_some("queued"))
    };
    assert_eq!(charge(Ok("paid")), Ok("paid"));
    assert_eq!(charge(Err(Verdict::UNREACHABLE)), Ok("queued"));
    let (stop, last_error) = expect_stopped_error(charge(Err(Verdict::TIMEOUT)));
    assert_eq!((stop.guard, last_error), (Guard::Timeout, Some(Verdict::TIMEOUT)));
}

#[test]
fn error_implements_display_and_source() {
    let (policy, _) = create_policy("");
    let fail_with_verdict = |verdict| {
        policy.request().call_with(|_| verdict, |_| Err::<(), _>(io::Error::other("reset")))
    };
    let error = fail_with_verdict(Verdict::FAILURE).unwrap_err();
    assert!(error.to_string().ends_with("after 1 attempt; the outcome is unknown"));
    assert_eq!(error.source().unwrap().to_string(), "reset");
    assert_eq!(fail_with_verdict(Verdict::SUCCESS).unwrap_err().to_string(), "reset");
}

#[test]
fn attempt_that_exceeds_its_timeout_records_a_failure_on_return() {
    let policy = create_builder("timeout=1ms").build().unwrap();
    let call_slowly =
        |result| policy.request().call(|_| (std::thread::sleep(5 * MILLISECOND), result).1);
    assert_eq!(call_slowly(Ok("paid")), Ok("paid"));
    assert_eq!(expect_stopped_error(call_slowly(Err(()))).0.guard, Guard::Timeout);
    assert_eq!(get_breaker_totals(&policy), [0, 2, 0]);
}

#[test]
fn panic_records_a_failure_frees_the_slot_and_is_not_retried() {
    let (policy, _) = create_policy("bulkhead=1");
    let request = || policy.request().idempotent(true);
    let panic_in_operation = || request().call::<(), ()>(|_| panic!("in the call"));
    assert!(catch_unwind(AssertUnwindSafe(panic_in_operation)).is_err());
    let panic_in_classifier =
        || request().call_with(|()| panic!("in the classifier"), |_| Err::<(), _>(()));
    assert!(catch_unwind(AssertUnwindSafe(panic_in_classifier)).is_err());
    assert_eq!((get_breaker_totals(&policy), get_bulkhead_counts(&policy)), ([0, 2, 0], [0; 3]));
}

#[test]
fn queue_wait_times_out() {
    let policy = create_builder("bulkhead=1 bulkhead_queue=1 bulkhead_wait=5ms").build().unwrap();
    let (_slot_holder, start) = (start_call(&policy), Instant::now());
    // A spurious wakeup must not end the wait.
    std::thread::current().unpark();
    assert_eq!(
        expect_stopped_error(policy.request().call(|_| Ok::<_, ()>(()))).0.guard,
        Guard::Bulkhead
    );
    assert!(start.elapsed() >= 5 * MILLISECOND);
    let short_deadline_result = policy.request().within(2 * MILLISECOND).call(|_| Ok::<_, ()>(()));
    assert_eq!(expect_stopped_error(short_deadline_result).0.guard, Guard::Deadline);
}
