//! `Call::into_owned`, which detaches a call from the policy and key that it borrows.

use crate::fixture::{create_policy, get_bulkhead_counts, run_until_stopped, start_call};
use halfopen::{Call, Guard, Policy, State, Step, Verdict};
use halfopen_test_support::{
    SECOND, expect_attempt, expect_sleep, expect_stopped, measure_heap_growth, parse_config,
    run_attempts,
};
use std::sync::Arc;
use std::task::Waker;
use std::thread;

const SETTINGS: &str = "bulkhead=1 bulkhead_queue=1 retry_jitter=none";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Unstarted,
    /// In the queue, and already granted the slot.
    Queued,
    Attempting,
    Sleeping,
    Ended,
}

const PHASES: [Phase; 5] =
    [Phase::Unstarted, Phase::Queued, Phase::Attempting, Phase::Sleeping, Phase::Ended];

/// Returns an idempotent call in `phase`, which borrows `key`. The policy must use `SETTINGS`.
fn advance_to_phase<'a>(policy: &'a Policy, key: &'a str, phase: Phase) -> Call<'a> {
    let mut call = policy.request().idempotent(true).key(key).begin();
    match phase {
        Phase::Unstarted => {}
        Phase::Queued => {
            let _slot_holder = start_call(policy);
            assert!(matches!(call.step(), Step::Queue(_)));
        }
        Phase::Attempting => _ = expect_attempt(call.step()),
        Phase::Sleeping => {
            expect_attempt(call.step());
            expect_sleep(call.report(Verdict::FAILURE));
        }
        Phase::Ended => {
            expect_attempt(call.step());
            assert_eq!(call.report(Verdict::SUCCESS), Step::Done);
        }
    }
    call
}

/// Returns an owned call in `phase`, whose key's text has been overwritten and freed.
fn create_owned_call(policy: &Policy, phase: Phase) -> Call<'static> {
    let mut key = "tenant".to_owned();
    let call = advance_to_phase(policy, &key, phase).into_owned();
    key.make_ascii_uppercase();
    call
}

#[test]
fn conversion_changes_neither_the_call_nor_the_counters() {
    for phase in PHASES {
        let (policy, _) = create_policy(SETTINGS);
        let call = advance_to_phase(&policy, "tenant", phase);
        let get_state = |call: &Call<'_>| {
            (call.get_last_step(), policy.snapshot(), policy.keys().snapshot().totals)
        };
        let expected = get_state(&call);
        assert_eq!(get_state(&call.into_owned().into_owned()), expected, "{phase:?}");
    }
}

#[test]
fn owned_call_runs_on_another_thread_after_its_policy_and_key_are_dropped() {
    for phase in PHASES {
        let [(policy, _), (reference, _)] = [SETTINGS; 2].map(create_policy);
        let (call, keys) = (create_owned_call(&policy, phase), policy.keys().clone());
        drop(policy);
        let final_step = thread::spawn(|| run_attempts(call, Verdict::FAILURE)).join().unwrap();

        let borrowed_call = advance_to_phase(&reference, "tenant", phase);
        assert_eq!(final_step, run_attempts(borrowed_call, Verdict::FAILURE), "{phase:?}");
        assert_eq!(keys.keys(2), reference.keys().keys(2), "{phase:?}");
    }
}

#[test]
fn drop_has_the_same_effect_as_for_a_borrowed_call() {
    for phase in PHASES {
        let [(policy, _), (reference, _)] = [SETTINGS; 2].map(create_policy);
        drop(create_owned_call(&policy, phase));
        drop(advance_to_phase(&reference, "tenant", phase));
        assert_eq!(get_bulkhead_counts(&policy), [0; 3], "{phase:?}");
        assert_eq!(policy.snapshot(), reference.snapshot(), "{phase:?}");
        assert_eq!(policy.keys().snapshot(), reference.keys().snapshot(), "{phase:?}");
    }
}

#[test]
fn owned_call_keeps_its_policy_alive_until_it_is_dropped() {
    for phase in PHASES {
        let run_lifecycle = || {
            let ((policy, _), ref_counter) = (create_policy(SETTINGS), Arc::new(()));
            let captured = Arc::clone(&ref_counter);
            policy.breaker().on_event(move |_| _ = &captured);
            let call = create_owned_call(&policy, phase);
            drop(policy);
            assert_eq!(Arc::strong_count(&ref_counter), 2, "{phase:?}");
            drop(call);
            assert_eq!(Arc::strong_count(&ref_counter), 1, "{phase:?}");
        };
        // The first run initializes thread-local storage.
        run_lifecycle();
        assert_eq!(measure_heap_growth(run_lifecycle), 0, "{phase:?}");
    }
}

#[test]
fn owned_call_keeps_its_slot_and_its_queue_position() {
    let (policy, _) = create_policy("bulkhead=1 bulkhead_queue=2");
    let mut running = start_call(&policy).into_owned();
    let [first, second] = [(); 2].map(|()| {
        let mut call = policy.request().begin();
        assert!(matches!(call.step(), Step::Queue(_)));
        call
    });
    let mut first = first.into_owned();
    assert_eq!(get_bulkhead_counts(&policy), [1, 1, 2]);

    assert_eq!(running.report(Verdict::SUCCESS), Step::Done);
    assert!(first.poll_turn(Waker::noop()).is_ready());
    assert!(second.poll_turn(Waker::noop()).is_pending());
    expect_attempt(first.step());
}

#[test]
fn owned_call_keeps_its_probe_slot() {
    let (policy, clock) = create_policy("");
    policy.breaker().trip(SECOND);
    clock.advance(SECOND);
    let mut probe = start_call(&policy).into_owned();
    assert_eq!(expect_stopped(policy.request().begin().step()).guard, Guard::Breaker);
    assert_eq!(probe.report(Verdict::SUCCESS), Step::Done);
    assert_eq!(policy.breaker().state(), State::Closed);
}

#[test]
fn owned_call_keeps_its_deadline() {
    let (policy, clock) = create_policy("deadline=3s");
    let call = policy.request().begin();
    clock.advance(SECOND);
    assert_eq!(expect_attempt(call.into_owned().step()).timeout, Some(2 * SECOND));
}

#[test]
fn owned_call_keeps_its_settings_across_reloads_before_and_after_the_conversion() {
    for phase in [Phase::Unstarted, Phase::Queued, Phase::Attempting, Phase::Sleeping] {
        let (policy, _) = create_policy(&format!("{SETTINGS} timeout=7s attempts=4"));
        let call = advance_to_phase(&policy, "tenant", phase);
        policy.reload(parse_config("timeout=1s attempts=1")).unwrap();
        let mut call = call.into_owned();
        policy.reload(parse_config("timeout=2s attempts=2")).unwrap();
        drop(policy);
        assert_eq!(expect_attempt(call.step()).timeout, Some(7 * SECOND), "{phase:?}");
        assert_eq!(run_until_stopped(call, Verdict::FAILURE).attempts, 4, "{phase:?}");
    }
}
