//! Plots one counter over time, in SVG.

use super::axis::{BOTTOM, LEFT, RIGHT, TOP, TimeAxis, ValueAxis};
use super::escape::escape_html;
use crate::format::format_number;
use crate::simulation::{Counter, Nanos, Timeline, to_seconds};
use jiff::Timestamp;
use std::fmt::{self, Formatter};
use std::ops::Range;

const MAX_TOOLTIPS: usize = 100;

/// The data that all plots of a page share.
pub struct PlotData<'a> {
    /// The name and timeline of each run. All timelines have the same interval and length.
    pub series: Vec<(&'a str, &'a Timeline)>,
    /// The time range to shade.
    pub outage: Option<Range<Nanos>>,
    /// The wall-clock time at simulated time zero, if there is one.
    pub start_timestamp: Option<Timestamp>,
}

impl PlotData<'_> {
    pub(super) fn write_legend(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut write_entry =
            |symbol: &str, name| write!(f, "<span><svg>{symbol}</svg>{}</span>", escape_html(name));
        for (index, (name, _)) in self.series.iter().enumerate() {
            write_entry(&format!(r#"<path class="line series-{index}" d="M0 5H28"/>"#), name)?;
        }
        if self.outage.is_some() {
            // Drawn twice, because the shading is too faint to see at this size.
            write_entry(&r#"<rect class="outage" width="28" height="10"/>"#.repeat(2), "outage")?;
        }
        Ok(())
    }
}

pub struct Plot {
    counter: Counter,
    title: &'static str,
    subtitle: &'static str,
}

impl Plot {
    pub const DEPENDENCY_LOAD: Self =
        Self::new(Counter::Attempts, "Load on the dependency", "attempts per second");
    pub const COMPLETED_CALLS: Self =
        Self::new(Counter::CompletedCalls, "Completed calls", "calls per second");
    pub const ERRORS: Self = Self::new(Counter::FailedCalls, "Errors", "calls per second");
    pub const FALLBACKS: Self = Self::new(
        Counter::RejectedCalls,
        "Fallbacks",
        "calls per second rejected by the breaker or bulkhead",
    );

    pub const fn new(counter: Counter, title: &'static str, subtitle: &'static str) -> Self {
        Self { counter, title, subtitle }
    }

    pub(super) fn write_figure(&self, f: &mut Formatter<'_>, data: &PlotData<'_>) -> fmt::Result {
        let Self { counter, title, subtitle } = *self;
        let chart = Chart::new(counter, data);
        writeln!(f, "<figure><figcaption><h2>{title}</h2><small>{subtitle}</small></figcaption>")?;
        writeln!(f, r#"<svg viewBox="0 0 560 205" role="img" aria-label="{title}">"#)?;
        if let Some(outage) = &data.outage {
            chart.write_band(f, "outage", to_seconds(outage.start)..to_seconds(outage.end), "")?;
        }
        chart.write_axes(f)?;
        chart.write_lines(f)?;
        chart.write_tooltips(f)?;
        writeln!(f, "</svg></figure>")
    }
}

/// One counter's values and the axes that fit them.
struct Chart<'a> {
    /// The name of each run, and its value in each interval.
    series: Vec<(&'a str, Vec<f64>)>,
    interval_seconds: f64,
    time_axis: TimeAxis,
    value_axis: ValueAxis,
}

impl<'a> Chart<'a> {
    fn new(counter: Counter, data: &PlotData<'a>) -> Self {
        let compute_means = |timeline: &Timeline| -> Vec<_> {
            timeline.iter_deltas().map(|delta| delta.compute_mean(counter)).collect()
        };
        let series: Vec<_> =
            data.series.iter().map(|&(name, timeline)| (name, compute_means(timeline))).collect();
        let interval_seconds = to_seconds(data.series[0].1.interval);
        let total_seconds = series[0].1.len().max(1) as f64 * interval_seconds;
        let max_value = series.iter().flat_map(|(_, values)| values).copied().fold(0.0, f64::max);
        Self {
            series,
            interval_seconds,
            time_axis: TimeAxis { total_seconds, start_timestamp: data.start_timestamp },
            value_axis: ValueAxis::new(max_value, matches!(counter, Counter::OpenBreakerNanos)),
        }
    }

    /// Writes a full-height rectangle that spans `seconds` and contains `child_markup`.
    fn write_band(
        &self,
        f: &mut Formatter<'_>,
        class: &str,
        seconds: Range<f64>,
        child_markup: &str,
    ) -> fmt::Result {
        let x = self.time_axis.to_x(seconds.start);
        let (width, height) = (self.time_axis.to_x(seconds.end) - x, BOTTOM - TOP);
        write!(f, r#"<rect class="{class}" x="{x:.1}" y="{TOP}" width="{width:.1}" "#)?;
        writeln!(f, r#"height="{height}">{child_markup}</rect>"#)
    }

    fn write_axes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for value in self.value_axis.iter_ticks() {
            let (x, y, label) = (LEFT - 6.0, self.value_axis.to_y(value), format_number(value));
            write!(f, r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/>"#)?;
            writeln!(f, r#"<text x="{x}" y="{y:.1}" dy="4" text-anchor="end">{label}</text>"#)?;
        }
        for (seconds, label) in self.time_axis.iter_ticks() {
            let (x, y) = (self.time_axis.to_x(seconds), BOTTOM);
            write!(f, r#"<path class="grid" d="M{x:.1} {y}v5"/>"#)?;
            writeln!(f, r#"<text x="{x:.1}" y="{y}" dy="19" text-anchor="middle">{label}</text>"#)?;
        }
        Ok(())
    }

    fn write_lines(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (series_index, (_, values)) in self.series.iter().enumerate() {
            write!(f, r#"<polyline class="line series-{series_index}" points=""#)?;
            for (index, value) in values.iter().enumerate() {
                let x = self.time_axis.to_x((index as f64 + 0.5) * self.interval_seconds);
                write!(f, "{x:.1},{:.1} ", self.value_axis.to_y(*value))?;
            }
            writeln!(f, r#""/>"#)?;
        }
        Ok(())
    }

    /// Writes transparent bands with a `<title>`, which a browser shows on hover.
    fn write_tooltips(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let interval_count = self.series[0].1.len();
        let band_size = interval_count / MAX_TOOLTIPS + 1;
        for start in (0..interval_count).step_by(band_size) {
            let end = interval_count.min(start + band_size);
            let format_mean = |(name, values): &(&str, Vec<f64>)| {
                let mean = values[start..end].iter().sum::<f64>() / (end - start) as f64;
                format!("{}: {}\n", escape_html(name), format_number(mean))
            };
            let tooltip: String = self.series.iter().map(format_mean).collect();
            let seconds = start as f64 * self.interval_seconds..end as f64 * self.interval_seconds;
            self.write_band(f, "hover", seconds, &format!("<title>{tooltip}</title>"))?;
        }
        Ok(())
    }
}
