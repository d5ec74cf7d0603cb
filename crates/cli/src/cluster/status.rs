//! `halfopen status`.

use super::operator::{ConnectionArgs, find_breaker, parse_breaker_name};
use super::view::{breaker_to_json, format_breaker_table, format_node_table};
use crate::format::escape_control_chars;
use crate::output::CommandOutput;
use crate::screen::{Key, Screen};
use anyhow::Result;
use crossterm::style::Stylize;
use halfopen::cluster::Operator;
use serde_json::{Value, json};
use std::io::{self, Write};
use std::thread;
use std::time::Duration;

const REFRESH_INTERVAL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct StatusArgs {
    /// Show only this breaker, with one row per node
    #[arg(value_parser = parse_breaker_name)]
    name: Option<String>,
    /// Refresh every second, until q or Ctrl-C
    #[arg(short, long)]
    watch: bool,
    #[command(flatten)]
    connection: ConnectionArgs,
}

pub fn print_status(args: &StatusArgs, as_json: bool) -> Result<()> {
    let mut operator = args.connection.connect_operator()?;
    let name = args.name.as_deref();
    if !args.watch {
        return Ok(read_status(&mut operator, name)?.print(as_json)?);
    }
    // Errors are displayed instead of returned, so that the watch survives a Redis outage.
    let poll_status = || {
        read_status(&mut operator, name).unwrap_or_else(|error| CommandOutput {
            text: format!("error: {}\n", escape_control_chars(&error.to_string())),
            json: json!({ "error": error.to_string() }),
        })
    };
    if as_json || !Screen::is_available() {
        stream_status(poll_status, as_json)
    } else {
        watch_full_screen(poll_status)
    }
}

fn read_status(operator: &mut Operator, name: Option<&str>) -> Result<CommandOutput> {
    let (text, breakers) = match name {
        Some(name) => {
            let breaker = find_breaker(operator, name)?;
            (format_node_table(&breaker), vec![breaker])
        }
        None => {
            let breakers = operator.breakers()?;
            (format_breaker_table(&breakers), breakers)
        }
    };
    let json = json!({ "breakers": breakers.iter().map(breaker_to_json).collect::<Value>() });
    Ok(CommandOutput { text, json })
}

fn stream_status(mut poll_status: impl FnMut() -> CommandOutput, as_json: bool) -> Result<()> {
    loop {
        let output = poll_status();
        writeln!(io::stdout(), "{}", if as_json { output.json.to_string() } else { output.text })?;
        thread::sleep(REFRESH_INTERVAL);
    }
}

fn watch_full_screen(mut poll_status: impl FnMut() -> CommandOutput) -> Result<()> {
    let mut screen = Screen::new()?;
    loop {
        let now = jiff::Timestamp::now().strftime("%H:%M:%S");
        let text = format!("{now} UTC, refreshed every second; q quits\n\n{}", poll_status().text);
        let lines = text.lines().map(|line| vec![line.to_owned().stylize()]);
        screen.draw_frame(|_, _| lines.collect())?;
        if let Some(Key::Quit) = screen.poll_key(REFRESH_INTERVAL)? {
            return Ok(());
        }
    }
}
