//! Policy calls that have a key.

use crate::fixture::{Fixture, run_request};
use halfopen::{Guard, State, Verdict};
use halfopen_test_support::SECOND;

const REJECTED: Option<Guard> = Some(Guard::Breaker);

#[test]
fn failures_of_one_key_open_only_its_breaker() {
    let fixture = Fixture::new("parent_keys=3");
    let events = fixture.capture_events();
    (0..500).for_each(|_| _ = fixture.run_keyed_call("failing", Verdict::FAILURE));
    assert_eq!(fixture.run_keyed_call("failing", Verdict::SUCCESS), REJECTED);
    assert_eq!(
        [fixture.run_keyed_call("healthy", Verdict::SUCCESS), fixture.run_call(Verdict::SUCCESS)],
        [None; 2]
    );
    assert_eq!(Vec::from_iter(events.try_iter()), ["a Some(Key(\"failing\")) open"]);
}

#[test]
fn policy_breaker_affects_keyed_calls_only_when_forced() {
    let fixture = Fixture::new("consecutive_failures=1");
    fixture.run_call(Verdict::FAILURE);
    fixture.run_keyed_call("down", Verdict::FAILURE);
    let call_both_keys = || ["up", "down"].map(|key| fixture.run_keyed_call(key, Verdict::SUCCESS));
    assert_eq!(call_both_keys(), [None, REJECTED]);
    fixture.policy.breaker().force_open();
    assert_eq!(call_both_keys(), [REJECTED; 2]);
    fixture.policy.breaker().force_closed();
    assert_eq!(call_both_keys(), [None; 2]);
    fixture.policy.breaker().reset();
    assert_eq!(call_both_keys(), [None, REJECTED]);
}

#[test]
fn open_parent_rejects_every_key_that_is_not_forced_closed() {
    let fixture = Fixture::new("parent_keys=3");
    let events = fixture.capture_events();
    fixture.policy.keys().force_closed("exempt").unwrap();
    for key in ["a", "b", "c"] {
        fixture.run_keyed_call(key, Verdict::FAILURE);
    }
    assert_eq!(events.try_iter().last().unwrap(), "a Some(Parent) open");
    assert_eq!(
        ["new", "exempt"].map(|key| fixture.run_keyed_call(key, Verdict::SUCCESS)),
        [REJECTED, None]
    );
    fixture.reload_settings("");
    assert_eq!(events.try_iter().last().unwrap(), "a Some(Parent) closed");
    assert_eq!(fixture.run_keyed_call("new", Verdict::SUCCESS), None);
}

#[test]
fn no_retry_is_counted_after_the_key_opens() {
    let fixture = Fixture::new("consecutive_failures=2 attempts=5");
    assert_eq!(
        run_request(fixture.policy.request().key("k").idempotent(true), Verdict::FAILURE),
        REJECTED
    );
    assert_eq!(fixture.policy.snapshot().retries, 1);
}

#[test]
fn reload_applies_to_existing_and_future_keys() {
    let fixture = Fixture::new("");
    fixture.reload_settings("consecutive_failures=2 max_keys=1");
    fixture.policy.keys().trip("old", 9 * SECOND).unwrap();
    assert!(fixture.policy.keys().force_open("new").is_err());

    fixture.reload_settings("consecutive_failures=1 max_keys=2");
    fixture.run_keyed_call("new", Verdict::FAILURE);
    let [old, new] = ["old", "new"].map(|key| fixture.policy.keys().key_snapshot(key).unwrap());
    assert_eq!((old.retry_after, new.state), (Some(9 * SECOND), State::Open));
}

#[test]
fn dry_run_bypasses_an_open_key() {
    let fixture = Fixture::new("consecutive_failures=1");
    fixture.run_keyed_call("k", Verdict::FAILURE);
    fixture.reload_settings("consecutive_failures=1 enforce=false");
    assert_eq!(fixture.run_keyed_call("k", Verdict::SUCCESS), None);
    assert_eq!(fixture.policy.keys().state("k"), Some(State::Open));
}

#[test]
fn dry_run_bypasses_an_open_parent() {
    let fixture = Fixture::new("parent_keys=3 enforce=false");
    fixture.policy.keys().parent().unwrap().trip(SECOND);
    let request = fixture.policy.request().key("k").idempotent(true);
    assert_eq!(run_request(request, Verdict::FAILURE), Some(Guard::Dependency));
    assert_eq!(fixture.policy.snapshot().retries, 2);
}
