//! Mutation testing: injects one fault at a time, and fails unless a model detects each.
//!
//! If there are arguments, only the mutants whose name contains one of them are run.

mod catalog;
mod mutant;
mod runner;

use mutant::Mutant;
use runner::Runner;
use std::path::Path;
use std::process::ExitCode;
use std::{env, io};

fn main() -> io::Result<ExitCode> {
    let repository_root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
    let runner = Runner::new(&repository_root)?;
    let filters: Vec<_> = env::args().skip(1).collect();
    let is_selected = |mutant: &&Mutant| {
        filters.is_empty() || filters.iter().any(|filter| mutant.name.contains(filter))
    };
    let mutants: Vec<_> =
        catalog::MUTANT_GROUPS.iter().copied().flatten().filter(is_selected).collect();

    let mut caught_count = 0;
    for mutant in &mutants {
        match runner.run_mutant(mutant)? {
            Ok(()) => {
                caught_count += 1;
                println!("caught  {}: {}", mutant.name, mutant.assertion);
            }
            Err(reason) => println!("MISSED  {}: {reason}", mutant.name),
        }
    }
    println!("{caught_count} of {} caught", mutants.len());
    let is_success = caught_count == mutants.len() && caught_count > 0;
    Ok(if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
