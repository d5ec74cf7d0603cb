//! What every trip rule declares.

use crate::breaker::types::Cause;
use crate::breaker::window::{CounterStore, WindowReading};

pub(super) trait TripRule {
    /// Whether the rule is evaluated only after a failure, instead of after every outcome.
    const REQUIRES_FAILURE: bool;

    /// The cause, if the rule is enabled and trips.
    fn find_cause(reading: &WindowReading<'_, impl CounterStore>) -> Option<Cause>;

    /// Given that the rule does not trip now, whether a non-slow success in the same bucket could
    /// trip it. The fast path skips evaluation, so it is enabled only if this is false for all rules.
    fn can_trip_on_success(reading: &WindowReading<'_, impl CounterStore>) -> bool;
}
