//! A breaker's metrics.

use super::types::{Cause, Event, Outcome, Reason, Rejections, Snapshot, State, Totals};
use crate::metrics::MetricKind::{Counter, Gauge};
use crate::metrics::{Metrics, Named};
use crate::sync::Atomic;
use std::sync::Arc;

/// Metrics that come from a breaker's events instead of its snapshot.
pub(crate) struct TransitionStats {
    /// Indexed by the new state.
    transition_counts: [Atomic; State::ALL.len()],
    /// Why the breaker last left the closed state, as an index into [`Cause::NAMES`].
    cause_index: Atomic,
}

impl TransitionStats {
    pub fn new() -> Self {
        let transition_counts = State::ALL.map(|_| Atomic::new(0));
        Self { transition_counts, cause_index: Atomic::new(u64::MAX) }
    }

    pub fn handle_event(&self, event: &Event) {
        self.transition_counts[event.to as usize].fetch_add(1);
        // Probe rounds continue an outage, and do not replace its cause.
        let is_probe_round =
            matches!(event.cause, Cause::WaitOver | Cause::ProbesFailed { .. } | Cause::PeerFailed);
        // A close event may arrive after the next trip's event.
        if !is_probe_round && event.to != State::Closed {
            self.cause_index.store(event.cause.get_index() as u64);
        }
    }
}

/// Every state, with 1 for `current` and 0 for the others.
pub(crate) fn encode_one_hot(current: State) -> [(State, u64); State::ALL.len()] {
    State::ALL.map(|state| (state, (state == current).into()))
}

#[rustfmt::skip]
pub(crate) fn add_breaker_metrics(metrics: &mut Metrics, breakers: &Named<(Snapshot, Arc<TransitionStats>)>) {
    metrics.add_family(Gauge, "halfopen_breaker_state", "1 for the breaker's current state.",
        breakers, |(snapshot, _), rows| rows.add_by_label("state", encode_one_hot(snapshot.state)));
    metrics.add_family(Gauge, "halfopen_breaker_cause", "1 for the cause of leaving the closed state. Absent while closed.",
        breakers, |(snapshot, stats), rows| {
            let cause = Cause::NAMES.get(stats.cause_index.load() as usize);
            rows.add_by_label("cause", cause.filter(|_| snapshot.state != State::Closed).map(|cause| (cause, 1)));
        });
    metrics.add_family(Counter, "halfopen_breaker_transitions_total", "State transitions, by the new state.",
        breakers, |(_, stats), rows| rows.add_by_label("to", State::ALL.map(|to| (to, stats.transition_counts[to as usize].load()))));
    metrics.add_family(Gauge, "halfopen_breaker_window_calls", "Successes and failures in the window.",
        breakers, |(snapshot, _), rows| rows.add_value(snapshot.window.calls as f64));
    metrics.add_family(Gauge, "halfopen_breaker_failure_ratio", "The window's failure rate. Absent below min_calls.",
        breakers, |(snapshot, _), rows| rows.add_value(snapshot.window.failure_rate));
    metrics.add_family(Gauge, "halfopen_breaker_slow_ratio", "The window's slow rate. Absent below min_calls.",
        breakers, |(snapshot, _), rows| rows.add_value(snapshot.window.slow_rate));
}

/// Each item's totals are summed: those of a policy's own breaker, and of its keys.
#[rustfmt::skip]
pub(crate) fn add_call_metrics(metrics: &mut Metrics, totals: &Named<[Totals; 2]>) {
    let count_outcome = |totals: &Totals, outcome| match outcome {
        Outcome::Success => totals.successes,
        Outcome::Failure => totals.failures,
        Outcome::Ignored => totals.ignored,
    };
    let count_reason = |rejected: &Rejections, reason| match reason {
        Reason::Open => rejected.open,
        Reason::Probing => rejected.probing,
        Reason::Ramping => rejected.ramping,
        Reason::Forced => rejected.forced,
    };
    metrics.add_family(Counter, "halfopen_breaker_calls_total", "Calls admitted and recorded, by outcome.",
        totals, |[own, keys], rows| rows.add_by_label("outcome", Outcome::ALL.map(|outcome| {
            (outcome.get_name(), count_outcome(own, outcome) + count_outcome(keys, outcome))
        })));
    metrics.add_family(Counter, "halfopen_breaker_rejections_total", "Calls rejected, by reason.",
        totals, |[own, keys], rows| rows.add_by_label("reason", Reason::ALL.map(|reason| {
            (reason.get_name(), count_reason(&own.rejected, reason) + count_reason(&keys.rejected, reason))
        })));
}
