//! The parent breaker, which opens when many keys fail, and never because of a single key.

use crate::fixture::create_keyed_breaker;
use halfopen::Outcome::{self, Failure, Ignored, Success};
use halfopen::{KeyedBreaker, ManualClock, Reason, Source, State};
use halfopen_test_support::{SECOND, parse_config, record_keyed_call};
use std::sync::mpsc;

fn get_parent_state(keys: &KeyedBreaker) -> State {
    keys.parent().unwrap().state()
}

fn get_rejection_reason(keys: &KeyedBreaker, key: &str) -> Option<Reason> {
    keys.try_acquire(key)
        .map(|permit| permit.record(Ignored))
        .err()
        .map(|rejected| rejected.reason())
}

/// Records `outcome` for each space-separated key in `names`.
fn record_for_keys(keys: &KeyedBreaker, names: &str, outcome: Outcome) {
    assert!(names.split(' ').all(|name| record_keyed_call(keys, name, outcome)));
}

/// Returns a keyed breaker whose parent has just opened, after failures of keys a, b and c.
fn create_with_open_parent(settings: &str) -> (KeyedBreaker, ManualClock) {
    let (keys, clock) = create_keyed_breaker(&format!("parent_keys=3 {settings}"));
    record_for_keys(&keys, "a b c", Failure);
    assert_eq!(get_parent_state(&keys), State::Open);
    (keys, clock)
}

#[test]
fn parent_opens_in_an_outage_and_closes_on_recovery() {
    for window in ["window=10s", "window=100calls"] {
        let (keys, clock) = create_keyed_breaker(&format!("parent_keys=5 {window}"));
        let (sender, received) = mpsc::channel();
        keys.on_event(move |source, event| {
            if source == Source::Parent {
                sender.send(event.to).unwrap();
            }
        });
        for (outcome, seconds) in [(Success, 60), (Failure, 25), (Success, 20)] {
            for _ in 0..seconds * 10 {
                (0..10).for_each(|n| _ = record_keyed_call(&keys, &n.to_string(), outcome));
                clock.advance(SECOND / 10);
            }
            let opened = received.try_iter().filter(|&to| to == State::Open).count() > 0;
            assert_eq!(opened, outcome == Failure, "{window}");
        }
        assert_eq!((get_parent_state(&keys), keys.snapshot().open_keys), (State::Closed, 0));
    }
}

#[test]
fn single_failing_key_cannot_open_the_parent() {
    // With `failure_rate=off` the failing key stays closed, so all its calls are admitted.
    let (keys, clock) = create_keyed_breaker("parent_keys=3 failure_rate=off");
    for tick in 0..3000 {
        record_for_keys(&keys, "failing failing failing failing", Failure);
        if tick % 97 == 0 {
            record_for_keys(&keys, "a b", Success);
        }
        clock.advance(SECOND / 10);
    }
    let totals = keys.parent().unwrap().snapshot().totals;
    assert_eq!((totals.transitions, totals.failures), (0, 30));
}

#[test]
fn fast_failures_before_slow_successes_do_not_open_the_parent() {
    let (keys, _) = create_keyed_breaker("parent_keys=3");
    let slow_permits: Vec<_> = (0..10).map(|n| keys.try_acquire(&n.to_string()).unwrap()).collect();
    record_for_keys(&keys, "a b c", Failure);
    slow_permits.into_iter().for_each(|permit| permit.record(Success));
    assert_eq!(keys.parent().unwrap().snapshot().totals.transitions, 0);
}

#[test]
fn isolated_failure_of_a_healthy_key_is_not_sampled() {
    let (keys, clock) = create_keyed_breaker("parent_keys=3");
    for _ in 0..10 {
        record_for_keys(&keys, "a b c", Success);
        clock.advance(SECOND);
    }
    record_for_keys(&keys, "a b c", Failure);
    record_for_keys(&keys, "a b c", Success);
    let votes = keys.parent().unwrap().snapshot().window;
    assert_eq!((votes.calls, votes.failures), (3, 0));
}

#[test]
fn single_failing_key_cannot_keep_the_parent_open() {
    for outcome in [Some(Failure), Some(Ignored), None] {
        let (keys, clock) = create_with_open_parent("failure_rate=off");
        // The failing key calls first each second, and is the only caller for 300 s.
        // With `outcome == None` it leaks its permits.
        for second in 0..400 {
            clock.advance(SECOND);
            if let Ok(permit) = keys.try_acquire("failing") {
                match outcome {
                    Some(outcome) => permit.record(outcome),
                    None => std::mem::forget(permit),
                }
            }
            if second > 300 {
                record_keyed_call(&keys, "a", Success);
            }
        }
        let parent = keys.parent().unwrap().snapshot();
        assert_eq!((parent.state, parent.totals.transitions), (State::Closed, 3), "{outcome:?}");
    }
}

#[test]
fn two_failing_keys_reopen_the_parent() {
    let (keys, clock) = create_with_open_parent("");
    clock.advance(5 * SECOND);
    record_for_keys(&keys, "a", Failure);
    assert_eq!(get_rejection_reason(&keys, "a"), Some(Reason::Probing));
    record_for_keys(&keys, "b", Failure);
    assert_eq!(get_rejection_reason(&keys, "c"), Some(Reason::Open));
}

#[test]
fn parent_and_key_rejections_do_not_affect_each_other() {
    let (keys, clock) = create_with_open_parent("");
    keys.trip("due", SECOND).unwrap();
    keys.trip("open", 60 * SECOND).unwrap();
    clock.advance(SECOND);
    let before = keys.key_snapshot("a");
    assert_eq!(
        [get_rejection_reason(&keys, "a"), get_rejection_reason(&keys, "due")],
        [Some(Reason::Open); 2]
    );
    assert_eq!((keys.key_snapshot("a"), keys.snapshot().totals.rejected.open), (before, 2));

    clock.advance(4 * SECOND);
    assert!((0..5).all(|_| get_rejection_reason(&keys, "open") == Some(Reason::Open)));
    record_for_keys(&keys, "due a b", Success);
    assert_eq!((get_parent_state(&keys), keys.state("due")), (State::Closed, Some(State::Closed)));
}

#[test]
fn dry_run_and_forced_closed_key_bypass_the_parent() {
    let (keys, _) = create_with_open_parent("enforce=false");
    assert!(record_keyed_call(&keys, "a", Success));
    assert_eq!(keys.snapshot().totals.rejected.open, 1);

    let (keys, _) = create_with_open_parent("");
    keys.force_closed("a").unwrap();
    assert_eq!(
        [get_rejection_reason(&keys, "a"), get_rejection_reason(&keys, "b")],
        [None, Some(Reason::Open)]
    );
}

#[test]
fn reload_preserves_disables_or_enables_the_parent() {
    let (keys, _) = create_with_open_parent("");
    keys.reload(parse_config("parent_keys=4")).unwrap();
    assert_eq!(get_parent_state(&keys), State::Open);
    keys.reload(parse_config("")).unwrap();
    assert!(keys.parent().is_none() && record_keyed_call(&keys, "a", Success));
    keys.reload(parse_config("parent_keys=3")).unwrap();
    record_for_keys(&keys, "d e f", Failure);
    assert_eq!(get_parent_state(&keys), State::Open);
}
