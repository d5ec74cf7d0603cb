//! The bulkhead, its queue, and load shedding.

use crate::fixture::{create_policy, get_breaker_totals, get_bulkhead_counts, start_call};
use halfopen::Priority::{self, High, Low, Normal};
use halfopen::{Call, Guard, Policy, Step, Stopped, Verdict};
use halfopen_test_support::{MILLISECOND, SECOND, expect_attempt, expect_stopped};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::task::{Wake, Waker};

/// Begins calls until one is rejected. Returns the admitted or queued calls, and the rejection.
fn fill_bulkhead(policy: &Policy, priority: Priority) -> (Vec<Call<'_>>, Stopped) {
    let mut calls = Vec::new();
    loop {
        let mut call = policy.request().priority(priority).begin();
        match call.step() {
            Step::Stopped(stop) => return (calls, stop),
            _ => calls.push(call),
        }
    }
}

#[track_caller]
fn enqueue_call(policy: &Policy, priority: Priority) -> Call<'_> {
    let mut call = policy.request().priority(priority).begin();
    assert!(matches!(call.step(), Step::Queue(_)));
    call
}

fn is_slot_ready(call: &Call<'_>) -> bool {
    call.poll_turn(Waker::noop()).is_ready()
}

#[test]
fn full_bulkhead_rejects_until_a_slot_is_free() {
    let (policy, _) = create_policy("");
    let (mut calls, stop) = fill_bulkhead(&policy, Normal);
    assert_eq!((stop.guard, stop.never_sent), (Guard::Bulkhead, true));
    assert_eq!((stop.retry_after, get_bulkhead_counts(&policy)), (Some(SECOND), [1024, 1024, 0]));
    assert_eq!(calls[0].report(Verdict::SUCCESS), Step::Done);
    assert_eq!(fill_bulkhead(&policy, High).0.len(), 1);
}

#[test]
fn each_priority_is_admitted_up_to_its_threshold() {
    for (settings, low, normal, high, normal_is_shed) in [
        ("bulkhead=100", 75, 25, 0, false),
        ("bulkhead=10 shed_low=41% shed_normal=80%", 5, 3, 2, true),
        ("bulkhead=10 shed_normal=50%", 5, 0, 5, true),
        ("bulkhead=10 shed_low=0%", 0, 10, 0, false),
        ("bulkhead=2", 2, 0, 0, false),
    ] {
        let (policy, _) = create_policy(settings);
        let results = [Low, Normal, High].map(|priority| fill_bulkhead(&policy, priority));
        let normal_guard = if normal_is_shed { Guard::Shedding } else { Guard::Bulkhead };
        assert_eq!(
            results.map(|(calls, stop)| (calls.len(), stop.guard)),
            [(low, Guard::Shedding), (normal, normal_guard), (high, Guard::Bulkhead)],
            "{settings}"
        );
    }
}

#[test]
fn shed_call_is_never_queued() {
    for limit in [1, 3, 4] {
        let (policy, _) = create_policy(&format!("bulkhead={limit} bulkhead_queue=9"));
        let (_calls, stop) = fill_bulkhead(&policy, Low);
        assert_eq!((stop.guard, get_bulkhead_counts(&policy)[2]), (Guard::Shedding, 0));
    }
}

#[test]
fn queue_is_bounded() {
    let (policy, _) = create_policy("bulkhead=2 bulkhead_queue=3");
    let (calls, stop) = fill_bulkhead(&policy, Normal);
    assert_eq!((stop.guard, get_bulkhead_counts(&policy)), (Guard::Bulkhead, [2, 2, 3]));
    drop(calls);
    assert_eq!(get_bulkhead_counts(&policy), [0; 3]);
}

#[test]
fn waiters_are_woken_by_priority_then_fifo() {
    struct RecordingWaker(usize, Sender<usize>);
    impl Wake for RecordingWaker {
        fn wake(self: Arc<Self>) {
            self.1.send(self.0).unwrap();
        }
    }

    let (policy, _) = create_policy("bulkhead=1 bulkhead_queue=9 shed_low=100%");
    let (first, (sender, woken)) = (start_call(&policy), mpsc::channel());
    let mut calls =
        [Low, Normal, High, Normal, Low, High].map(|priority| enqueue_call(&policy, priority));
    for (index, call) in calls.iter().enumerate() {
        assert!(
            call.poll_turn(&Arc::new(RecordingWaker(index, sender.clone())).into()).is_pending()
        );
    }
    drop(first);
    for next in [2, 5, 1, 3, 0, 4] {
        assert_eq!(Vec::from_iter(woken.try_iter()), [next]);
        expect_attempt(calls[next].step());
        assert_eq!(calls[next].report(Verdict::SUCCESS), Step::Done);
    }
}

#[test]
fn new_call_cannot_acquire_a_slot_granted_to_a_waiter() {
    let (policy, _) = create_policy("bulkhead=1 bulkhead_queue=1");
    let (first, waiter) = (start_call(&policy), enqueue_call(&policy, Normal));
    drop(first);
    assert!(!is_slot_ready(&enqueue_call(&policy, High)) && is_slot_ready(&waiter));
}

#[test]
fn queue_timeout_is_a_bulkhead_rejection() {
    let (policy, clock) = create_policy("bulkhead=1 bulkhead_queue=1 bulkhead_wait=40ms");
    let (_first, mut call) = (start_call(&policy), policy.request().begin());
    assert_eq!(call.step(), Step::Queue(40 * MILLISECOND));
    clock.advance(40 * MILLISECOND);
    let stop = expect_stopped(call.step());
    assert_eq!((stop.guard, stop.never_sent), (Guard::Bulkhead, true));
    let snapshot = policy.snapshot();
    assert_eq!((snapshot.bulkhead_waits, snapshot.bulkhead_waited), (1, 40 * MILLISECOND));
    assert_eq!((get_bulkhead_counts(&policy), get_breaker_totals(&policy)), ([1, 1, 0], [0; 3]));
}

#[test]
fn aborted_waiter_releases_its_slot_to_the_next_waiter() {
    let abort_methods: [fn(Call<'_>); 2] = [|call| drop(call), |mut call| _ = call.cancel()];
    for (abort, after_slot_grant) in
        abort_methods.into_iter().flat_map(|abort| [(abort, false), (abort, true)])
    {
        let (policy, _) = create_policy("bulkhead=1 bulkhead_queue=2");
        let mut first = Some(start_call(&policy));
        let (aborted, next) = (enqueue_call(&policy, Normal), enqueue_call(&policy, Normal));
        first.take_if(|_| after_slot_grant);
        abort(aborted);
        assert_eq!(is_slot_ready(&next), after_slot_grant);
        drop(first);
        assert!(is_slot_ready(&next));
        drop(next);
        assert_eq!(
            (get_bulkhead_counts(&policy), get_breaker_totals(&policy)),
            ([0; 3], [0, 0, 1])
        );
    }
}

#[test]
fn open_breaker_rejects_new_and_queued_calls() {
    let (policy, _) = create_policy("bulkhead=1 bulkhead_queue=9");
    let first = start_call(&policy);
    let mut waiters = [Normal; 2].map(|priority| enqueue_call(&policy, priority));
    policy.breaker().trip(SECOND);
    assert_eq!(expect_stopped(policy.request().begin().step()).guard, Guard::Breaker);
    drop(first);
    for waiter in &mut waiters {
        assert_eq!(expect_stopped(waiter.step()).guard, Guard::Breaker);
    }
    assert_eq!(get_bulkhead_counts(&policy), [0; 3]);
}
