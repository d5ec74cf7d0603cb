//! Metric families and their rows.

use std::fmt::{Display, Write};
use std::sync::Arc;

/// A metric's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MetricKind {
    /// A value that only increases.
    Counter,
    /// A value that increases and decreases.
    Gauge,
    /// Counters named as in Prometheus: `_bucket` (cumulative, by `le`), `_sum` and `_count`.
    Histogram,
}

/// One metric, with all its series.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MetricFamily {
    /// The metric's name, such as `halfopen_breaker_state`.
    pub name: &'static str,
    /// What it measures.
    pub help: &'static str,
    /// Its type.
    pub kind: MetricKind,
    /// Its series. Never empty.
    pub rows: Vec<Row>,
}

/// One series and its value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// Appended to the family's name. Empty, except in a histogram.
    pub suffix: &'static str,
    /// Label names and values. The values may contain any text, and are not escaped.
    pub labels: Vec<(&'static str, Arc<str>)>,
    /// Durations are in seconds, and rates from 0 to 1.
    pub value: f64,
}

/// A registry's metrics at one moment. `to_string` returns Prometheus's text format.
#[derive(Clone, Debug, Default)]
pub struct Metrics(Vec<MetricFamily>);

impl Metrics {
    /// The `Content-Type` of the text format.
    pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

    /// Every metric that has at least one series.
    pub fn families(&self) -> &[MetricFamily] {
        &self.0
    }

    /// Adds a family, whose rows `add_rows` writes for each of `items`.
    pub(crate) fn add_family<T>(
        &mut self,
        kind: MetricKind,
        name: &'static str,
        help: &'static str,
        items: &Named<T>,
        add_rows: impl Fn(&T, &mut RowWriter<'_>),
    ) {
        let mut rows = Vec::new();
        let mut label_cache = LabelCache::default();
        for (item_name, item) in items {
            label_cache.position = 0;
            add_rows(
                item,
                &mut RowWriter { rows: &mut rows, item_name, label_cache: &mut label_cache },
            );
        }
        if !rows.is_empty() {
            self.0.push(MetricFamily { name, help, kind, rows });
        }
    }
}

/// Items to measure, each with the value of its `name` label. An empty name omits the label.
pub(crate) type Named<T> = [(Arc<str>, T)];

/// Adds the rows of one item.
pub(crate) struct RowWriter<'a> {
    rows: &'a mut Vec<Row>,
    item_name: &'a Arc<str>,
    label_cache: &'a mut LabelCache,
}

impl RowWriter<'_> {
    /// Adds a row with no further labels, unless `value` is `None`.
    pub fn add_value(&mut self, value: impl Into<Option<f64>>) {
        if let Some(value) = value.into() {
            self.add_row("", &[], value);
        }
    }

    /// Adds a row for each value of `label`.
    pub fn add_by_label<L: Display>(
        &mut self,
        label: &'static str,
        counts: impl IntoIterator<Item = (L, u64)>,
    ) {
        for (label_value, count) in counts {
            self.add_row("", &[(label, &label_value)], count as f64);
        }
    }

    pub fn add_row(
        &mut self,
        suffix: &'static str,
        labels: &[(&'static str, &dyn Display)],
        value: f64,
    ) {
        let name_label = (!self.item_name.is_empty()).then(|| ("name", self.item_name.clone()));
        let labels =
            labels.iter().map(|&(label, text)| (label, self.label_cache.intern_next(text)));
        self.rows.push(Row {
            suffix,
            labels: name_label.into_iter().chain(labels).collect(),
            value,
        });
    }
}

/// The previous item's label values, in order. The next item's are usually the same, so sharing
/// them saves an allocation for each.
#[derive(Default)]
struct LabelCache {
    values: Vec<Arc<str>>,
    position: usize,
    buffer: String,
}

impl LabelCache {
    fn intern_next(&mut self, value: &dyn Display) -> Arc<str> {
        self.buffer.clear();
        write!(self.buffer, "{value}").expect("writing to a String does not fail");
        if self.values.get(self.position).is_none_or(|cached| **cached != self.buffer) {
            self.values.truncate(self.position);
            self.values.push(self.buffer.as_str().into());
        }
        self.position += 1;
        self.values[self.position - 1].clone()
    }
}
