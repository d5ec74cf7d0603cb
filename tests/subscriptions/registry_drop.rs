//! A `Registry` subscribes to each of its entries, and must unsubscribe when it is dropped.

use crate::fixture::{EventSource, ListenerSpy};
use halfopen::{Breaker, KeyedBreaker, Policy, Registry};
use halfopen_test_support::measure_heap_growth;

/// Listeners cannot be enumerated, so this detects a leaked one by its heap usage.
#[track_caller]
fn assert_drop_leaks_no_listener(add_entry: impl Fn(&Registry)) {
    let run_cycle = || add_entry(&Registry::new());
    run_cycle();
    assert_eq!(measure_heap_growth(|| (0..1000).for_each(|_| run_cycle())), 0);
}

#[test]
fn leaves_no_listener_on_a_policy() {
    let policy = Policy::default();
    let add_policy = |registry: &Registry| registry.add_policy("a", &policy).unwrap();
    assert_drop_leaks_no_listener(add_policy);
    // A policy creates its keyed breaker on first use.
    policy.keys().emit_event();
    assert_drop_leaks_no_listener(add_policy);
}

#[test]
fn leaves_no_listener_on_a_breaker() {
    let breaker = Breaker::default();
    assert_drop_leaks_no_listener(|registry| registry.add_breaker("a", &breaker).unwrap());
}

#[test]
fn leaves_no_listener_on_a_keyed_breaker() {
    let keyed = KeyedBreaker::default();
    assert_drop_leaks_no_listener(|registry| registry.add_keyed("a", &keyed).unwrap());
}

#[test]
fn unsubscribes_only_the_dropped_registry_and_only_with_its_last_handle() {
    let (policy, spies) = (Policy::default(), <[ListenerSpy; 2]>::default());
    let [registry, _other_registry] = spies.each_ref().map(|spy| {
        let registry = Registry::new();
        registry.add_policy("a", &policy).unwrap();
        registry.subscribe(spy.create_listener());
        registry
    });
    let emit_two_events = || {
        policy.breaker().emit_event();
        policy.keys().emit_event();
        spies.each_ref().map(ListenerSpy::get_event_count)
    };
    drop(registry.clone());
    assert_eq!(emit_two_events(), [2, 2]);
    drop(registry);
    assert!(spies[0].is_listener_dropped());
    assert_eq!(emit_two_events(), [2, 4]);
}
