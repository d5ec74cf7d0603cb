//! A cluster member's metrics.

use super::error::ErrorKind;
use super::status::Status;
use crate::breaker::State;
use crate::metrics::MetricKind::{Counter, Gauge};
use crate::metrics::{Metrics, Named};

#[rustfmt::skip]
pub(crate) fn add_cluster_metrics(metrics: &mut Metrics, statuses: &Named<Status>) {
    metrics.add_family(Gauge, "halfopen_cluster_connected", "1 while Redis responds, and 0 while the breaker probes independently.",
        statuses, |status, rows| rows.add_value(f64::from(status.connected)));
    metrics.add_family(Gauge, "halfopen_cluster_order", "1 for the active operator override.",
        statuses, |status, rows| {
            let is_active = |state| status.order.is_some_and(|order| order.state == state);
            rows.add_by_label("state", [State::ForcedOpen, State::ForcedClosed].map(|state| (state, is_active(state).into())));
        });
    metrics.add_family(Counter, "halfopen_cluster_leases_total", "Probe leases that this node acquired.",
        statuses, |status, rows| rows.add_value(status.leases as f64));
    metrics.add_family(Counter, "halfopen_cluster_errors_total", "Failed requests to Redis, by kind.",
        statuses, |status, rows| rows.add_by_label("kind", ErrorKind::NODE_KINDS.map(|kind| (kind, status.errors(kind)))));
    metrics.add_family(Counter, "halfopen_cluster_rejoins_total", "Reconnections after an error, or after Redis was emptied.",
        statuses, |status, rows| rows.add_value(status.rejoins as f64));
}
