//! The results of `replay`, as text, JSON and HTML.

use super::log::{Columns, Field, SkippedRows};
use super::replayer::RunResult;
use crate::format::{
    escape_control_chars, format_count, format_duration, format_duration_approx, format_number,
    format_with_percent, wrap_text,
};
use crate::html::{Page, Plot, PlotData};
use crate::simulation::{Counter, Nanos, OpenInterval, SECOND};
use crate::table::Table;
use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Map, Value, json};
use std::fmt::{self, Display};
use std::path::Path;
use std::time::Duration;

const MAX_TRIPS_IN_TEXT: usize = 20;
/// A log that starts before this Unix time (in 1979) is assumed to contain relative times.
const MIN_UNIX_SECONDS: i64 = 300_000_000;

const PLOTS: [Plot; 6] = [
    Plot::DEPENDENCY_LOAD,
    Plot::new(Counter::ActiveCallNanos, "Calls in flight", "threads in use, at one per call"),
    Plot::COMPLETED_CALLS,
    Plot::ERRORS,
    Plot::FALLBACKS,
    Plot::new(Counter::OpenBreakerNanos, "Open breakers", "open or half-open"),
];

pub struct ReplayReport<'a> {
    pub log_path: &'a Path,
    pub columns: Columns,
    /// The log time at simulated time zero, in nanoseconds.
    pub origin: i64,
    pub failure_count: u64,
    pub skipped_rows: SkippedRows,
    /// The baseline, which reproduces the log, followed by each policy.
    pub runs: Vec<RunResult>,
}

impl ReplayReport<'_> {
    pub fn write_html(&self, path: &Path) -> Result<()> {
        let page = Page {
            title: "Call log replay",
            summary: &self.format_summary(),
            main_table: &self.build_comparison_table(),
            plots: &PLOTS,
            plot_data: PlotData {
                series: self.runs.iter().map(|run| (&*run.policy_name, &run.timeline)).collect(),
                outage: None,
                start_timestamp: self.get_start_timestamp(),
            },
            detail_tables: &self.build_trip_tables(usize::MAX),
        };
        page.write_file(path)
    }

    pub fn to_json(&self) -> Value {
        let columns: Map<_, _> = (self.columns.iter_present())
            .map(|(field, column)| (field.get_name().to_owned(), json!(column.name)))
            .collect();
        json!({
            "calls": self.runs[0].totals[Counter::Calls] as u64,
            "failures": self.failure_count,
            "skipped": self.skipped_rows.count,
            "columns": columns,
            "policies": self.runs[1..].iter().map(|run| self.run_to_json(run)).collect::<Value>(),
        })
    }

    fn run_to_json(&self, run: &RunResult) -> Value {
        let interval_to_json = |interval: &OpenInterval| {
            json!({
                "opened": self.format_time(interval.opened_at),
                "closed": interval.closed_at.map(|time| self.format_time(time)),
                "key": Some(&interval.breaker_name).filter(|key| !key.is_empty()),
                "rule": interval.cause.name(),
                "why": interval.cause.to_string(),
                "failed_rounds": interval.failed_probe_rounds,
            })
        };
        json!({
            "name": run.policy_name,
            "trips": run.trip_log.trip_count,
            "seconds_open": get_open_seconds(run),
            "failures_spared": run.workload.failures_rejected,
            "good_calls_refused": run.workload.successes_rejected,
            "good_calls_timed_out": run.workload.successes_timed_out,
            "episodes": run.trip_log.intervals.iter().map(interval_to_json).collect::<Value>(),
        })
    }

    /// Returns the wall-clock time at simulated time zero, unless the log contains relative times.
    fn get_start_timestamp(&self) -> Option<Timestamp> {
        let timestamp = Timestamp::from_second(self.origin / SECOND as i64).ok();
        timestamp.filter(|timestamp| timestamp.as_second() > MIN_UNIX_SECONDS)
    }

    /// Formats a simulated `time` as a log time, truncated to milliseconds.
    fn format_time(&self, time: Nanos) -> String {
        let truncate_to_millis = |nanos: Nanos| Duration::from_millis(nanos / 1_000_000);
        match self.get_start_timestamp() {
            Some(start) => format!("{:.3}", start + truncate_to_millis(time)),
            None => format_duration(truncate_to_millis(time.saturating_add_signed(self.origin))),
        }
    }

    fn format_summary(&self) -> String {
        let totals = &self.runs[0].totals;
        let column_names: Vec<_> =
            self.columns.iter_present().map(|(_, column)| &*column.name).collect();
        let mut summary = format!(
            "{}: {} over {} from {}, of which {} failed. Columns used: {}.",
            self.log_path.display(),
            format_count(format_number(totals[Counter::Calls]), "call"),
            format_duration_approx(Duration::from_nanos(totals[Counter::ElapsedNanos] as u64)),
            self.format_time(0),
            format_with_percent(self.failure_count as f64, totals[Counter::Calls]),
            column_names.join(", "),
        );
        if let Some(column) = self.columns.get_column(Field::Key) {
            summary += &format!(" Each {} has its own breaker.", column.name);
        }
        if self.columns.get_column(Field::Duration).is_none() {
            summary += " There is no duration column, so every call takes 0s.";
        }
        if let Some(error) = &self.skipped_rows.first_error {
            let rows = format_count(self.skipped_rows.count, "row");
            summary += &format!(" Skipped {rows}; first error: {error}.");
        }
        summary
    }

    fn build_comparison_table(&self) -> Table {
        let completed_count = self.runs[0].totals[Counter::CompletedCalls];
        let format_failures = |count| format_with_percent(count as f64, self.failure_count as f64);
        let format_successes = |count| format_with_percent(count as f64, completed_count);
        let format_seconds = |seconds| format_duration_approx(Duration::from_secs_f64(seconds));
        Table::compare_items(
            &self.runs[1..],
            &[
                ("", &|run| run.policy_name.clone()),
                ("Trips", &|run| format_number(run.trip_log.trip_count as f64)),
                ("Time open", &|run| format_seconds(get_open_seconds(run))),
                ("Failures avoided", &|run| format_failures(run.workload.failures_rejected)),
                ("Successes rejected", &|run| format_successes(run.workload.successes_rejected)),
                ("Successes timed out", &|run| format_successes(run.workload.successes_timed_out)),
            ],
        )
    }

    /// Returns a heading and a table of at most `max_trips` trips for each policy that tripped.
    fn build_trip_tables(&self, max_trips: usize) -> Vec<(String, Table)> {
        let build_table = |RunResult { policy_name, trip_log, .. }: &RunResult| {
            let intervals = trip_log.intervals.iter().take(max_trips);
            let heading = match intervals.len() as u64 {
                count if count < trip_log.trip_count => {
                    format!("First {count} trips of {policy_name}")
                }
                _ => format!("Trips of {policy_name}"),
            };
            let mut table = Table::with_header(&["Opened", "Duration", "Key", "Cause"]);
            table.rows.extend(intervals.map(|interval| self.format_trip_row(interval)));
            if self.columns.get_column(Field::Key).is_none() {
                table.remove_column("Key");
            }
            (heading, table)
        };
        self.runs.iter().filter(|run| run.trip_log.trip_count > 0).map(build_table).collect()
    }

    fn format_trip_row(&self, interval: &OpenInterval) -> Vec<String> {
        let duration = interval.closed_at.map(|end| Duration::from_nanos(end - interval.opened_at));
        vec![
            self.format_time(interval.opened_at),
            duration.map_or("not closed".to_owned(), format_duration_approx),
            interval.breaker_name.clone(),
            format!("{} ({})", interval.cause, interval.cause.name()),
        ]
    }
}

impl Display for ReplayReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let summary = wrap_text(&escape_control_chars(&self.format_summary()), 80).join("\n");
        write!(f, "{summary}\n\n{}", self.build_comparison_table())?;
        for (heading, table) in self.build_trip_tables(MAX_TRIPS_IN_TEXT) {
            write!(f, "\n{}\n{table}", escape_control_chars(&heading))?;
        }
        Ok(())
    }
}

fn get_open_seconds(run: &RunResult) -> f64 {
    run.totals[Counter::OpenBreakerNanos] / SECOND as f64
}
