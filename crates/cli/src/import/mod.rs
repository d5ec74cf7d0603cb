//! `halfopen import`: converts Resilience4j's Spring YAML to a config file.

mod convert;
mod converted_policy;
mod entry;
mod inherit;
mod render;
mod setting_limits;
mod spring;
mod yaml;

use crate::output::CommandOutput;
use anyhow::{Context, Result, ensure};
use halfopen::ConfigFile;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

/// Convert Resilience4j's Spring YAML to a halfopen config file
///
/// Each instance becomes a policy, with Resilience4j's defaults and all inherited values made
/// explicit. Comments list each key that has no equivalent, and each approximated setting.
#[derive(clap::Args)]
pub struct Args {
    /// An application.yml; - reads standard input. Later files override earlier ones
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The active Spring profiles
    #[arg(long = "profile", value_name = "NAME", value_delimiter = ',')]
    profiles: Vec<String>,
}

pub fn run_command(args: &Args) -> Result<CommandOutput> {
    let entries = spring::load_entries(&args.files, &args.profiles)?;
    let instances = inherit::resolve_instances(&entries)?;
    ensure!(
        !instances.is_empty(),
        "{}: no instances or configs under resilience4j.circuitbreaker, retry, bulkhead or \
         timelimiter{}",
        args.files[0].display(),
        if entries.iter().any(|entry| entry.is_handled()) { " (try --profile)" } else { "" }
    );
    let policies = (instances.iter())
        .map(|(name, instance)| convert::convert_instance(name, instance))
        .collect::<Result<Vec<_>>>()?;
    convert::annotate_unhandled_entries(&entries);

    let output = render::render_output(&policies, &entries)?;
    ConfigFile::parse("the generated config", &output.text).context("conversion failed")?;
    let note_count = policies.iter().map(|policy| policy.notes.len()).sum::<usize>()
        + entries.iter().map(|entry| entry.get_notes().len()).sum::<usize>();
    if note_count > 0 && !io::stdout().is_terminal() {
        eprintln!("Review the comments in the output: {note_count} in total.");
    }
    Ok(output)
}
