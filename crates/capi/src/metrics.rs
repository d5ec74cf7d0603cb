//! A registry's metrics, as Prometheus text and as generic rows.

use crate::boundary::{AbiResult, catch_panic, require_non_null};
use crate::growable::{Growable, Output, impl_growable};
use crate::registry::halfopen_registry;
use crate::status::{HALFOPEN_NONE, halfopen_status};
use crate::text::halfopen_text;
use ho::MetricKind;
use std::mem::MaybeUninit;
use std::sync::OnceLock;

/// A snapshot of a registry's metrics.
pub struct halfopen_metrics {
    inner: ho::Metrics,
    prometheus_text: OnceLock<String>,
}

impl halfopen_metrics {
    fn get_family(&self, index: usize) -> AbiResult<&ho::MetricFamily> {
        self.inner.families().get(index).ok_or(HALFOPEN_NONE)
    }

    fn get_row(&self, family_index: usize, row_index: usize) -> AbiResult<&ho::Row> {
        self.get_family(family_index)?.rows.get(row_index).ok_or(HALFOPEN_NONE)
    }
}

/// The type of a metric.
pub type halfopen_metric_kind = u32;
/// A value that only increases.
pub const HALFOPEN_METRIC_COUNTER: halfopen_metric_kind = 0;
/// A value that can increase and decrease.
pub const HALFOPEN_METRIC_GAUGE: halfopen_metric_kind = 1;
/// Counters named as in Prometheus: `_bucket` (cumulative, by `le`), `_sum` and then `_count`.
pub const HALFOPEN_METRIC_HISTOGRAM: halfopen_metric_kind = 2;

/// One metric, which has a row for each series.
#[repr(C)]
pub struct halfopen_metric_family {
    /// Set this to `sizeof(halfopen_metric_family)`.
    pub size: u32,
    /// The metric's type.
    pub kind: halfopen_metric_kind,
    /// The metric's name, such as "halfopen_breaker_state".
    pub name: halfopen_text,
    /// The metric's description.
    pub help: halfopen_text,
    /// The number of rows.
    pub rows: usize,
}

impl_growable!(halfopen_metric_family, rows);

/// One series of a metric. The label arrays never grow: `halfopen_metrics_get_label` also reads any
/// labels after the first four.
#[repr(C)]
pub struct halfopen_row {
    /// Set this to `sizeof(halfopen_row)`.
    pub size: u32,
    /// The number of labels in the arrays.
    pub labels: u32,
    /// The suffix of the family's name. Empty, except in a histogram.
    pub suffix: halfopen_text,
    /// The label names.
    pub label_names: [halfopen_text; 4],
    /// The label values. They may contain user input, and are not escaped.
    pub label_values: [halfopen_text; 4],
    /// Durations are in seconds, and rates are from 0 to 1.
    pub value: f64,
}

impl_growable!(halfopen_row, value);

/// Reads every metric of a registry, without blocking calls. On an error, `*out` is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_registry_metrics(
    registry: Option<&halfopen_registry>,
    out: Option<&mut MaybeUninit<Option<Box<halfopen_metrics>>>>,
) -> halfopen_status {
    catch_panic(|| {
        let out = require_non_null(out)?.write(None);
        let inner = require_non_null(registry)?.inner.metrics();
        *out = Some(Box::new(halfopen_metrics { inner, prometheus_text: OnceLock::new() }));
        Ok(())
    })
}

/// Frees a metrics snapshot, and every `halfopen_text` that it returned. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_metrics_free(metrics: Option<Box<halfopen_metrics>>) {
    drop(metrics);
}

/// Formats the metrics in the Prometheus text format, version 0.0.4.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_metrics_prometheus_text(
    metrics: Option<&halfopen_metrics>,
    out: Option<&mut MaybeUninit<halfopen_text>>,
) -> halfopen_status {
    catch_panic(|| {
        let (metrics, out) = (require_non_null(metrics)?, require_non_null(out)?);
        out.write(
            metrics.prometheus_text.get_or_init(|| metrics.inner.to_string()).as_str().into(),
        );
        Ok(())
    })
}

/// Reads one metric, or returns `HALFOPEN_NONE` if `family_index` is out of range.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_metrics_family(
    metrics: Option<&halfopen_metrics>,
    family_index: usize,
    out: *mut halfopen_metric_family,
) -> halfopen_status {
    catch_panic(|| {
        // SAFETY: the header requires a correct `size`.
        let out = unsafe { Output::new(out) }?;
        let family = require_non_null(metrics)?.get_family(family_index)?;
        out.write(halfopen_metric_family {
            size: halfopen_metric_family::SIZE,
            kind: match family.kind {
                MetricKind::Counter => HALFOPEN_METRIC_COUNTER,
                MetricKind::Gauge => HALFOPEN_METRIC_GAUGE,
                MetricKind::Histogram => HALFOPEN_METRIC_HISTOGRAM,
            },
            name: family.name.into(),
            help: family.help.into(),
            rows: family.rows.len(),
        });
        Ok(())
    })
}

/// Reads one series of a metric, or returns `HALFOPEN_NONE` if an index is out of range.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_metrics_row(
    metrics: Option<&halfopen_metrics>,
    family_index: usize,
    row_index: usize,
    out: *mut halfopen_row,
) -> halfopen_status {
    catch_panic(|| {
        // SAFETY: the header requires a correct `size`.
        let out = unsafe { Output::new(out) }?;
        let row = require_non_null(metrics)?.get_row(family_index, row_index)?;
        let labels: [(&str, &str); _] = std::array::from_fn(|index| {
            row.labels.get(index).map_or(("", ""), |(name, value)| (name, value))
        });
        out.write(halfopen_row {
            size: halfopen_row::SIZE,
            labels: row.labels.len().min(labels.len()) as u32,
            suffix: row.suffix.into(),
            label_names: labels.map(|(name, _)| name.into()),
            label_values: labels.map(|(_, value)| value.into()),
            value: row.value,
        });
        Ok(())
    })
}

/// Reads one label of a series, or returns `HALFOPEN_NONE` if an index is out of range.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_metrics_get_label(
    metrics: Option<&halfopen_metrics>,
    family_index: usize,
    row_index: usize,
    label_index: usize,
    name: Option<&mut MaybeUninit<halfopen_text>>,
    value: Option<&mut MaybeUninit<halfopen_text>>,
) -> halfopen_status {
    catch_panic(|| {
        let (name, value) = (require_non_null(name)?, require_non_null(value)?);
        let row = require_non_null(metrics)?.get_row(family_index, row_index)?;
        let (label_name, label_value) = row.labels.get(label_index).ok_or(HALFOPEN_NONE)?;
        name.write((*label_name).into());
        value.write((&**label_value).into());
        Ok(())
    })
}
