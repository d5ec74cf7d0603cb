//! `slow_rate`: at least this share of the window's traffic took longer than `slow_after`.

use super::trip_rule::TripRule;
use crate::breaker::types::Cause;
use crate::breaker::window::{CallKind, CounterStore, WindowReading};

pub(super) struct SlowRate;

impl TripRule for SlowRate {
    const REQUIRES_FAILURE: bool = false;

    #[inline(always)]
    fn find_cause(reading: &WindowReading<'_, impl CounterStore>) -> Option<Cause> {
        let (slow, calls) = reading.check_rate(CallKind::Slow, reading.settings.slow_rate?)?;
        Some(Cause::SlowRate { slow, calls })
    }

    #[inline(always)]
    fn can_trip_on_success(reading: &WindowReading<'_, impl CounterStore>) -> bool {
        // A non-slow success lowers the rate, but may be the call that reaches `min_calls`.
        reading.settings.slow_rate.is_some() && !reading.has_min_calls()
    }
}
