//! C4: counts are exact once no call is in progress.

use crate::fixture::{THREAD_COUNT, run_on_threads, run_oversubscribed, serialize_test};
use fastrand::Rng;
use halfopen::{Breaker, Builder, ManualClock, Outcome, Percent, State, Window};
use halfopen_test_support::{MILLISECOND, SECOND, record_call, scale_count};
use std::cell::RefCell;
use std::sync::mpsc;
use std::thread;

/// The clock never advances, so every call stays in the window.
fn create_frozen_clock_builder() -> Builder {
    Breaker::builder().clock(&ManualClock::new())
}

#[test]
fn totals_are_exact_with_more_threads_than_stripes() {
    let (_test_lock, batches_per_thread) = (serialize_test(), scale_count(1000, 200_000));
    let breaker = create_frozen_clock_builder().build().unwrap();
    run_oversubscribed(|_| {
        for _ in 0..batches_per_thread {
            (0..8).for_each(|_| _ = record_call(&breaker, Outcome::Success));
            record_call(&breaker, Outcome::Failure);
            record_call(&breaker, Outcome::Ignored);
        }
    });
    let (snapshot, batch_count) = (breaker.snapshot(), THREAD_COUNT * batches_per_thread);
    let (totals, window) = (snapshot.totals, snapshot.window);
    assert_eq!((snapshot.state, totals.transitions), (State::Closed, 0));
    assert_eq!(
        (totals.successes, totals.failures, totals.ignored),
        (8 * batch_count, batch_count, batch_count)
    );
    assert_eq!(
        (window.calls, window.traffic, window.failures),
        (9 * batch_count, 9 * batch_count, batch_count)
    );
}

/// Runs calls, manual controls, snapshots and clock advances concurrently, through every state.
fn run_random_operations(window: Window) {
    let (_test_lock, step_count) = (serialize_test(), scale_count(4000, 1_000_000));
    let clock = ManualClock::new();
    let builder =
        Breaker::builder().window(window).probes(3).probe_failures(1).ramp(MILLISECOND * 5);
    let builder =
        builder.slow_rate(Percent(50.0)).slow_after(MILLISECOND).probe_timeout(MILLISECOND * 9);
    let breaker = builder.open_for(MILLISECOND * 3).clock(&clock).build().unwrap();
    let (sender, events) = mpsc::channel();
    breaker.on_event(move |event| sender.send((event.sequence, event.from, event.to)).unwrap());

    let counts = run_oversubscribed(|seed| {
        let (mut rng, mut counts) = (Rng::with_seed(seed), [0; 4]);
        for _ in 0..step_count {
            match rng.u32(..2000) {
                0 => breaker.force_open(),
                1 => breaker.force_closed(),
                2 => breaker.trip(MILLISECOND),
                3..10 => breaker.reset(),
                10..20 => _ = breaker.snapshot(),
                20..100 => clock.advance(MILLISECOND),
                _ => {
                    let index = rng.usize(..3);
                    let outcome = [Outcome::Success, Outcome::Failure, Outcome::Ignored][index];
                    counts[if record_call(&breaker, outcome) { index } else { 3 }] += 1;
                }
            }
        }
        counts
    });
    let expected = [0, 1, 2, 3].map(|index| counts.iter().map(|counts| counts[index]).sum::<u64>());
    let totals = breaker.snapshot().totals;
    assert_eq!(
        [totals.successes, totals.failures, totals.ignored, totals.rejected.total()],
        expected
    );

    // B12: sequence numbers have no gaps, and each event starts in the previous event's state.
    let mut events: Vec<_> = events.try_iter().collect();
    events.sort_by_key(|&(sequence, ..)| sequence);
    assert!(totals.transitions > 1000 && events.len() as u64 == totals.transitions);
    let mut state = State::Closed;
    for (expected, (sequence, from, to)) in (1..).zip(events) {
        assert_eq!((sequence, from), (expected, state));
        state = to;
    }

    // No counting error has accumulated: after a reset, the 50th failure in 100 calls trips.
    breaker.reset();
    (0..50).for_each(|_| _ = record_call(&breaker, Outcome::Success));
    assert_eq!((0..99).take_while(|_| record_call(&breaker, Outcome::Failure)).count(), 50);
}

#[test]
fn totals_and_events_are_exact_after_random_operations_on_a_time_window() {
    run_random_operations(Window::Time(SECOND / 50));
}

#[test]
fn totals_and_events_are_exact_after_random_operations_on_a_count_window() {
    run_random_operations(Window::Calls(100));
}

/// Records calls from a thread-local destructor.
struct CallOnThreadExit(Breaker);

impl Drop for CallOnThreadExit {
    fn drop(&mut self) {
        record_success_burst(&self.0);
    }
}

const BURST_SIZE: u64 = 200;

fn record_success_burst(breaker: &Breaker) {
    (0..BURST_SIZE).for_each(|_| _ = record_call(breaker, Outcome::Success));
}

/// An exiting thread releases its stripe to a new thread, and may still make calls afterwards.
#[test]
fn totals_are_exact_with_short_lived_threads() {
    thread_local! {
        // In either destructor order, one of these runs after the stripe has been released.
        static BEFORE: RefCell<Option<CallOnThreadExit>> = const { RefCell::new(None) };
        static AFTER: RefCell<Option<CallOnThreadExit>> = const { RefCell::new(None) };
    }
    let (_test_lock, batch_count) = (serialize_test(), scale_count(40, 4000));
    let breaker = create_frozen_clock_builder().build().unwrap();
    let spawn_short_lived_thread = |calls_before_exit: bool| {
        let breaker = breaker.clone();
        thread::spawn(move || {
            BEFORE.set(Some(CallOnThreadExit(breaker.clone())));
            if calls_before_exit {
                record_success_burst(&breaker);
            }
            AFTER.set(Some(CallOnThreadExit(breaker)));
        })
    };
    let spawn_batches = |_| {
        for _ in 0..batch_count {
            let batch = [true, false].repeat(8).into_iter().map(spawn_short_lived_thread);
            batch.collect::<Vec<_>>().into_iter().for_each(|thread| thread.join().unwrap());
        }
    };
    run_on_threads(4, spawn_batches, || {});
    let (snapshot, expected) = (breaker.snapshot(), 4 * batch_count * 8 * (3 + 2) * BURST_SIZE);
    assert_eq!((snapshot.totals.successes, snapshot.window.traffic), (expected, expected));
}
