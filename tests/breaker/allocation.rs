//! C2: no operation allocates after the breaker is built.

use halfopen::{Breaker, Builder, ManualClock, Outcome, Percent, State, Window};
use halfopen_test_support::{MILLISECOND, count_allocations, record_call};
use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Waker};

fn exercise_entry_points(breaker: &Breaker) {
    record_call(breaker, Outcome::Ignored);
    let context = &mut Context::from_waker(Waker::noop());
    _ = pin!(breaker.call_async(std::future::pending::<Result<(), ()>>)).poll(context);
    _ = black_box(breaker.call(|| Ok::<_, ()>(())));
    match breaker.try_acquire() {
        Ok(permit) => permit.into_owned().record(Outcome::Success),
        Err(rejected) => _ = black_box(rejected.retry_after()),
    }
    black_box(breaker.snapshot());
}

/// Drives `breaker` through every state. `advance_time` advances its clock by about 1 ms.
fn visit_all_states(breaker: &Breaker, advance_time: impl Fn()) {
    let run_healthy_calls = || {
        for _ in 0..30 {
            exercise_entry_points(breaker);
            advance_time();
        }
    };
    let record_until = |state, outcome| {
        while breaker.state() != state {
            record_call(breaker, outcome);
            advance_time();
        }
    };
    run_healthy_calls();
    while breaker.state() == State::Closed {
        drop(breaker.try_acquire());
    }
    exercise_entry_points(breaker);
    record_until(State::HalfOpen, Outcome::Failure);
    std::mem::forget(breaker.try_acquire());
    exercise_entry_points(breaker);
    record_until(State::Closed, Outcome::Success);
    run_healthy_calls();
    for control in [Breaker::force_open, Breaker::force_closed, Breaker::reset] {
        control(breaker);
        exercise_entry_points(breaker);
    }
    breaker.trip(MILLISECOND);
    record_until(State::HalfOpen, Outcome::Ignored);
    record_call(breaker, Outcome::Failure);
}

#[test]
fn no_operation_allocates_in_any_state() {
    assert_eq!(count_allocations(|| drop(black_box(Box::new(0)))), 1);
    let rule_sets: [fn(Builder) -> Builder; 4] = [
        |builder| builder.window(Window::Time(MILLISECOND * 20)).min_calls(3),
        |builder| {
            builder.window(Window::Calls(10)).slow_rate(Percent(90.0)).slow_after(MILLISECOND * 99)
        },
        |builder| {
            builder.consecutive_failures(3).consecutive_within(MILLISECOND * 99).enforce(false)
        },
        |builder| builder.failure_count(3).open_jitter(Percent(10.0)).ramp(MILLISECOND * 9),
    ];
    for apply_rules in rule_sets {
        let build_breaker = |builder: Builder| {
            let builder =
                builder.open_for(MILLISECOND * 3).probes(2).probe_timeout(MILLISECOND * 3);
            let breaker = apply_rules(builder).build().unwrap();
            breaker.on_event(|event| _ = black_box(event));
            breaker
        };
        let clock = ManualClock::new();
        let (manual_clock_breaker, system_clock_breaker) =
            (build_breaker(Breaker::builder().clock(&clock)), build_breaker(Breaker::builder()));
        // A thread's first call initializes thread-local storage, which C2 excludes.
        record_call(&manual_clock_breaker, Outcome::Success);
        assert_eq!(
            count_allocations(
                || visit_all_states(&manual_clock_breaker, || clock.advance(MILLISECOND))
            ),
            0
        );
        assert_eq!(
            count_allocations(|| visit_all_states(&system_clock_breaker, || std::thread::sleep(
                MILLISECOND
            ))),
            0
        );
    }
}
