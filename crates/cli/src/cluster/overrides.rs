//! `halfopen force-open`, `force-closed` and `reset`.

use super::operator::{ConnectionArgs, find_breaker, parse_breaker_name};
use super::view::{breaker_to_json, describe_override};
use crate::format::{escape_control_chars, format_count};
use crate::output::CommandOutput;
use crate::value_parsers::parse_duration;
use anyhow::Result;
use halfopen::State;
use halfopen::cluster::Operator;
use serde_json::json;
use std::thread;
use std::time::{Duration, Instant};

/// A node applies an override within about a second, and then reports its new state.
const CONFIRMATION_TIMEOUT: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct BreakerArgs {
    /// The breaker's cluster_name, which defaults to the name of its policy
    #[arg(value_parser = parse_breaker_name)]
    name: String,
    #[command(flatten)]
    connection: ConnectionArgs,
}

#[derive(clap::Args)]
pub struct ForceArgs {
    #[command(flatten)]
    breaker: BreakerArgs,
    /// The duration of the override, such as 10m [default: until a reset]
    #[arg(long = "for", value_name = "TIME", value_parser = parse_duration)]
    duration: Option<Duration>,
    /// Store the override even if no node has the breaker yet
    #[arg(long = "ahead")]
    allows_unknown_name: bool,
}

/// `state` must be `ForcedOpen` or `ForcedClosed`.
pub fn force_state(args: &ForceArgs, state: State) -> Result<CommandOutput> {
    let BreakerArgs { name, connection } = &args.breaker;
    let mut operator = connection.connect_operator()?;
    if !args.allows_unknown_name {
        find_breaker(&mut operator, name)?;
    }
    match state {
        State::ForcedOpen => operator.force_open(name, args.duration)?,
        _ => operator.force_closed(name, args.duration)?,
    }
    wait_for_confirmation(&mut operator, name, state, &describe_override(state, args.duration))
}

pub fn reset_breaker(BreakerArgs { name, connection }: &BreakerArgs) -> Result<CommandOutput> {
    let mut operator = connection.connect_operator()?;
    find_breaker(&mut operator, name)?;
    operator.reset(name)?;
    wait_for_confirmation(&mut operator, name, State::Closed, "reset")
}

/// Polls until every node reports `expected_state` or `CONFIRMATION_TIMEOUT` expires.
fn wait_for_confirmation(
    operator: &mut Operator,
    name: &str,
    expected_state: State,
    description: &str,
) -> Result<CommandOutput> {
    let start = Instant::now();
    let (breaker, confirmed_count) = loop {
        let breaker = operator.breaker(name)?;
        let count = breaker.nodes.iter().filter(|node| node.state == expected_state).count();
        if count == breaker.nodes.len() || start.elapsed() >= CONFIRMATION_TIMEOUT {
            break (breaker, count);
        }
        thread::sleep(POLL_INTERVAL);
    };
    let (name, nodes) = (escape_control_chars(name), format_count(breaker.nodes.len(), "node"));
    Ok(CommandOutput {
        text: format!("{name} is {description}; confirmed by {confirmed_count} of {nodes}.\n"),
        json: json!({ "confirmed": confirmed_count, "breaker": breaker_to_json(&breaker) }),
    })
}
