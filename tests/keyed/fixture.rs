//! Setup shared by the keyed breaker tests.

use halfopen::{KeyedBreaker, ManualClock};
use halfopen_test_support::parse_config;

/// Builds a seeded `KeyedBreaker` on a manual clock, from `name=value` pairs.
pub fn create_keyed_breaker(settings: &str) -> (KeyedBreaker, ManualClock) {
    let clock = ManualClock::new();
    let builder = KeyedBreaker::builder().config(parse_config(settings));
    (builder.clock(&clock).seed(1).build().unwrap(), clock)
}
