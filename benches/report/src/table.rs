//! Renders one language's results as a Markdown table.

use crate::results::Row;
use crate::targets::get_target_speedup;
use std::collections::BTreeSet;
use std::fmt::{self, Write};

/// The table has one line per case, in order of first occurrence, and one column per thread count.
pub fn render_table(language: &str, rows: &[Row]) -> Result<String, fmt::Error> {
    let thread_counts: BTreeSet<u32> = rows.iter().map(|row| row.thread_count).collect();
    let mut table = String::from("| Case | Fastest peer |");
    for &count in &thread_counts {
        write!(table, " {count} thread{} |", if count == 1 { "" } else { "s" })?;
    }
    write!(table, "\n|{}\n", " --- |".repeat(2 + thread_counts.len()))?;
    let mut seen_cases = BTreeSet::new();
    for case in rows.iter().map(|row| &row.case).filter(|&case| seen_cases.insert(case)) {
        let case_rows: Vec<_> = rows.iter().filter(|row| row.case == *case).collect();
        let mut peer_names: Vec<_> =
            case_rows.iter().filter_map(|row| Some(&*row.fastest_peer.as_ref()?.name)).collect();
        peer_names.dedup();
        write!(table, "| `{case}` | {} |", peer_names.join("; "))?;
        for &count in &thread_counts {
            let row = case_rows.iter().find(|row| row.thread_count == count);
            write!(table, " {} |", row.map(|row| format_cell(language, row)).unwrap_or_default())?;
        }
        table.push('\n');
    }
    Ok(table)
}

/// Uses bold if the peer is faster, or if the speedup is below its target.
fn format_cell(language: &str, row: &Row) -> String {
    let Some(peer) = &row.fastest_peer else { return format_ns(row.ours_ns) };
    let speedup = peer.compute_speedup(row.ours_ns);
    let times = format!("{} / {}", format_ns(row.ours_ns), format_ns(peer.time_ns));
    match get_target_speedup(language, &row.case, row.thread_count) {
        _ if speedup < 1.0 => format!("{times} = **{:.1}x slower**", row.ours_ns / peer.time_ns),
        Some(target) if speedup < target => format!("{times} = **{speedup:.1}x, under {target}x**"),
        _ => format!("{times} = {speedup:.1}x"),
    }
}

/// Uses one decimal below 100 ns, and none otherwise.
fn format_ns(time_ns: f64) -> String {
    format!("{time_ns:.*}", usize::from(time_ns < 100.0))
}
