//! The randomized settings: `open_jitter` and `ramp`.

use crate::fixture::{build_with_manual_clock, capture_events};
use halfopen::{Breaker, Builder, Outcome, Percent, Reason};
use halfopen_test_support::{MILLISECOND, SECOND, record_call};
use std::collections::BTreeSet;
use std::time::Duration;

/// Returns the open durations of `round_count` failed rounds: 10 s each, minus up to 40% jitter.
fn sample_open_durations(builder: Builder, round_count: usize) -> Vec<Duration> {
    let builder = builder.consecutive_failures(1).open_for(SECOND * 10).open_jitter(Percent(40.0));
    let (breaker, clock) = build_with_manual_clock(builder);
    let events = capture_events(&breaker);
    for _ in 0..round_count {
        assert!(record_call(&breaker, Outcome::Failure));
        clock.advance(breaker.snapshot().retry_after.unwrap());
    }
    events.try_iter().filter_map(|event| event.wait).collect()
}

/// Checks 10,000 `durations` in ten bins. The tolerance is five standard deviations.
fn assert_uniform(durations: impl IntoIterator<Item = Duration>) {
    let mut bins = [0; 10];
    for duration in durations {
        assert!(SECOND * 6 < duration && duration <= SECOND * 10, "{duration:?}");
        bins[(SECOND * 10 - duration).as_millis() as usize / 400] += 1;
    }
    assert!(bins.iter().all(|count| (850..=1150).contains(count)), "{bins:?}");
}

#[test]
fn jitter_is_uniform_across_rounds() {
    assert_uniform(sample_open_durations(Breaker::builder().seed(1), 10_000));
}

#[test]
fn jitter_is_uniform_across_breakers() {
    assert_uniform(
        (0..10_000).flat_map(|seed| sample_open_durations(Breaker::builder().seed(seed), 1)),
    );
}

#[test]
fn jitter_is_deterministic_only_with_a_seed() {
    let sample_seeded = || sample_open_durations(Breaker::builder().seed(7), 5);
    assert_eq!(sample_seeded(), sample_seeded());
    let unseeded: BTreeSet<_> =
        (0..10).map(|_| sample_open_durations(Breaker::builder(), 5)).collect();
    assert_eq!(unseeded.len(), 10);
}

/// Makes one call per millisecond for 11 s with `ramp=10s`, and returns whether each was admitted.
fn sample_ramp_admissions(seed: u64) -> Vec<bool> {
    let (breaker, clock) = build_with_manual_clock(Breaker::builder().ramp(SECOND * 10).seed(seed));
    breaker.trip(Duration::ZERO);
    assert!(record_call(&breaker, Outcome::Success));
    let try_next_call = |_| {
        clock.advance(MILLISECOND);
        let result = breaker.try_acquire().map(|permit| permit.record(Outcome::Success));
        let rejection = result.map_err(|rejected| (rejected.reason(), rejected.retry_after()));
        assert!(matches!(rejection, Ok(()) | Err((Reason::Ramping, None))));
        result.is_ok()
    };
    (0..11_000).map(try_next_call).collect()
}

#[test]
fn ramp_admission_rate_rises_linearly_to_100_percent() {
    for seed in 0..5 {
        let calls = sample_ramp_admissions(seed);
        for (second, calls) in calls[..10_000].chunks(1000).enumerate() {
            let admitted = calls.iter().filter(|&&admitted| admitted).count();
            assert!(admitted.abs_diff(100 * second + 50) <= 10, "{admitted} in second {second}");
        }
        assert!(!calls[10_000..].contains(&false));
    }
}

#[test]
fn ramp_is_deterministic_for_a_seed() {
    assert!(
        sample_ramp_admissions(7) == sample_ramp_admissions(7)
            && sample_ramp_admissions(7) != sample_ramp_admissions(8)
    );
}
