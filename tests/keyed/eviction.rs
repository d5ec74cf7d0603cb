//! `max_keys`: which keys are evictable, and the overflow breaker.

use crate::fixture::create_keyed_breaker;
use halfopen::Outcome::{Failure, Success};
use halfopen::{KeyedBreaker, State};
use halfopen_test_support::{HOUR, MINUTE, SECOND, parse_config, record_keyed_call};

fn call_1000_distinct_keys(keys: &KeyedBreaker) {
    (0..1000).for_each(|n| _ = record_keyed_call(keys, &format!("distinct {n}"), Success));
}

#[test]
fn new_keys_evict_only_expired_keys_and_never_forced_keys() {
    let (keys, clock) = create_keyed_breaker("max_keys=4");
    keys.trip("open", SECOND).unwrap();
    keys.force_closed("forced").unwrap();
    assert!(record_keyed_call(&keys, "idle", Success) && record_keyed_call(&keys, "live", Success));
    clock.advance(MINUTE - SECOND);
    assert!(record_keyed_call(&keys, "live", Failure));
    call_1000_distinct_keys(&keys);
    assert_eq!((keys.snapshot().evictions, keys.snapshot().overflow_calls), (0, 1000));

    clock.advance(SECOND);
    call_1000_distinct_keys(&keys);
    assert_eq!(keys.state("idle"), None);
    assert_eq!(keys.state("open"), Some(State::HalfOpen));
    assert_eq!(keys.key_snapshot("live").unwrap().window.failures, 1);
    let snapshot = keys.snapshot();
    assert_eq!((snapshot.keys, snapshot.evictions, snapshot.totals.successes), (4, 1, 2002));

    clock.advance(HOUR - MINUTE);
    call_1000_distinct_keys(&keys);
    assert_eq!(keys.state("open"), Some(State::HalfOpen));
    clock.advance(SECOND);
    call_1000_distinct_keys(&keys);
    assert_eq!((keys.state("open"), keys.state("forced")), (None, Some(State::ForcedClosed)));
}

#[test]
fn key_is_not_evicted_while_its_time_window_contains_calls() {
    let (keys, clock) = create_keyed_breaker("max_keys=1 window=1h");
    assert!(record_keyed_call(&keys, "a", Failure));
    clock.advance(HOUR - SECOND);
    call_1000_distinct_keys(&keys);
    assert_eq!(keys.snapshot().evictions, 0);
}

#[test]
fn keys_over_the_limit_use_the_overflow_breaker_and_cannot_be_forced() {
    let (keys, _) = create_keyed_breaker("max_keys=1");
    assert!(record_keyed_call(&keys, "tenant", Success));
    assert!(keys.force_open("other").unwrap_err().to_string().contains("max_keys=1"));
    assert_eq!((0..100).filter(|n| record_keyed_call(&keys, &n.to_string(), Failure)).count(), 20);
    assert_eq!(keys.snapshot().overflow.state, State::Open);
    assert!(record_keyed_call(&keys, "tenant", Success));
}

#[test]
fn reused_entry_starts_empty_and_ignores_permits_of_the_evicted_key() {
    for window in ["window=10s", "window=10calls"] {
        let (keys, clock) =
            create_keyed_breaker(&format!("{window} max_keys=1 consecutive_failures=2"));
        assert!(record_keyed_call(&keys, "old", Failure));
        let permit = keys.try_acquire("old").unwrap();
        clock.advance(MINUTE);
        assert!(record_keyed_call(&keys, "new", Failure));
        permit.record(Failure);
        let new = keys.key_snapshot("new").unwrap();
        assert_eq!((new.state, new.window.calls), (State::Closed, 1));
        assert_eq!(keys.snapshot().totals.failures, 3);
    }
}

#[test]
fn lookup_finds_every_live_key_after_repeated_eviction() {
    let (keys, clock) = create_keyed_breaker("max_keys=2000");
    for round in 0..10 {
        // Keys 0..1000 are the same in every round, and keys 1000..2000 are new.
        let format_key = |n: u32| format!("{n} {}", if n < 1000 { 0 } else { round });
        for n in 0..2000 {
            assert!(record_keyed_call(&keys, &format_key(n), Success));
        }
        assert!((0..2000).all(|n| keys.state(&format_key(n)).is_some()));
        clock.advance(MINUTE);
        assert!((0..1000).all(|n| record_keyed_call(&keys, &format_key(n), Success)));
        // An eviction scan is bounded, so the first insertion may need several scans.
        while keys.trip(&format!("1000 {}", round + 1), HOUR).is_err() {}
        keys.reset(&format!("1000 {}", round + 1));
    }
    assert_eq!(keys.snapshot().evictions, 9001);
}

#[test]
fn reload_changes_max_keys_without_evicting() {
    let (keys, clock) = create_keyed_breaker("max_keys=10");
    call_1000_distinct_keys(&keys);
    for (settings, expected_key_count) in [("max_keys=100", 100), ("max_keys=5 key_idle=1s", 100)] {
        keys.reload(parse_config(settings)).unwrap();
        call_1000_distinct_keys(&keys);
        assert_eq!((keys.snapshot().keys, keys.snapshot().evictions), (expected_key_count, 0));
    }
    clock.advance(SECOND);
    assert!(record_keyed_call(&keys, "new", Success));
    assert_eq!((keys.snapshot().keys, keys.snapshot().evictions), (100, 1));
}
