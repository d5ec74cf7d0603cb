//! The bulkhead and its queue. All calls are inbound, so the bulkhead is their only admission check.

use crate::interference::Schedule;
use crate::model::{check_model, race};
use crate::policy_fixture::{self, count_steps, enumerate_schedules};
use halfopen::{Call, ManualClock, Policy, Step};
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Wake;

fn create_policy(settings: &str) -> Policy {
    policy_fixture::create_policy(settings, &ManualClock::new())
}

/// Uses a relaxed std atomic, which is not a step and adds no ordering to the model.
#[derive(Default)]
struct RecordingWaker {
    was_woken: AtomicBool,
}

impl Wake for RecordingWaker {
    fn wake(self: Arc<Self>) {
        self.was_woken.store(true, Relaxed);
    }
}

/// A call that has requested a slot and polled for it once.
struct Caller<'a> {
    call: Call<'a>,
    first_step: Step,
    /// Present if the poll returned `Pending`.
    waker: Option<Arc<RecordingWaker>>,
}

impl<'a> Caller<'a> {
    fn request_slot(policy: &'a Policy) -> Self {
        let mut call = policy.request().inbound().begin();
        let (first_step, waker) = (call.step(), Arc::new(RecordingWaker::default()));
        let waker = call.poll_turn(&waker.clone().into()).is_pending().then_some(waker);
        Self { call, first_step, waker }
    }

    fn is_rejected(&self) -> bool {
        matches!(self.first_step, Step::Stopped(_))
    }

    fn has_slot(&self) -> bool {
        let is_ready = self.waker.as_ref().is_none_or(|waker| waker.was_woken.load(Relaxed));
        is_ready && !self.is_rejected()
    }
}

/// Asserts P1 to P3 on a quiescent bulkhead, and returns which of `callers` hold a slot. `callers`
/// must include every unfinished call.
fn check_invariants<const N: usize>(policy: &Policy, callers: [Caller<'_>; N]) -> [bool; N] {
    let get_counts = || {
        let snapshot = policy.snapshot();
        (snapshot.bulkhead_active, snapshot.bulkhead_queued)
    };
    let limit = policy.snapshot().bulkhead_limit.unwrap();
    let has_slot = callers.each_ref().map(Caller::has_slot);
    let active_count = has_slot.iter().filter(|&&has_slot| has_slot).count() as u64;
    let queued_count =
        callers.iter().filter(|caller| !caller.is_rejected()).count() as u64 - active_count;
    assert!(active_count <= limit, "P1: the active calls exceed the limit");
    assert!(queued_count == 0 || active_count == limit, "P2: a waiter missed a free slot");
    assert_eq!(get_counts(), (active_count, queued_count), "P3: a slot or a queue entry leaked");
    drop(callers);
    assert_eq!(get_counts(), (0, 0), "P3: a slot or a queue entry leaked");
    has_slot
}

#[test]
fn three_callers_race_for_two_slots() {
    check_model(2, &[[true, true, false], [true, false, true], [false, true, true]], || {
        let policy = &create_policy("bulkhead=2");
        let request_slot = || Caller::request_slot(policy);
        check_invariants(policy, race!(request_slot(), request_slot(), request_slot()).into())
    });
}

#[test]
fn two_callers_race_for_one_queue_entry() {
    check_model(3, &[(true, false), (false, true)], || {
        let policy = &create_policy("bulkhead=1 bulkhead_queue=1");
        let holder = Caller::request_slot(policy);
        let (a, b) = race!(Caller::request_slot(policy), Caller::request_slot(policy));
        let is_queued = (a.waker.is_some(), b.waker.is_some());
        check_invariants(policy, [holder, a, b]);
        is_queued
    });
}

#[test]
fn enqueue_races_slot_release() {
    // The caller is admitted directly, is queued but ready at its first poll, or is woken later.
    check_model(3, &[(false, false), (true, false), (true, true)], || {
        let policy = &create_policy("bulkhead=1 bulkhead_queue=1");
        let holder = RefCell::new(Some(Caller::request_slot(policy)));
        let (caller, ()) = race!(Caller::request_slot(policy), drop(holder.take()));
        let was_queued = matches!(caller.first_step, Step::Queue(_));
        let was_pending = caller.waker.is_some();
        assert_eq!(check_invariants(policy, [caller]), [true]);
        (was_queued, was_pending)
    });
}

#[test]
fn two_callers_race_slot_release() {
    check_model(2, &[[true, false], [false, true]], || {
        let policy = &create_policy("bulkhead=1 bulkhead_queue=2");
        let request_slot = || Caller::request_slot(policy);
        let holder = RefCell::new(Some(request_slot()));
        let (a, b, ()) = race!(request_slot(), request_slot(), drop(holder.take()));
        check_invariants(policy, [a, b])
    });
}

#[test]
fn waiter_cancellation_races_slot_release_and_a_new_caller() {
    check_model(2, &[[true, false]], || {
        let policy = &create_policy("bulkhead=1 bulkhead_queue=3");
        let [mut holder, mut first_waiter, second_waiter] =
            [(); 3].map(|()| Caller::request_slot(policy));
        let (_, _, new_caller) =
            race!(holder.call.cancel(), first_waiter.call.cancel(), Caller::request_slot(policy));
        check_invariants(policy, [second_waiter, new_caller])
    });
}

/// A failed acquisition increments the slot count and then rolls it back. A caller that queues
/// because of that transient count must be woken by the rollback.
#[test]
fn failed_acquisition_races_release_and_reacquisition() {
    check_model(3, &[[true, false], [false, true]], || {
        let policy = &create_policy("bulkhead=1 bulkhead_queue=1");
        let request_slot_twice = || {
            drop(Caller::request_slot(policy));
            Caller::request_slot(policy)
        };
        check_invariants(policy, race!(Caller::request_slot(policy), request_slot_twice()).into())
    });
}

#[test]
fn two_concurrent_releases_wake_two_waiters() {
    check_model(3, &[[true, true, false]], || {
        let policy = &create_policy("bulkhead=2 bulkhead_queue=3");
        let [mut a, mut b, waiters @ ..] = [(); 5].map(|()| Caller::request_slot(policy));
        let _ = race!(a.call.cancel(), b.call.cancel());
        check_invariants(policy, waiters)
    });
}

/// Counts the steps of a call that is dropped after its first step, while another thread
/// alternately acquires and releases a slot.
fn count_call_steps(settings: &str, schedule: Schedule) -> u64 {
    let policy = &create_policy(settings);
    let other_caller = RefCell::new(None);
    let toggle_slot = || {
        other_caller.replace_with(|caller| caller.is_none().then(|| Caller::request_slot(policy)));
    };
    let run_call = || _ = policy.request().inbound().begin().step();
    run_call();
    count_steps(schedule, toggle_slot, run_call)
}

#[test]
fn slot_costs_five_steps_when_the_queue_is_empty() {
    for schedule in enumerate_schedules() {
        let [baseline_steps, two_slot_steps, one_slot_steps] =
            ["bulkhead=off", "bulkhead=2", "bulkhead=1"]
                .map(|settings| count_call_steps(settings, schedule));
        assert_eq!(two_slot_steps, baseline_steps + 5, "P5: a slot did not cost 5 steps");
        assert!(one_slot_steps <= two_slot_steps, "P5: the bulkhead exceeded its step bound");
    }
}
