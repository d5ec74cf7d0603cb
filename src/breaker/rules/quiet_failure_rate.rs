//! `quiet_calls`: when traffic is too low to fill a time window, `failure_rate` applies to the
//! most recent calls instead.

use super::trip_rule::TripRule;
use crate::breaker::types::Cause;
use crate::breaker::window::{CallKind, CounterStore, WindowReading};

pub(super) struct QuietFailureRate;

impl TripRule for QuietFailureRate {
    const REQUIRES_FAILURE: bool = true;

    #[inline(always)]
    fn find_cause(reading: &WindowReading<'_, impl CounterStore>) -> Option<Cause> {
        let settings = reading.settings;
        let (rate, calls) = settings.failure_rate.zip(settings.quiet_calls)?;
        if reading.has_min_calls() || reading.load_traffic() >= settings.min_calls {
            return None;
        }
        let failures = rate.compute_threshold(calls);
        let trips = reading.count_generation_calls() >= calls
            && reading.has_among_last(CallKind::Failed, failures, calls);
        trips.then_some(Cause::QuietFailureRate { failures, calls })
    }

    #[inline(always)]
    fn can_trip_on_success(_: &WindowReading<'_, impl CounterStore>) -> bool {
        false
    }
}
