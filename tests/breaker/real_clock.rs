//! The system clock. Each assertion is a one-sided bound, so preemption cannot fail it.

use halfopen::{Breaker, Outcome, Percent, State, Window};
use halfopen_test_support::{MILLISECOND, SECOND, get_outcome_totals, record_call};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// Durations that end at varied offsets within a millisecond and within a coarse clock tick.
fn generate_open_durations() -> impl Iterator<Item = Duration> {
    (0..40)
        .map(|n| MILLISECOND + Duration::from_micros(137) * n)
        .chain([MILLISECOND * 60, MILLISECOND * 110])
}

fn create_open_breaker(open_for: Duration) -> Breaker {
    let breaker = Breaker::builder().consecutive_failures(1).open_for(open_for).build().unwrap();
    record_call(&breaker, Outcome::Failure);
    breaker
}

#[test]
fn probe_is_admitted_after_sleeping_for_open_for() {
    for open_for in generate_open_durations() {
        let breaker = create_open_breaker(open_for);
        sleep(open_for);
        assert_eq!(breaker.state(), State::HalfOpen, "after {open_for:?}");
        assert!(record_call(&breaker, Outcome::Success), "after {open_for:?}");
    }
}

#[test]
fn probe_is_admitted_after_sleeping_for_retry_after() {
    let mut sleep_count = 0;
    for open_for in generate_open_durations() {
        let breaker = create_open_breaker(open_for);
        let Err(rejected) = breaker.try_acquire() else { continue };
        let retry_after = rejected.retry_after().unwrap();
        assert!(retry_after <= open_for);
        sleep(retry_after);
        assert!(record_call(&breaker, Outcome::Success), "after {retry_after:?} of {open_for:?}");
        sleep_count += 1;
    }
    assert!(sleep_count > 0);
}

#[test]
fn no_probe_is_more_than_a_millisecond_early() {
    for open_for in generate_open_durations() {
        let start = Instant::now();
        let breaker = create_open_breaker(open_for);
        while !record_call(&breaker, Outcome::Success) {}
        assert!(start.elapsed() + MILLISECOND >= open_for, "{:?} of {open_for:?}", start.elapsed());
    }
}

#[test]
fn idle_window_expires() {
    // 2 ms buckets use the precise clock, and 100 ms buckets use the coarse clock.
    for (window_duration, buckets) in [(MILLISECOND * 20, 10), (MILLISECOND * 200, 2)] {
        let breaker = Breaker::builder().window(Window::Time(window_duration)).buckets(buckets);
        let breaker = breaker.build().unwrap();
        (0..100).for_each(|_| _ = record_call(&breaker, Outcome::Success));
        sleep(window_duration + MILLISECOND * 100);
        assert_eq!(
            (breaker.snapshot().window.calls, get_outcome_totals(&breaker)),
            (0, [100, 0, 0])
        );
    }
}

#[test]
fn call_duration_is_compared_with_slow_after() {
    let count_slow_calls = |slow_after| {
        let builder = Breaker::builder().window(Window::Calls(10)).slow_rate(Percent(50.0));
        let breaker = builder.slow_after(slow_after).build().unwrap();
        let permit = breaker.try_acquire().unwrap();
        sleep(MILLISECOND * 20);
        permit.record(Outcome::Success);
        breaker.snapshot().window.slow
    };
    assert_eq!((count_slow_calls(MILLISECOND * 10), count_slow_calls(SECOND * 600)), (1, 0));
}
