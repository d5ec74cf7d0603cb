//! `halfopen check`: validates a config file and describes its policies.

mod load;
mod report;
mod trip_time;
mod warnings;

use crate::describe::describe_policy;
use crate::format::{escape_control_chars, wrap_text};
use crate::output::CommandOutput;
use crate::policy_args::require_policy;
use crate::resolved_policy::ResolvedPolicy;
use crate::value_parsers::{parse_call_rate, parse_duration};
use anyhow::Result;
use halfopen::ConfigFile;
use load::Load;
use report::LoadReport;
use serde_json::{Map, Value, json};
use std::collections::HashMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

/// Validate a config file and describe each policy
///
/// With --rate and --latency, also simulates each policy to measure its time to trip, and warns
/// about settings that do not fit that load. Warnings do not change the exit code.
#[derive(clap::Args)]
pub struct Args {
    /// A TOML config file
    file: PathBuf,
    /// Select one policy by name
    #[arg(short, long, value_name = "NAME")]
    policy: Option<String>,
    /// Calls per second from one process
    #[arg(long, requires = "latency", value_parser = parse_call_rate)]
    rate: Option<f64>,
    /// The latency of a successful call, such as 20ms
    #[arg(long, requires = "rate", value_name = "TIME", value_parser = parse_duration)]
    latency: Option<Duration>,
}

pub fn run_command(args: &Args) -> Result<CommandOutput> {
    let file = ConfigFile::read(&args.file)?;
    if let Some(name) = &args.policy {
        let all_names: Vec<_> = file.policies().map(|(name, _)| name.to_owned()).collect();
        require_policy(name, &all_names)?;
    }
    let is_selected = |name: &str| args.policy.as_ref().is_none_or(|selected| selected == name);
    let load = args.rate.zip(args.latency).map(|(rate, latency)| Load { rate, latency });

    let mut text = format!("{} is valid (version {}).\n", args.file.display(), file.version());
    let mut policies_json = Vec::new();
    // Policies with identical settings share one simulation.
    let mut report_cache = HashMap::new();
    for (name, config) in file.policies().filter(|(name, _)| is_selected(name)) {
        let policy = ResolvedPolicy::new(name, config.clone(), [])?;
        let mut topics = describe_policy(&policy);
        let mut json = json!({
            "name": name,
            "settings": to_json_object(&policy.settings),
            "description": to_json_object(&topics),
        });
        if let Some(load) = load {
            let report = report_cache
                .entry(policy.settings.clone())
                .or_insert_with(|| LoadReport::new(&policy, load));
            topics.extend(report.list_topics());
            report.add_json_fields(&mut json);
        }
        writeln!(text, "\n{}", escape_control_chars(name))?;
        for (heading, paragraph) in topics {
            writeln!(text, "  {heading:<10}{}", wrap_text(&paragraph, 68).join("\n            "))?;
        }
        policies_json.push(json);
    }
    let json = json!({ "version": file.version(), "policies": policies_json });
    Ok(CommandOutput { text, json })
}

fn to_json_object(pairs: &[(&str, String)]) -> Map<String, Value> {
    pairs.iter().map(|(key, value)| (key.to_lowercase(), json!(value))).collect()
}
