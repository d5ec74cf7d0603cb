//! Evaluates all the trip rules.

use super::consecutive_failures::ConsecutiveFailures;
use super::failure_count::FailureCount;
use super::failure_rate::FailureRate;
use super::quiet_failure_rate::QuietFailureRate;
use super::slow_rate::SlowRate;
use super::trip_rule::TripRule;
use crate::breaker::types::{Cause, Outcome};
use crate::breaker::window::{CallCounts, CounterStore, SlidingWindow, WindowReading};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Evaluation {
    Trip(Cause),
    /// No rule trips, and no success can change that before `bucket` ends.
    Healthy {
        bucket: u64,
    },
    /// No rule trips, but a success could, or the window rotated during the evaluation.
    Inconclusive,
}

impl Evaluation {
    #[inline]
    pub fn is_trip(self) -> bool {
        matches!(self, Self::Trip(_))
    }
}

/// Evaluates the rules at the counter values `lifetime`, after a call with `outcome`.
#[inline]
pub(crate) fn evaluate_rules(
    window: &SlidingWindow<'_, impl CounterStore>,
    lifetime: CallCounts,
    outcome: Outcome,
) -> Evaluation {
    let reading = WindowReading::new(window, lifetime);
    let mut evaluation = Evaluation::Healthy { bucket: reading.bucket };
    // If several rules trip, the first is reported as the cause.
    apply_rule::<ConsecutiveFailures>(&reading, outcome, &mut evaluation);
    apply_rule::<FailureCount>(&reading, outcome, &mut evaluation);
    apply_rule::<FailureRate>(&reading, outcome, &mut evaluation);
    apply_rule::<SlowRate>(&reading, outcome, &mut evaluation);
    apply_rule::<QuietFailureRate>(&reading, outcome, &mut evaluation);
    if reading.is_stale() { Evaluation::Inconclusive } else { evaluation }
}

#[inline(always)]
fn apply_rule<R: TripRule>(
    reading: &WindowReading<'_, impl CounterStore>,
    outcome: Outcome,
    evaluation: &mut Evaluation,
) {
    if evaluation.is_trip() {
        return;
    }
    if (outcome == Outcome::Failure || !R::REQUIRES_FAILURE)
        && let Some(cause) = R::find_cause(reading)
    {
        *evaluation = Evaluation::Trip(cause);
    } else if R::can_trip_on_success(reading) {
        *evaluation = Evaluation::Inconclusive;
    }
}
