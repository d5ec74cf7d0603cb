//! Copies a registry's metrics to the `metrics` facade.

use halfopen::{MetricFamily, MetricKind, Registry, Row};
use metrics::{Key, Label, Level, Metadata, Recorder};
use std::collections::HashSet;

static METADATA: Metadata<'_> = Metadata::new("halfopen", Level::INFO, None);

/// Bounds cardinality: keys are arbitrary strings, and the facade retains every series.
const MAX_KEY_SERIES: usize = 1000;

/// Copies a registry's metrics to the `metrics` recorder on demand, so calls incur no overhead.
///
/// The facade cannot delete a series. A gauge that the registry no longer reports is therefore set
/// to NaN, or to 0 if it indicates a state, cause or version. Only the first 1,000 series with a
/// `key` label are published.
#[derive(Debug)]
pub struct Publisher {
    registry: Registry,
    /// The gauges that the last `publish` reported.
    current_gauges: HashSet<Key>,
    /// Every series with a `key` label that has been published.
    key_series: HashSet<Key>,
}

impl Publisher {
    /// Creates a publisher for `registry`. Nothing is published until [`publish`](Self::publish).
    pub fn new(registry: &Registry) -> Self {
        Self {
            registry: registry.clone(),
            current_gauges: HashSet::new(),
            key_series: HashSet::new(),
        }
    }

    /// Publishes the current values. Call it before each export, or every few seconds.
    #[allow(clippy::mutable_key_type, reason = "a `Key` mutates only its cached hash")]
    pub fn publish(&mut self) {
        let snapshot = self.registry.metrics();
        metrics::with_recorder(|recorder| {
            let previous_gauges = std::mem::take(&mut self.current_gauges);
            for family in snapshot.families() {
                family.rows.iter().for_each(|row| self.publish_row(recorder, family, row));
            }
            for stale_gauge in previous_gauges.difference(&self.current_gauges) {
                let is_indicator = stale_gauge.labels().any(|label| label.key() != "name");
                let value = if is_indicator { 0.0 } else { f64::NAN };
                recorder.register_gauge(stale_gauge, &METADATA).set(value);
            }
        });
    }

    fn publish_row(&mut self, recorder: &dyn Recorder, family: &MetricFamily, row: &Row) {
        let name = [family.name, row.suffix].concat();
        // The facade's counters are integers, so a sum of seconds is published as a gauge.
        let is_seconds_sum = name.ends_with("_seconds_total") || name.ends_with("_seconds_sum");
        let labels = row.labels.iter().map(|(label, value)| Label::new(*label, value.clone()));
        let key = Key::from_parts(name, Vec::from_iter(labels));
        if row.labels.iter().any(|&(label, _)| label == "key") && !self.key_series.contains(&key) {
            if self.key_series.len() == MAX_KEY_SERIES {
                return;
            }
            self.key_series.insert(key.clone());
        }
        if family.kind == MetricKind::Gauge || is_seconds_sum {
            recorder.describe_gauge(key.name_shared(), None, family.help.into());
            recorder.register_gauge(&key, &METADATA).set(row.value);
            self.current_gauges.insert(key);
        } else {
            recorder.describe_counter(key.name_shared(), None, family.help.into());
            recorder.register_counter(&key, &METADATA).absolute(row.value as u64);
        }
    }
}
