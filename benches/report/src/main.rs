//! Writes benchmark results into the docs, or compares two sets of results.

mod compare;
mod docs;
mod headline;
mod results;
mod table;
mod targets;

use anyhow::{Result, bail};
use std::env;
use std::path::Path;

const USAGE: &str = "usage: halfopen-bench-report update-docs
       halfopen-bench-report compare BASELINE_DIRECTORY CURRENT_DIRECTORY";

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["update-docs"] => docs::update_docs(),
        ["compare", baseline, current] => {
            compare::compare_directories(Path::new(baseline), Path::new(current))
        }
        _ => bail!(USAGE),
    }
}
