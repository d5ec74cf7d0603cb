//! `failure_rate`: at least this share of the window's traffic failed.

use super::trip_rule::TripRule;
use crate::breaker::types::Cause;
use crate::breaker::window::{CallKind, CounterStore, WindowReading};

pub(super) struct FailureRate;

impl TripRule for FailureRate {
    const REQUIRES_FAILURE: bool = false;

    #[inline(always)]
    fn find_cause(reading: &WindowReading<'_, impl CounterStore>) -> Option<Cause> {
        let (failures, calls) =
            reading.check_rate(CallKind::Failed, reading.settings.failure_rate?)?;
        Some(Cause::FailureRate { failures, calls })
    }

    #[inline(always)]
    fn can_trip_on_success(reading: &WindowReading<'_, impl CounterStore>) -> bool {
        // A success lowers the rate, but may be the call that reaches `min_calls`.
        reading.settings.failure_rate.is_some() && !reading.has_min_calls()
    }
}
