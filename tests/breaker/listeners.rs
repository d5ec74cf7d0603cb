//! B12: listeners.

use crate::fixture::{build_with_manual_clock, capture_events};
use halfopen::{Breaker, Cause, Outcome, State};
use halfopen_test_support::{SECOND, record_call};
use std::panic::panic_any;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

#[test]
fn listeners_receive_subsequent_events_in_subscription_order() {
    let (breaker, (sender, received)) = (Breaker::default(), mpsc::channel());
    for name in ['a', 'b', 'c'] {
        let sender = sender.clone();
        breaker.on_event(move |event| sender.send(format!("{name}{}", event.sequence)).unwrap());
        breaker.reset();
    }
    assert_eq!(Vec::from_iter(received.try_iter()), ["a1", "a2", "b2", "a3", "b3", "c3"]);
}

#[test]
fn listener_runs_synchronously_on_the_transitioning_thread() {
    let (breaker, _clock) = build_with_manual_clock(Breaker::builder().consecutive_failures(1));
    let (sender, received) = mpsc::channel();
    breaker.on_event(move |_| sender.send(thread::current().id()).unwrap());
    let caller = thread::spawn(move || {
        record_call(&breaker, Outcome::Failure);
        assert_eq!(received.try_recv(), Ok(thread::current().id()));
    });
    caller.join().unwrap();
}

/// Runs `action` once, from a listener, on the next event of `breaker`.
fn run_in_next_listener(breaker: &Breaker, action: impl Fn(&Breaker) + Send + Sync + 'static) {
    let handle = Mutex::new(Some(breaker.clone()));
    breaker.on_event(move |_| {
        let breaker = handle.lock().unwrap().take();
        breaker.inspect(&action);
    });
}

#[test]
fn listener_can_reenter_its_breaker() {
    let (breaker, _clock) = build_with_manual_clock(Breaker::builder().consecutive_failures(1));
    let (events, (sender, observed)) = (capture_events(&breaker), mpsc::channel());
    run_in_next_listener(&breaker, move |breaker| {
        sender.send((breaker.snapshot().state, record_call(breaker, Outcome::Success))).unwrap();
        breaker.on_event(|_| {});
        breaker.reset();
    });
    record_call(&breaker, Outcome::Failure);
    assert_eq!(observed.try_recv(), Ok((State::Open, false)));
    let transitions = Vec::from_iter(events.try_iter().map(|event| (event.sequence, event.to)));
    assert_eq!(transitions, [(1, State::Open), (2, State::Closed)]);
    assert_eq!(breaker.state(), State::Closed);
}

#[test]
fn caller_is_rejected_if_a_listener_acquires_the_only_probe_slot() {
    let (breaker, clock) = build_with_manual_clock(Breaker::builder());
    breaker.trip(SECOND);
    clock.advance(SECOND);
    run_in_next_listener(&breaker, |breaker| std::mem::forget(breaker.try_acquire()));
    assert!(!record_call(&breaker, Outcome::Success));
    assert_eq!(breaker.snapshot().totals.rejected.probing, 1);
}

#[test]
fn listener_panic_affects_neither_the_caller_nor_other_listeners() {
    let (breaker, clock) = build_with_manual_clock(Breaker::builder().consecutive_failures(1));
    breaker.on_event(|_| panic_any("in a listener"));
    let events = capture_events(&breaker);
    assert!(record_call(&breaker, Outcome::Failure));
    clock.advance(SECOND * 5);
    assert!(record_call(&breaker, Outcome::Success));
    let states = Vec::from_iter(events.try_iter().map(|event| event.to));
    assert_eq!(states, [State::Open, State::HalfOpen, State::Closed]);
}

/// An uncaught panic during unwinding would abort the process.
#[test]
fn listener_panic_during_unwinding_is_caught() {
    let (breaker, _clock) = build_with_manual_clock(Breaker::builder().consecutive_failures(1));
    breaker.on_event(|_| panic_any("in a listener"));
    let events = capture_events(&breaker);
    let panic = std::panic::catch_unwind(|| breaker.call::<(), ()>(|| panic_any("in the call")));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"in the call"));
    assert_eq!(events.try_recv().unwrap().cause, Cause::ConsecutiveFailures { failures: 1 });
}

#[test]
fn dropping_2000_listeners_does_not_overflow_a_small_stack() {
    let (breaker, ref_counter) = (Breaker::default(), Arc::new(()));
    for captured in vec![ref_counter.clone(); 2000] {
        breaker.on_event(move |_| _ = &captured);
    }
    let small_stack_thread = thread::Builder::new().stack_size(32 * 1024);
    small_stack_thread.spawn(|| drop(breaker)).unwrap().join().unwrap();
    assert_eq!(Arc::strong_count(&ref_counter), 1);
}
