//! Runs scenario files through the Rust API. `ffi-tests/README.md` defines the format.

use halfopen::{Breaker, Builder, Config, ConfigError, ManualClock, Outcome, Permit};
use std::collections::HashMap;
use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

type CommandResult<T = ()> = Result<T, Box<dyn Error>>;

#[derive(Default)]
struct Scenario {
    clock: ManualClock,
    breaker: Option<Breaker>,
    permits: HashMap<String, Permit<'static>>,
    /// Unrecorded permits whose ID was reused. Dropping one would record a failure.
    leaked_permits: Vec<Permit<'static>>,
}

impl Scenario {
    fn run_command(&mut self, tokens: &[&str]) -> CommandResult {
        match *tokens {
            ["config", ref settings @ ..] => {
                self.clock = ManualClock::new();
                self.breaker = Some(self.build_breaker(settings)?);
            }
            ["invalid", expected_word, ref settings @ ..] => {
                let message = self
                    .build_breaker(settings)
                    .err()
                    .ok_or("the settings were accepted")?
                    .to_string();
                if !message.contains(expected_word) {
                    return Err(format!("unexpected error message: {message}").into());
                }
            }
            ["acquire", id, "admitted"] => {
                let permit = self.get_breaker()?.try_acquire()?.into_owned();
                self.leaked_permits.extend(self.permits.insert(id.to_owned(), permit));
            }
            ["acquire", _, "rejected", ref checks @ ..] => {
                let rejected =
                    self.get_breaker()?.try_acquire().err().ok_or("the call was admitted")?;
                let retry_after =
                    rejected.retry_after().map(|retry_after| retry_after.as_millis() as u64);
                check_values(checks, &[("retry_after", retry_after)])?;
            }
            ["record", id, outcome_name] => self
                .permits
                .remove(id)
                .ok_or("no such permit")?
                .record(parse_outcome(outcome_name)?),
            ["call", outcome_name] => self.run_command(&["call", outcome_name, "1"])?,
            ["call", outcome_name, count] => {
                let outcome = parse_outcome(outcome_name)?;
                for _ in 0..count.parse::<u64>()? {
                    self.get_breaker()?.try_acquire()?.record(outcome);
                }
            }
            ["advance", millis] => self.clock.advance(Duration::from_millis(millis.parse()?)),
            ["force_open"] => self.get_breaker()?.force_open(),
            ["force_closed"] => self.get_breaker()?.force_closed(),
            ["reset"] => self.get_breaker()?.reset(),
            ["trip", millis] => self.get_breaker()?.trip(Duration::from_millis(millis.parse()?)),
            ["expect", state, ref checks @ ..] => {
                let snapshot = self.get_breaker()?.snapshot();
                if snapshot.state.to_string() != state {
                    return Err(format!("the state is {}", snapshot.state).into());
                }
                let window = snapshot.window;
                let counts =
                    [("calls", window.calls), ("failures", window.failures), ("slow", window.slow)];
                check_values(checks, &counts.map(|(name, count)| (name, Some(count))))?;
            }
            _ => return Err("unknown command".into()),
        }
        Ok(())
    }

    fn build_breaker(&self, settings: &[&str]) -> Result<Breaker, ConfigError> {
        let mut config = Config::default();
        for setting in settings {
            let (name, text) = setting.split_once('=').unwrap_or((setting, ""));
            config.set(name, text)?;
        }
        Builder::from(config).clock(&self.clock).build()
    }

    fn get_breaker(&self) -> CommandResult<&Breaker> {
        Ok(self.breaker.as_ref().ok_or("no preceding config command")?)
    }
}

fn parse_outcome(outcome_name: &str) -> CommandResult<Outcome> {
    match outcome_name {
        "success" => Ok(Outcome::Success),
        "failure" => Ok(Outcome::Failure),
        "ignore" => Ok(Outcome::Ignored),
        _ => Err("unknown outcome".into()),
    }
}

/// Compares each `NAME=NUMBER` in `checks` with `actual_values`.
fn check_values(checks: &[&str], actual_values: &[(&str, Option<u64>)]) -> CommandResult {
    for check in checks {
        let (name, expected) = check.split_once('=').ok_or("expected NAME=NUMBER")?;
        let (_, value) = actual_values
            .iter()
            .find(|(actual_name, _)| *actual_name == name)
            .ok_or("unknown check")?;
        let value = value.ok_or(format!("{name} is absent"))?;
        if value != expected.parse::<u64>()? {
            return Err(format!("{name} is {value}, expected {expected}").into());
        }
    }
    Ok(())
}

/// Returns whether each scenario in the file passed.
fn run_file(path: &str) -> CommandResult<Vec<bool>> {
    let mut results = Vec::new();
    let mut scenario = Scenario::default();
    let text = fs::read_to_string(path)?.replace("\r\n", "\n");
    if text.contains('\r') {
        return Err("lines must end in LF or CRLF".into());
    }
    for (line_number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let tokens: Vec<&str> = line.split_whitespace().collect();
        match (tokens.first(), results.last_mut()) {
            (None, _) => {}
            (Some(token), _) if token.starts_with('#') => {}
            (Some(&"scenario"), _) => {
                scenario = Scenario::default();
                results.push(true);
            }
            (_, None) => {
                return Err(format!("line {line_number} precedes the first scenario").into());
            }
            (_, Some(false)) => {}
            (_, Some(passed)) => {
                if let Err(error) = scenario.run_command(&tokens) {
                    println!("{path}:{line_number}: {line}: {error}");
                    *passed = false;
                }
            }
        }
    }
    Ok(results)
}

fn main() -> ExitCode {
    let mut results = Vec::new();
    for path in env::args().skip(1) {
        results.extend(run_file(&path).unwrap_or_else(|error| {
            println!("{path}: {error}");
            vec![false]
        }));
    }
    let passed = results.iter().filter(|&&passed| passed).count();
    println!("{passed} passed, {} failed", results.len() - passed);
    if passed == results.len() && passed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
