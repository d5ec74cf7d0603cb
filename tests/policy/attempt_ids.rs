//! `Call::report_attempt`, which accepts a verdict only for the running attempt.

use crate::fixture::{create_policy, get_breaker_totals, start_call};
use halfopen::{AttemptId, Call, Guard, Policy, Step, Verdict};
use halfopen_test_support::{expect_attempt, expect_sleep, expect_stopped};
use std::collections::HashSet;

/// Asserts that reporting `id` returns `None`, and changes neither `call` nor any counter.
#[track_caller]
fn assert_report_is_ignored(policy: &Policy, call: &mut Call<'_>, id: AttemptId) {
    let get_state = |call: &Call<'_>| (call.get_last_step(), policy.snapshot());
    let expected = get_state(call);
    for verdict in [Verdict::SUCCESS, Verdict::FAILURE] {
        assert_eq!(call.report_attempt(id, verdict), None);
        assert_eq!(get_state(call), expected);
    }
}

#[track_caller]
fn get_running_id(call: &Call<'_>) -> AttemptId {
    call.get_running_attempt().expect("no attempt is running").id
}

#[test]
fn current_id_gives_the_same_step_as_report() {
    for verdict in [Verdict::SUCCESS, Verdict::FAILURE, Verdict::TIMEOUT.without_retry()] {
        let [(policy, _), (reference, _)] = [""; 2].map(create_policy);
        let mut call = start_call(&policy);
        let expected = start_call(&reference).report(verdict);
        assert_eq!(call.report_attempt(get_running_id(&call), verdict), Some(expected));
        assert_eq!(get_breaker_totals(&policy), get_breaker_totals(&reference));
    }
}

#[test]
fn ids_are_unique_within_a_call_and_round_trip_through_u32() {
    let (policy, _) = create_policy("only=retry retry_budget=off attempts=1000");
    let (mut call, mut ids) = (start_call(&policy), HashSet::new());
    while let Step::Attempt(attempt) = call.step() {
        assert_eq!(call.get_running_attempt(), Some(attempt));
        assert!(ids.insert(attempt.id), "attempt {} reuses an id", attempt.number);
        let id = AttemptId::from(u32::from(attempt.id));
        assert!(call.report_attempt(id, Verdict::FAILURE).is_some());
    }
    assert_eq!(ids.len(), 1000);
}

#[test]
fn stale_id_is_ignored_during_the_sleep_and_the_next_attempt() {
    let (policy, _) = create_policy("");
    let mut call = start_call(&policy);
    let first_id = get_running_id(&call);
    expect_sleep(call.report_attempt(first_id, Verdict::TIMEOUT).unwrap());
    assert_report_is_ignored(&policy, &mut call, first_id);
    assert_eq!(call.get_running_attempt(), None);

    let second = expect_attempt(call.step());
    assert_report_is_ignored(&policy, &mut call, first_id);
    assert_eq!(call.report_attempt(second.id, Verdict::SUCCESS), Some(Step::Done));
    assert_eq!(get_breaker_totals(&policy), [1, 1, 0]);
}

#[test]
fn id_is_ignored_after_the_call_has_ended() {
    let end_methods: [fn(&mut Call<'_>) -> Step; 3] = [
        |call| call.report(Verdict::SUCCESS),
        |call| call.report(Verdict::FAILURE.without_retry()),
        |call| call.cancel(),
    ];
    for end_call in end_methods {
        let (policy, _) = create_policy("");
        let mut call = start_call(&policy);
        let id = get_running_id(&call);
        let final_step = end_call(&mut call);
        assert_report_is_ignored(&policy, &mut call, id);
        assert_eq!((call.get_running_attempt(), call.step()), (None, final_step));
    }
}

#[test]
fn unissued_id_is_ignored_before_the_first_step_in_the_queue_and_during_an_attempt() {
    let (policy, _) = create_policy("bulkhead=1 bulkhead_queue=1");
    let mut running = start_call(&policy);
    let (mut unstarted, mut queued) = (policy.request().begin(), policy.request().begin());
    assert!(matches!(queued.step(), Step::Queue(_)));
    let running_id = get_running_id(&running);
    for id in [0, 1, 2, u32::MAX].map(AttemptId::from) {
        assert_report_is_ignored(&policy, &mut unstarted, id);
        assert_report_is_ignored(&policy, &mut queued, id);
        if id != running_id {
            assert_report_is_ignored(&policy, &mut running, id);
        }
    }
    assert_eq!(expect_stopped(queued.step()).guard, Guard::Bulkhead);
}
