//! B13, with more state transitions than the property tests generate.

use crate::fixture::build_with_manual_clock;
use halfopen::{Breaker, Outcome};
use halfopen_test_support::record_call;

/// The fast-path word is tagged with only 20 bits of the generation, so the tag wraps around here.
#[test]
fn stale_fast_path_admits_nothing_after_generation_tag_wraparound() {
    let (breaker, _clock) = build_with_manual_clock(Breaker::builder());
    (0..100).for_each(|_| _ = record_call(&breaker, Outcome::Success));
    for _ in 0..1 << 19 {
        breaker.force_closed();
        breaker.force_open();
        assert!(breaker.try_acquire().is_err());
    }
}
