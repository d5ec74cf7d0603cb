//! Compares `ours_ns` between two directories of result CSVs.

use crate::results::read_rows;
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::path::Path;
use walkdir::WalkDir;

const MAX_SLOWDOWN_PERCENT: f64 = 5.0;

/// The language, the case and the thread count.
type RowKey = (String, String, u32);

/// Prints each baseline row that is missing from `current_directory`, or slower there by more than
/// `MAX_SLOWDOWN_PERCENT`. Fails if there is any.
pub fn compare_directories(baseline_directory: &Path, current_directory: &Path) -> Result<()> {
    let baseline = read_minimum_times(baseline_directory)?;
    let current = read_minimum_times(current_directory)?;
    let (mut slower_count, mut missing_count) = (0, 0);
    for (key @ (language, case, thread_count), baseline_ns) in &baseline {
        let label = format!("{language} {case} threads={thread_count}");
        match current.get(key) {
            None => {
                missing_count += 1;
                println!("missing {label}");
            }
            Some(current_ns)
                if current_ns * 100.0 > baseline_ns * (100.0 + MAX_SLOWDOWN_PERCENT) =>
            {
                slower_count += 1;
                let percent = (current_ns / baseline_ns - 1.0) * 100.0;
                println!(
                    "slower  {label}: {baseline_ns:.2} ns -> {current_ns:.2} ns ({percent:+.1}%)"
                );
            }
            Some(_) => {}
        }
    }
    let summary = format!(
        "{} baseline rows: {slower_count} more than {MAX_SLOWDOWN_PERCENT}% slower, {missing_count} missing",
        baseline.len()
    );
    ensure!(slower_count + missing_count == 0, summary);
    println!("{summary}");
    Ok(())
}

/// Returns each row's minimum `ours_ns` over all CSV files under `directory`. Noise only adds time,
/// so the minimum is the most repeatable estimate.
///
/// A file's language is its name up to the first `.` or `-`: `2/rust.csv` and `rust-2.csv` are both
/// runs of `rust`.
fn read_minimum_times(directory: &Path) -> Result<BTreeMap<RowKey, f64>> {
    let mut minimum_times = BTreeMap::new();
    for entry in WalkDir::new(directory) {
        let entry = entry?;
        let file_name = entry.file_name().to_string_lossy();
        let Some(stem) = file_name.strip_suffix(".csv") else { continue };
        let language = stem.split_once(['.', '-']).map_or(stem, |(language, _)| language);
        for row in read_rows(entry.path())? {
            let key = (language.to_owned(), row.case, row.thread_count);
            let minimum_ns = minimum_times.entry(key).or_insert(row.ours_ns);
            *minimum_ns = minimum_ns.min(row.ours_ns);
        }
    }
    ensure!(!minimum_times.is_empty(), "no result rows under {}", directory.display());
    Ok(minimum_times)
}
