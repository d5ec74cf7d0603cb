//! Key eviction racing a call on the evicted key. Only the evicting thread takes the key map's
//! lock, which is not modelled.

use crate::fixture::parse_config;
use crate::model::{check_model, race};
use halfopen::Outcome::{Failure, Success};
use halfopen::State::{Closed, Open};
use halfopen::{KeyedBreaker, KeyedPermit, ManualClock};
use std::time::Duration;

/// Creates a breaker with `max_keys=1`, whose key "old" is idle but has an outstanding permit.
fn create_idle_key(settings: &str) -> (KeyedBreaker, KeyedPermit<'static>) {
    let (config, clock) = (parse_config(&format!("{settings} max_keys=1")), ManualClock::new());
    let breaker = KeyedBreaker::builder().config(config).clock(&clock).seed(1).build().unwrap();
    let permit = breaker.try_acquire("old").unwrap().into_owned();
    clock.advance(Duration::from_secs(60));
    (breaker, permit)
}

#[test]
fn key_opens_or_is_evicted_but_not_both() {
    check_model(2, &[(Some(Open), None), (None, Some(Closed))], || {
        let (breaker, old_permit) = create_idle_key("window=4calls consecutive_failures=1");
        let ((), result) = race!(old_permit.record(Failure), breaker.try_acquire("new"));
        result.expect("the old key's failure caused a rejection of the new key").record(Success);
        let snapshot = breaker.snapshot();
        let totals = snapshot.totals;
        assert_eq!(totals.transitions + snapshot.evictions, 1, "an open key was evicted");
        assert_eq!((totals.successes, totals.failures), (1, 1), "a call was not counted");
        (breaker.state("old"), breaker.state("new"))
    });
}
