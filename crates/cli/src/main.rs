//! The `halfopen` command: argument parsing, dispatch and exit codes.

mod check;
mod cluster;
mod describe;
mod format;
mod html;
mod import;
mod input;
mod output;
mod play;
mod policy_args;
mod replay;
mod resolved_policy;
mod screen;
mod simulate;
mod simulation;
mod table;
mod value_parsers;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use halfopen::State;
use std::io;
use std::process::ExitCode;

const EXIT_CODE_HELP: &str =
    "Exit codes: 0 success, 1 invalid input or runtime error, 2 usage error.";

/// Validate, simulate and replay circuit breaker policies, and control a cluster's breakers
#[derive(Parser)]
#[command(name = "halfopen", version, after_help = EXIT_CODE_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON instead of text
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Args),
    Import(import::Args),
    Simulate(simulate::Args),
    Replay(replay::Args),
    Play(play::Args),
    /// Show the state of a cluster's breakers
    Status(cluster::StatusArgs),
    /// Make a breaker reject all calls on every node of a cluster
    ForceOpen(cluster::ForceArgs),
    /// Make a breaker admit all calls on every node of a cluster
    ForceClosed(cluster::ForceArgs),
    /// Clear a breaker's override and close it on every node of a cluster
    Reset(cluster::BreakerArgs),
}

fn main() -> ExitCode {
    let is_broken_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    let (message, exit_code) = match parse_args().map(run_command) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        // A reader such as `head` closed standard output early, which is not an error.
        Ok(Err(error)) if error.downcast_ref().is_some_and(is_broken_pipe) => {
            return ExitCode::SUCCESS;
        }
        Ok(Err(error)) => (format!("error: {error:#}"), 1),
        Err(help) if !help.use_stderr() => help.exit(),
        Err(usage_error) => (usage_error.to_string(), 2),
    };
    for line in redact_credentials(message).lines() {
        eprintln!("{}", format::escape_control_chars(line));
    }
    ExitCode::from(exit_code)
}

fn parse_args() -> Result<Cli, clap::Error> {
    match Cli::try_parse()? {
        Cli { command: Command::Play(_), json: true } => {
            Err(Cli::command().error(ErrorKind::ArgumentConflict, "play does not support --json"))
        }
        cli => Ok(cli),
    }
}

fn run_command(Cli { command, json }: Cli) -> anyhow::Result<()> {
    let output = match command {
        Command::Check(args) => check::run_command(&args)?,
        Command::Import(args) => import::run_command(&args)?,
        Command::Simulate(args) => simulate::run_command(&args)?,
        Command::Replay(args) => replay::run_command(&args)?,
        Command::Play(args) => return play::run_command(&args),
        Command::Status(args) => return cluster::print_status(&args, json),
        Command::ForceOpen(args) => cluster::force_state(&args, State::ForcedOpen)?,
        Command::ForceClosed(args) => cluster::force_state(&args, State::ForcedClosed)?,
        Command::Reset(args) => cluster::reset_breaker(&args)?,
    };
    Ok(output.print(json)?)
}

/// Masks the credentials of every URL argument, because an error `message` may quote any argument.
fn redact_credentials(message: String) -> String {
    std::env::args_os().fold(message, |message, argument| {
        let argument = argument.to_string_lossy();
        match argument.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@')) {
            Some((credentials, _)) => message.replace(&format!("{credentials}@"), "***@"),
            None => message,
        }
    })
}
