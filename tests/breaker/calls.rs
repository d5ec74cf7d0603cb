//! B1: permits and wrapped calls.

use crate::fixture::build_with_manual_clock;
use halfopen::{Breaker, Error, ManualClock, Outcome, Permit, Reason, Rejected, State};
use halfopen_test_support::{SECOND, get_outcome_totals};
use std::panic::{catch_unwind, panic_any};
use std::sync::Arc;
use std::thread;

/// An error type that implements neither `Display` nor `Error`.
#[derive(Debug, PartialEq)]
struct StatusError(u16);

#[test]
fn call_returns_the_operation_result() {
    let breaker = Breaker::default();
    assert_eq!(breaker.call(|| Ok::<_, StatusError>("paid")), Ok("paid"));
    assert_eq!(get_outcome_totals(&breaker), [1, 0, 0]);
    assert_eq!(
        breaker.call(|| Err::<(), _>(StatusError(503))),
        Err(Error::Inner(StatusError(503)))
    );
    assert_eq!(get_outcome_totals(&breaker), [1, 1, 0]);
}

#[test]
fn classifier_selects_the_outcome_without_changing_the_result() {
    let breaker = Breaker::default();
    let return_404 = || Err::<u16, _>(StatusError(404));
    assert_eq!(
        breaker.call_with(|_| Outcome::Success, return_404),
        Err(Error::Inner(StatusError(404)))
    );
    assert_eq!(get_outcome_totals(&breaker), [1, 0, 0]);
    assert_eq!(breaker.call_with(|_| Outcome::Failure, || Ok::<_, StatusError>(500)), Ok(500));
    assert_eq!(get_outcome_totals(&breaker), [1, 1, 0]);
    assert_eq!(
        breaker.call_with(|_| Outcome::Ignored, return_404),
        Err(Error::Inner(StatusError(404)))
    );
    assert_eq!(get_outcome_totals(&breaker), [1, 1, 1]);
}

#[test]
fn rejected_call_runs_neither_operation_nor_classifier() {
    let (breaker, _clock) = build_with_manual_clock(Breaker::builder());
    breaker.trip(SECOND);
    let result =
        breaker.call_with::<(), ()>(|_| panic!("classifier ran"), || panic!("operation ran"));
    let Err(Error::Rejected(rejected)) = result else { panic!("{result:?}") };
    assert_eq!((rejected.reason(), rejected.retry_after()), (Reason::Open, Some(SECOND)));
    assert_eq!(get_outcome_totals(&breaker), [0, 0, 0]);
}

#[test]
fn panic_records_a_failure_and_propagates() {
    let breaker = Breaker::default();
    let operation_panic = catch_unwind(|| breaker.call::<(), ()>(|| panic_any(StatusError(1))));
    assert_eq!(operation_panic.unwrap_err().downcast_ref(), Some(&StatusError(1)));
    let classifier_panic =
        catch_unwind(|| breaker.call_with(|_| panic_any(StatusError(2)), || Ok::<_, ()>(())));
    assert_eq!(classifier_panic.unwrap_err().downcast_ref(), Some(&StatusError(2)));
    assert_eq!(get_outcome_totals(&breaker), [0, 2, 0]);
}

#[test]
fn panicking_probe_reopens_the_breaker() {
    let (breaker, clock) = build_with_manual_clock(Breaker::builder());
    breaker.trip(SECOND);
    clock.advance(SECOND);
    assert!(catch_unwind(|| breaker.call::<(), ()>(|| panic!("in the probe"))).is_err());
    assert_eq!(breaker.state(), State::Open);
}

#[test]
fn dropped_permit_records_a_failure_and_leaked_permit_records_nothing() {
    let breaker = Breaker::default();
    std::mem::forget(breaker.try_acquire().unwrap());
    assert_eq!(get_outcome_totals(&breaker), [0, 0, 0]);
    drop(breaker.try_acquire().unwrap());
    assert_eq!(get_outcome_totals(&breaker), [0, 1, 0]);
}

#[test]
fn owned_permit_records_once_on_any_thread() {
    let breaker = Breaker::default();
    let permit = breaker.try_acquire().unwrap().into_owned().into_owned();
    assert_eq!(get_outcome_totals(&breaker), [0, 0, 0]);
    thread::spawn(|| permit.record(Outcome::Success)).join().unwrap();
    assert_eq!(get_outcome_totals(&breaker), [1, 0, 0]);
    drop(breaker.try_acquire().unwrap().into_owned());
    assert_eq!(get_outcome_totals(&breaker), [1, 1, 0]);
}

#[test]
fn owned_permit_keeps_its_breaker_alive_until_consumed() {
    for consume_permit in [drop, |permit: Permit<'static>| permit.record(Outcome::Success)] {
        let (breaker, ref_counter) = (Breaker::default(), Arc::new(()));
        let captured = ref_counter.clone();
        breaker.on_event(move |_| _ = &captured);
        let permit = breaker.try_acquire().unwrap().into_owned();
        drop(breaker);
        assert_eq!(Arc::strong_count(&ref_counter), 2);
        consume_permit(permit);
        assert_eq!(Arc::strong_count(&ref_counter), 1);
    }
}

#[test]
fn clones_share_state() {
    fn assert_send_sync<T: Send + Sync + 'static>() {}
    assert_send_sync::<(Breaker, Permit<'static>, Rejected, ManualClock)>();
    let breaker = Breaker::default();
    breaker.clone().force_open();
    assert_eq!(breaker.state(), State::ForcedOpen);
}
