//! `halfopen simulate`: compares policies with two baselines during one outage.

mod report;
mod scenario;

use crate::output::CommandOutput;
use crate::policy_args::PolicyArgs;
use crate::resolved_policy::ResolvedPolicy;
use anyhow::Result;
use report::SimulationReport;
use scenario::Scenario;
use std::path::PathBuf;
use std::{panic, thread};

/// Simulate an outage, and compare your policies with no defence and with naive retries
///
/// Calls arrive at random, are idempotent, and hold a thread until they end. Each pod runs its own
/// instance of the policy on a manual clock. The same arguments always give the same result.
#[derive(clap::Args)]
pub struct Args {
    /// Write timeline plots to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    scenario: Scenario,
    #[command(flatten)]
    policies: PolicyArgs,
}

pub fn run_command(args: &Args) -> Result<CommandOutput> {
    let scenario = &args.scenario;
    scenario.validate_args()?;
    let mut policies = vec![
        ResolvedPolicy::create_baseline("no defence", 1)?,
        ResolvedPolicy::create_baseline("naive retries", scenario.naive_attempts)?,
    ];
    policies.extend(args.policies.resolve_policies()?);
    let runs = thread::scope(|scope| {
        let threads: Vec<_> =
            policies.iter().map(|policy| scope.spawn(|| scenario.run_policy(policy))).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results.map(|result| result.unwrap_or_else(|error| panic::resume_unwind(error))).collect()
    });

    let report = SimulationReport { scenario, runs };
    if let Some(path) = &args.report {
        report.write_html(path)?;
    }
    Ok(CommandOutput { text: report.to_string(), json: report.to_json() })
}
