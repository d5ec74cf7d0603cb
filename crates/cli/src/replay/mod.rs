//! `halfopen replay`: replays a call log through one or more policies.

mod log;
mod replayer;
mod report;

use crate::output::CommandOutput;
use crate::policy_args::PolicyArgs;
use crate::resolved_policy::ResolvedPolicy;
use anyhow::{Context, Result, bail, ensure};
use log::{ColumnArgs, LogReader, RowArgs};
use replayer::{Replayer, create_keyed_deployment};
use report::ReplayReport;
use std::path::{Path, PathBuf};
use std::sync::mpsc::sync_channel;
use std::{panic, thread};

/// Replay a call log through one or more policies
///
/// Reports when and why each policy trips, how many failed calls it avoids, and how many successful
/// calls it rejects. Each row is one attempt, and is not retried.
#[derive(clap::Args)]
pub struct Args {
    /// A CSV file with a header, or a JSON Lines file; - reads standard input
    log: PathBuf,
    /// Write timeline plots to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    policies: PolicyArgs,
    #[command(flatten)]
    columns: ColumnArgs,
    #[command(flatten)]
    rows: RowArgs,
}

pub fn run_command(args: &Args) -> Result<CommandOutput> {
    let log_path = &*args.log;
    let mut policies = vec![ResolvedPolicy::create_baseline("as logged", 1)?];
    policies.extend(args.policies.resolve_policies()?);
    let reader = LogReader::open(log_path, &args.columns)?;
    let columns = reader.columns.clone();
    let deployments: Vec<_> = policies.iter().map(create_keyed_deployment).collect();
    let mut replayer = Replayer::new(log_path, &deployments);

    // One thread parses and sorts the log while this one replays it.
    let skipped_rows = thread::scope(|scope| {
        let (sender, receiver) = sync_channel(1);
        let send_batch = move |rows| sender.send(rows).ok().context("the replay has stopped");
        let reader_thread =
            scope.spawn(|| reader.read_sorted(&args.columns, &args.rows, send_batch));
        receiver.into_iter().flatten().try_for_each(|row| replayer.replay_row(row))?;
        reader_thread.join().unwrap_or_else(|error| panic::resume_unwind(error))
    })?;
    let Some(origin) = replayer.origin else {
        let detail = skipped_rows.first_error.map(|error| format!("; first error: {error}"));
        bail!("{}: no valid rows{}", log_path.display(), detail.unwrap_or_default());
    };

    let failure_count = replayer.failure_count;
    let runs = replayer.finish_runs(&policies);
    let report = ReplayReport { log_path, columns, origin, failure_count, skipped_rows, runs };
    if let Some(report_path) = &args.report {
        ensure!(!is_same_file(report_path, log_path), "--report would overwrite the log");
        report.write_html(report_path)?;
    }
    Ok(CommandOutput { text: report.to_string(), json: report.to_json() })
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    matches!((first.canonicalize(), second.canonicalize()), (Ok(a), Ok(b)) if a == b)
}
