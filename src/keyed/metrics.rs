//! A keyed breaker's metrics.

use super::handle::KeyedBreaker;
use super::snapshot::KeyedSnapshot;
use crate::breaker::metrics::encode_one_hot;
use crate::breaker::{Breaker, State};
use crate::metrics::MetricKind::{Counter, Gauge};
use crate::metrics::{Metrics, Named};

/// Bounds the label cardinality, since keys come from users.
const MAX_KEY_SERIES: usize = 20;

pub(crate) struct KeyStats {
    pub snapshot: KeyedSnapshot,
    parent_state: Option<State>,
    non_closed_keys: Vec<(String, State)>,
}

impl KeyStats {
    pub fn new(keyed: &KeyedBreaker) -> Self {
        let states = keyed.keys(MAX_KEY_SERIES).into_iter().map(|(key, it)| (key, it.state));
        Self {
            non_closed_keys: states.filter(|(_, state)| *state != State::Closed).collect(),
            snapshot: keyed.snapshot(),
            parent_state: keyed.parent().map(Breaker::state),
        }
    }
}

#[rustfmt::skip]
pub(crate) fn add_key_metrics(metrics: &mut Metrics, keyed: &Named<KeyStats>) {
    metrics.add_family(Gauge, "halfopen_keys", "Keys that have a breaker.",
        keyed, |stats, rows| rows.add_value(stats.snapshot.keys as f64));
    metrics.add_family(Gauge, "halfopen_keys_open", "Keys that are open, half-open or forced open.",
        keyed, |stats, rows| rows.add_value(stats.snapshot.open_keys as f64));
    metrics.add_family(Gauge, "halfopen_key_state", "1 for the state of each key that is not closed, for up to 20 keys.",
        keyed, |stats, rows| for (key, state) in &stats.non_closed_keys {
            rows.add_row("", &[("key", key), ("state", state)], 1.0);
        });
    metrics.add_family(Counter, "halfopen_keys_transitions_total", "State transitions of all keys and the overflow breaker.",
        keyed, |stats, rows| rows.add_value(stats.snapshot.totals.transitions as f64));
    metrics.add_family(Counter, "halfopen_keys_evictions_total", "Keys evicted.",
        keyed, |stats, rows| rows.add_value(stats.snapshot.evictions as f64));
    metrics.add_family(Counter, "halfopen_keys_overflow_calls_total", "Calls routed to the overflow breaker because max_keys was reached.",
        keyed, |stats, rows| rows.add_value(stats.snapshot.overflow_calls as f64));
    metrics.add_family(Gauge, "halfopen_keys_overflow_state", "1 for the overflow breaker's current state.",
        keyed, |stats, rows| rows.add_by_label("state", encode_one_hot(stats.snapshot.overflow.state)));
    metrics.add_family(Gauge, "halfopen_keys_parent_state", "1 for the parent's current state. Absent without a parent.",
        keyed, |stats, rows| rows.add_by_label("state", stats.parent_state.into_iter().flat_map(encode_one_hot)));
}
