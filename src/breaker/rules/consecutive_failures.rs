//! `consecutive_failures`: the last calls all failed, optionally within `consecutive_within`.

use super::trip_rule::TripRule;
use crate::breaker::types::Cause;
use crate::breaker::window::{CallKind, CounterStore, WindowReading};

pub(super) struct ConsecutiveFailures;

impl TripRule for ConsecutiveFailures {
    const REQUIRES_FAILURE: bool = true;

    #[inline(always)]
    fn find_cause(reading: &WindowReading<'_, impl CounterStore>) -> Option<Cause> {
        let failures = reading.settings.consecutive_failures?;
        if !reading.has_among_last(CallKind::Failed, failures, failures) {
            return None;
        }
        match reading.settings.consecutive_within {
            Some(duration) if !reading.has_failures_within(failures, duration) => None,
            _ => Some(Cause::ConsecutiveFailures { failures }),
        }
    }

    #[inline(always)]
    fn can_trip_on_success(_: &WindowReading<'_, impl CounterStore>) -> bool {
        false
    }
}
