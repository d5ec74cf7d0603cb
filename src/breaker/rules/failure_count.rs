//! `failure_count`: the window holds at least this many failures.

use super::trip_rule::TripRule;
use crate::breaker::types::Cause;
use crate::breaker::window::{CallKind, CounterStore, WindowReading};

pub(super) struct FailureCount;

impl TripRule for FailureCount {
    const REQUIRES_FAILURE: bool = false;

    #[inline(always)]
    fn find_cause(reading: &WindowReading<'_, impl CounterStore>) -> Option<Cause> {
        let failures = reading.check_count(CallKind::Failed, reading.settings.failure_count?)?;
        Some(Cause::FailureCount { failures })
    }

    #[inline(always)]
    fn can_trip_on_success(_: &WindowReading<'_, impl CounterStore>) -> bool {
        false
    }
}
