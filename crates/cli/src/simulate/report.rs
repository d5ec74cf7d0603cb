//! The results of `simulate`, as text, JSON and HTML.

use super::scenario::{RunResult, Scenario};
use crate::format::{format_duration_approx, format_number, format_with_percent, wrap_text};
use crate::html::{Page, Plot, PlotData};
use crate::simulation::Counter;
use crate::table::Table;
use anyhow::Result;
use serde_json::{Value, json};
use std::fmt::{self, Display};
use std::path::Path;
use std::time::Duration;

const PLOTS: [Plot; 6] = [
    Plot::DEPENDENCY_LOAD,
    Plot::new(Counter::ActiveCallNanos, "Threads in use", "summed over all pods"),
    Plot::COMPLETED_CALLS,
    Plot::ERRORS,
    Plot::FALLBACKS,
    Plot::new(Counter::OpenBreakerNanos, "Open breakers", "open or half-open, one breaker per pod"),
];

pub struct SimulationReport<'a> {
    pub scenario: &'a Scenario,
    pub runs: Vec<RunResult>,
}

impl SimulationReport<'_> {
    pub fn write_html(&self, path: &Path) -> Result<()> {
        let page = Page {
            title: "Outage simulation",
            summary: &self.scenario.format_summary(),
            main_table: &self.build_table(),
            plots: &PLOTS,
            plot_data: PlotData {
                series: self.runs.iter().map(|run| (&*run.policy_name, &run.timeline)).collect(),
                outage: Some(self.scenario.get_outage_range()),
                start_timestamp: None,
            },
            detail_tables: &[],
        };
        page.write_file(path)
    }

    pub fn to_json(&self) -> Value {
        json!({ "runs": self.runs.iter().map(run_to_json).collect::<Value>() })
    }

    fn build_table(&self) -> Table {
        let format_outage_mean =
            |counter| move |run: &RunResult| format_number(run.outage_totals.compute_mean(counter));
        let format_call_count = |counter| {
            move |run: &RunResult| {
                format_with_percent(run.totals[counter], run.totals[Counter::Calls])
            }
        };
        let format_time = |time: Option<Duration>, placeholder: &str| {
            time.map_or(placeholder.to_owned(), format_duration_approx)
        };
        Table::compare_items(
            &self.runs,
            &[
                ("", &|run| run.policy_name.clone()),
                ("During the outage", &|_| String::new()),
                ("  Load, attempts/s", &format_outage_mean(Counter::Attempts)),
                ("  Amplification", &|run| {
                    format!("{:.2}x", run.outage_totals.compute_amplification())
                }),
                ("  Threads in use", &format_outage_mean(Counter::ActiveCallNanos)),
                ("  Probes/s", &format_outage_mean(Counter::Probes)),
                ("Entire run", &|_| String::new()),
                ("  Peak threads", &|run| format_number(run.peak_threads as f64)),
                ("  Errors", &format_call_count(Counter::FailedCalls)),
                ("  Fallbacks", &format_call_count(Counter::RejectedCalls)),
                ("  Trips", &|run| format_number(run.trip_count as f64)),
                ("  Time to trip", &|run| format_time(run.time_to_trip, "-")),
                ("  Time to recover", &|run| format_time(run.time_to_recover, "not recovered")),
            ],
        )
    }
}

impl Display for SimulationReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let summary = wrap_text(&self.scenario.format_summary(), 80).join("\n");
        write!(f, "{summary}\n\n{}", self.build_table())
    }
}

fn run_to_json(run: &RunResult) -> Value {
    let RunResult { outage_totals, totals, .. } = run;
    json!({
        "name": run.policy_name,
        "outage": {
            "attempts_per_second": outage_totals.compute_mean(Counter::Attempts),
            "amplification": outage_totals.compute_amplification(),
            "threads": outage_totals.compute_mean(Counter::ActiveCallNanos),
            "probes_per_second": outage_totals.compute_mean(Counter::Probes),
        },
        "calls": totals[Counter::Calls] as u64,
        "answers": totals[Counter::CompletedCalls] as u64,
        "errors": totals[Counter::FailedCalls] as u64,
        "fallbacks": totals[Counter::RejectedCalls] as u64,
        "most_threads": run.peak_threads,
        "trips": run.trip_count,
        "seconds_to_trip": run.time_to_trip.as_ref().map(Duration::as_secs_f64),
        "seconds_to_recover": run.time_to_recover.as_ref().map(Duration::as_secs_f64),
    })
}
