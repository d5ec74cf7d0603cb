//! Calls through a `Breaker` or a `KeyedBreaker`.

use halfopen::{Breaker, KeyedBreaker, Outcome};

/// Acquires a permit and records `outcome`. Returns whether the call was admitted.
pub fn record_call(breaker: &Breaker, outcome: Outcome) -> bool {
    breaker.try_acquire().map(|permit| permit.record(outcome)).is_ok()
}

/// Acquires a permit for `key` and records `outcome`. Returns whether the call was admitted.
pub fn record_keyed_call(breaker: &KeyedBreaker, key: &str, outcome: Outcome) -> bool {
    breaker.try_acquire(key).map(|permit| permit.record(outcome)).is_ok()
}

/// Returns the lifetime totals `[successes, failures, ignored]`.
pub fn get_outcome_totals(breaker: &Breaker) -> [u64; 3] {
    let totals = breaker.snapshot().totals;
    [totals.successes, totals.failures, totals.ignored]
}
