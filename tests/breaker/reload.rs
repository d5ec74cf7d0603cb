//! The state that `Breaker::reload` preserves, and the state that it invalidates.

use crate::fixture::{build_with_manual_clock, capture_events};
use halfopen::Outcome::{self, Failure, Success};
use halfopen::{Breaker, ManualClock, State, ffi};
use halfopen_test_support::{SECOND, get_outcome_totals, parse_config, record_call};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

const WINDOWS: [&str; 2] = ["window=10s", "window=100calls"];

fn create_breaker(settings: &str) -> (Breaker, ManualClock) {
    build_with_manual_clock(parse_config(settings).into())
}

fn reload_settings(breaker: &Breaker, settings: &str) {
    breaker.reload(parse_config(settings)).unwrap();
}

fn record_calls(breaker: &Breaker, count: u32, outcome: Outcome) {
    assert!((0..count).all(|_| record_call(breaker, outcome)));
}

/// Returns the window's `(calls, failures, slow)`.
fn get_window_counts(breaker: &Breaker) -> (u64, u64, u64) {
    let window = breaker.snapshot().window;
    (window.calls, window.failures, window.slow)
}

#[test]
fn failed_reload_changes_nothing() {
    let (breaker, _) = create_breaker("consecutive_failures=2");
    let error =
        breaker.reload(parse_config("consecutive_failures=9 probe_failures=1")).unwrap_err();
    assert_eq!(error.setting(), "probe_failures");
    record_calls(&breaker, 2, Failure);
    assert_eq!(breaker.state(), State::Open);
}

#[test]
fn open_breaker_keeps_its_deadline_totals_and_listeners() {
    let (breaker, clock) = create_breaker("consecutive_failures=1");
    let events = capture_events(&breaker);
    record_calls(&breaker, 1, Failure);
    reload_settings(&breaker, "window=7calls open_for=1h probes=2");
    assert_eq!(breaker.snapshot().retry_after, Some(5 * SECOND));
    clock.advance(5 * SECOND);
    record_calls(&breaker, 1, Failure);
    assert_eq!(breaker.snapshot().retry_after, Some(3600 * SECOND));
    assert_eq!(get_outcome_totals(&breaker), [0, 2, 0]);
    assert_eq!(Vec::from_iter(events.try_iter().map(|event| event.sequence)), [1, 2, 3]);
}

#[test]
fn next_success_evaluates_a_lowered_threshold_on_the_existing_window() {
    for window in WINDOWS {
        let (breaker, _) = create_breaker(window);
        record_calls(&breaker, 120, Success);
        record_calls(&breaker, 40, Failure);
        let permit = breaker.try_acquire().unwrap();
        reload_settings(&breaker, &format!("{window} failure_rate=20%"));
        assert_eq!(breaker.state(), State::Closed);
        permit.record(Success);
        assert_eq!(breaker.state(), State::Open, "{window}");
    }
}

#[test]
fn window_is_preserved_when_new_rules_need_more_storage() {
    for window in WINDOWS {
        let (breaker, clock) = create_breaker(window);
        record_calls(&breaker, 120, Success);
        clock.advance(5 * SECOND);
        record_calls(&breaker, 10, Failure);
        let before = get_window_counts(&breaker);
        for extra_rules in ["consecutive_failures=500", "slow_after=1s slow_rate=50%", ""] {
            reload_settings(&breaker, &format!("{window} {extra_rules}"));
            assert_eq!(get_window_counts(&breaker), before, "{window} {extra_rules}");
        }
        clock.advance(5 * SECOND);
        assert_eq!(get_window_counts(&breaker).0, if window == WINDOWS[0] { 10 } else { 100 });
        reload_settings(&breaker, &format!("{window} consecutive_failures=11"));
        record_calls(&breaker, 1, Failure);
        assert_eq!(breaker.state(), State::Open, "{window}");
    }
}

#[test]
fn changed_window_starts_empty_and_counts_calls_in_flight() {
    let (breaker, clock) = create_breaker("");
    for window in ["window=30calls", "window=10s", "buckets=5", "window=30calls", "window=1m"] {
        record_calls(&breaker, 25, Success);
        clock.advance(SECOND);
        let permit = breaker.try_acquire().unwrap();
        reload_settings(&breaker, window);
        assert_eq!(get_window_counts(&breaker), (0, 0, 0), "{window}");
        permit.record(Failure);
        assert_eq!(get_window_counts(&breaker), (1, 1, 0), "{window}");
    }
}

#[test]
fn call_admitted_before_slow_after_was_set_is_not_slow() {
    let (breaker, clock) = create_breaker("");
    let untimed = breaker.try_acquire().unwrap();
    reload_settings(&breaker, "slow_after=1s slow_rate=50%");
    let timed = breaker.try_acquire().unwrap();
    clock.advance(2 * SECOND);
    untimed.record(Success);
    timed.record(Success);
    assert_eq!(get_window_counts(&breaker), (2, 0, 1));
    reload_settings(&breaker, "");
    assert_eq!(get_window_counts(&breaker), (2, 0, 0));
}

#[test]
fn probe_count_never_exceeds_the_larger_of_old_and_new_limits() {
    let (breaker, clock) = create_breaker("probes=2");
    breaker.trip(SECOND);
    clock.advance(SECOND);
    let mut probes = Vec::new();
    for (settings, expected_count) in
        [("probes=2", 2), ("probes=1", 2), ("probes=3 window=9calls", 3)]
    {
        reload_settings(&breaker, settings);
        probes.extend((0..5).filter_map(|_| breaker.try_acquire().ok()));
        assert_eq!(probes.len(), expected_count, "{settings}");
    }
    probes.into_iter().for_each(|probe| probe.record(Success));
    assert_eq!(breaker.state(), State::Closed);
}

#[test]
fn reload_invalidates_a_cached_fast_path() {
    let load_fast_path_word = |breaker| {
        let address = ffi::get_shared_words(breaker).fast_path.cast_mut();
        #[allow(unsafe_code, reason = "reads the word as a binding does")]
        // SAFETY: the word lives as long as the breaker, and is only accessed atomically.
        unsafe { std::sync::atomic::AtomicU64::from_ptr(address) }.load(Relaxed)
    };
    let (breaker, _) = create_breaker("");
    record_calls(&breaker, 20, Success);
    let closed_fast_path = ffi::find_fast_path(&breaker).unwrap();
    for settings in ["slow_after=1s slow_rate=50%", "consecutive_failures=5"] {
        reload_settings(&breaker, settings);
        record_calls(&breaker, 20, Success);
        assert_ne!(load_fast_path_word(&breaker), closed_fast_path.fast_path_bits, "{settings}");
    }
    breaker.trip(60 * SECOND);
    let open_fast_path = ffi::find_fast_path(&breaker).unwrap();
    reload_settings(&breaker, "enforce=false");
    assert_ne!(load_fast_path_word(&breaker), open_fast_path.fast_path_bits);
    assert!(ffi::find_fast_path(&breaker).is_none() && record_call(&breaker, Success));
}

#[test]
fn reloads_under_traffic_lose_no_call_and_cause_no_trip() {
    let (breaker, done) = (Breaker::default(), AtomicBool::new(false));
    let generate_traffic = || {
        let mut round_count = 0;
        while round_count < 100 || !done.load(Relaxed) {
            record_calls(&breaker, 19, Success);
            record_calls(&breaker, 1, Failure);
            round_count += 1;
        }
        round_count
    };
    let settings_cycle =
        ["window=100calls", "", "slow_after=1h slow_rate=50%", "consecutive_failures=99"];
    let round_count: u64 = thread::scope(|scope| {
        let threads = [scope.spawn(generate_traffic), scope.spawn(generate_traffic)];
        settings_cycle
            .iter()
            .cycle()
            .take(4000)
            .for_each(|settings| reload_settings(&breaker, settings));
        done.store(true, Relaxed);
        threads.map(|thread| thread.join().unwrap()).iter().sum()
    });
    assert_eq!(get_outcome_totals(&breaker), [19 * round_count, round_count, 0]);
}
