//! Usage: `check-import-cycles DIRECTORY...`
//!
//! Prints the import cycles between Rust files, between sibling Rust modules and between C or C++
//! headers under each directory. Exits with status 1 if there is one.

mod cycles;
mod headers;
mod rust;

use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use walkdir::{DirEntry, WalkDir};

fn main() -> Result<ExitCode> {
    let mut rust_files = Vec::new();
    let mut header_files = Vec::new();
    for directory in env::args_os().skip(1) {
        rust_files.extend(list_files(directory.as_ref(), &["rs"])?);
        header_files.extend(list_files(directory.as_ref(), &["h", "hpp"])?);
    }
    let file_count = rust_files.len() + header_files.len();
    ensure!(file_count > 0, "no source file found; usage: check-import-cycles DIRECTORY...");

    // A set, because a file that is part of two crates yields the same report twice.
    let mut reports = BTreeSet::new();
    for imports in rust::read_imports_by_crate(rust_files)? {
        reports.extend(cycles::describe_file_cycles(&imports));
        reports.extend(cycles::describe_module_cycles(&imports));
    }
    reports.extend(cycles::describe_file_cycles(&headers::read_includes(&header_files)?));

    let working_directory = env::current_dir()?.join("").display().to_string();
    for report in &reports {
        println!("{}", report.replace(&working_directory, ""));
    }
    println!("import cycles: {} in {file_count} files", reports.len());
    Ok(if reports.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Returns the canonical paths of the files under `directory` that have one of `extensions`,
/// except build output and hidden files.
fn list_files(directory: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let is_excluded = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() > 0 && (name == "target" || name.starts_with('.'))
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(directory).into_iter().filter_entry(|entry| !is_excluded(entry)) {
        let path = entry?.into_path();
        if extensions.iter().any(|extension| path.extension() == Some(extension.as_ref())) {
            files.push(path.canonicalize()?);
        }
    }
    Ok(files)
}
