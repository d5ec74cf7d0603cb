//! Backoff: the duration of the sleep before each retry.

use crate::fixture::{create_builder, create_policy, start_call};
use halfopen::{ManualClock, Policy, Verdict};
use halfopen_test_support::{MILLISECOND, NANOSECOND, SECOND, expect_attempt, expect_sleep};
use std::time::Duration;

const UNLIMITED_RETRIES: &str = "only=retry retry_budget=off attempts=1000";

/// Returns the first `retry_count` backoff durations of one call.
fn sample_sleeps(policy: &Policy, retry_count: usize) -> Vec<Duration> {
    let mut call = start_call(policy);
    let retry = |_| {
        let sleep = expect_sleep(call.report(Verdict::FAILURE));
        expect_attempt(call.step());
        sleep
    };
    (0..retry_count).map(retry).collect()
}

/// Kolmogorov-Smirnov test for a uniform distribution on `min..=max`, at significance 1e-6.
#[track_caller]
fn assert_uniform(mut sample: Vec<Duration>, min: Duration, max: Duration) {
    sample.sort();
    assert!(min <= sample[0] && sample[sample.len() - 1] <= max);
    let sample_size = sample.len() as f64;
    for (rank, sleep) in sample.into_iter().enumerate() {
        let deviation = (sleep - min).div_duration_f64(max - min) - rank as f64 / sample_size;
        assert!(deviation.abs() < 2.7 / sample_size.sqrt(), "{sleep:?} is at rank {rank}");
    }
}

#[test]
fn backoff_without_jitter_doubles_up_to_retry_cap() {
    let (policy, _) = create_policy(&format!("{UNLIMITED_RETRIES} retry_jitter=none"));
    let expected = [100, 200, 400, 800, 1600, 3200, 6400, 10_000, 10_000];
    assert_eq!(sample_sleeps(&policy, 9), expected.map(Duration::from_millis));
}

#[test]
fn jitter_is_uniform_at_every_retry() {
    for (jitter, min_fraction) in
        [("", 0.0), ("retry_jitter=full", 0.0), ("retry_jitter=equal", 0.5)]
    {
        let (policy, _) = create_policy(&format!("{UNLIMITED_RETRIES} retry_cap=300ms {jitter}"));
        let calls = Vec::from_iter((0..4000).map(|_| sample_sleeps(&policy, 4)));
        for (retry, max_sleep) in [100, 200, 300, 300].map(Duration::from_millis).iter().enumerate()
        {
            let sample = calls.iter().map(|sleeps| sleeps[retry]).collect();
            assert_uniform(sample, max_sleep.mul_f64(min_fraction), *max_sleep);
        }
    }
}

#[test]
fn consecutive_sleeps_are_independent() {
    let (policy, _) = create_policy(&format!("{UNLIMITED_RETRIES} retry_base=1s retry_cap=1s"));
    let pairs = (0..8000).map(|_| sample_sleeps(&policy, 2));
    let after_short = pairs.filter(|pair| pair[0] < SECOND / 4).map(|pair| pair[1]);
    assert_uniform(after_short.collect(), Duration::ZERO, SECOND);
}

#[test]
fn sleeps_are_deterministic_only_with_a_seed() {
    let create_seeded = |seed| {
        create_builder(UNLIMITED_RETRIES).seed(seed).clock(&ManualClock::new()).build().unwrap()
    };
    assert_eq!(sample_sleeps(&create_seeded(1), 5), sample_sleeps(&create_seeded(1), 5));
    assert_ne!(sample_sleeps(&create_seeded(1), 5), sample_sleeps(&create_seeded(2), 5));
    let create_unseeded =
        || Policy::builder().attempts(6).clock(&ManualClock::new()).build().unwrap();
    assert_ne!(sample_sleeps(&create_unseeded(), 5), sample_sleeps(&create_unseeded(), 5));
}

#[test]
fn maximum_settings_do_not_overflow() {
    let cap = 30 * 24 * 3600 * SECOND;
    for base in [NANOSECOND, MILLISECOND, cap] {
        let sample_999_sleeps = |jitter| {
            let builder = create_builder(&format!("{UNLIMITED_RETRIES} retry_jitter={jitter}"));
            sample_sleeps(&builder.retry_base(base).retry_cap(cap).build().unwrap(), 999)
        };
        let unjittered = sample_999_sleeps("none");
        assert!(unjittered.is_sorted() && (unjittered[0], unjittered[998]) == (base, cap));
        let jittered = sample_999_sleeps("full");
        assert!(jittered.iter().zip(&unjittered).all(|(sleep, max_sleep)| sleep <= max_sleep));
    }
}

#[test]
fn zero_retry_base_gives_zero_sleeps() {
    let (policy, _) = create_policy(&format!("{UNLIMITED_RETRIES} retry_base=0s"));
    assert_eq!(sample_sleeps(&policy, 99), [Duration::ZERO; 99]);
}
