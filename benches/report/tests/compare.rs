//! Runs the `compare` subcommand on temporary directories.

use std::fs;
use std::process::Command;
use tempfile::TempDir;

/// Relative paths, each with its CSV rows.
type Files<'a> = &'a [(&'a str, &'a str)];

fn create_directory(files: Files) -> TempDir {
    let directory = TempDir::new().unwrap();
    for (relative_path, rows) in files {
        let path = directory.path().join(relative_path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("case,threads,ours_ns,peer,peer_ns\n{rows}\n")).unwrap();
    }
    directory
}

/// Returns whether the command succeeded, and its stdout followed by its stderr.
fn run_compare(baseline: Files, current: Files) -> (bool, String) {
    let (baseline, current) = (create_directory(baseline), create_directory(current));
    let output = Command::new(env!("CARGO_BIN_EXE_halfopen-bench-report"))
        .arg("compare")
        .args([baseline.path(), current.path()])
        .env("RUST_LIB_BACKTRACE", "0")
        .output()
        .unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn passes_if_each_minimum_is_at_most_five_percent_slower() {
    let (is_success, output) = run_compare(
        &[("1/rust.csv", "a,1,100,peer,9"), ("2/rust.csv", "a,1,300,peer,9"), ("latency.md", "")],
        &[("rust-1.csv", "a,1,400,,"), ("rust-2.csv", "a,1,105,,"), ("rust.3.csv", "a,1,500,,")],
    );
    assert_eq!(output, "1 baseline rows: 0 more than 5% slower, 0 missing\n");
    assert!(is_success);
}

#[test]
fn lists_slower_and_missing_rows_by_language_case_and_thread_count() {
    let (is_success, output) = run_compare(
        &[
            ("go.csv", "a,1,10,,\nb,1,10,,"),
            ("rust-1.csv", "a,1,100,,\na,2,200,,"),
            ("rust-2.csv", "a,2,100,,"),
        ],
        &[("go.csv", "a,1,10,,"), ("rust.csv", "a,1,100,,\na,2,105.1,,")],
    );
    let expected_lines = [
        "missing go b threads=1",
        "slower  rust a threads=2: 100.00 ns -> 105.10 ns (+5.1%)",
        "Error: 4 baseline rows: 1 more than 5% slower, 1 missing",
    ];
    assert_eq!(output.lines().collect::<Vec<_>>(), expected_lines);
    assert!(!is_success);
}

#[test]
fn rejects_empty_and_malformed_results() {
    let cases: [(Files, &str); 3] = [
        (&[], "no result rows"),
        (&[("go.csv", "a,1,fast,,")], "go.csv"),
        (&[("go.csv", "a,1,NaN,,")], "ours_ns of a must be positive"),
    ];
    for (current, expected_message) in cases {
        let (is_success, output) = run_compare(&[("go.csv", "a,1,10,,")], current);
        assert!(!is_success && output.contains(expected_message), "{output}");
    }
}
