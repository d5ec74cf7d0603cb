//! The headline results: one successful call on one thread in each language.

use crate::results::{PeerResult, Row};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fmt::{self, Write};

/// The language, the case and the label.
const CASES: [(&str, &str, &str); 8] = [
    ("rust", "breaker/count/healthy", "Rust, count window"),
    ("rust", "breaker/time/healthy", "Rust, time window"),
    ("rust", "breaker/count/from-c", "C, count window"),
    ("rust", "breaker/time/from-c", "C, time window"),
    ("go", "breaker/count/healthy", "Go, count window"),
    ("go", "breaker/time/healthy", "Go, time window"),
    ("java", "breaker/count/healthy", "Java 25, count window"),
    ("java", "breaker/time/healthy", "Java 25, time window"),
];

pub struct HeadlineRow<'a> {
    label: &'static str,
    ours_ns: f64,
    peer: &'a PeerResult,
}

/// Fails if one of `CASES` has no result.
pub fn select_rows<'a>(
    rows_by_language: &'a BTreeMap<&str, Vec<Row>>,
) -> Result<Vec<HeadlineRow<'a>>> {
    let select_row = |(language, case, label)| {
        let row =
            rows_by_language[language].iter().find(|row| row.case == case && row.thread_count == 1);
        row.and_then(|row| {
            Some(HeadlineRow { label, ours_ns: row.ours_ns, peer: row.fastest_peer.as_ref()? })
        })
        .with_context(|| format!("{language}.csv lacks {case}: run the benchmarks without CASES"))
    };
    CASES.into_iter().map(select_row).collect()
}

pub fn render_table(rows: &[HeadlineRow]) -> Result<String, fmt::Error> {
    let mut table =
        String::from("| | halfopen | Fastest peer | Ratio |\n| --- | --- | --- | --- |\n");
    for HeadlineRow { label, ours_ns, peer } in rows {
        let (PeerResult { name, time_ns }, speedup) = (peer, peer.compute_speedup(*ours_ns));
        writeln!(table, "| {label} | {ours_ns:.1} ns | {time_ns:.1} ns, {name} | {speedup:.1}x |")?;
    }
    Ok(table)
}

/// Renders an SVG bar chart with two bars per row.
pub fn render_chart(rows: &[HeadlineRow]) -> Result<String, fmt::Error> {
    let max_ns = rows.iter().map(|row| row.ours_ns.max(row.peer.time_ns)).fold(0.0, f64::max);
    let height = 50 + 44 * rows.len();
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
<text x="10" y="24" font-weight="bold">Nanoseconds to admit and record one healthy call, on one thread</text>
"#
    );
    for (y, HeadlineRow { label, ours_ns, peer }) in (44..).step_by(44).zip(rows) {
        writeln!(svg, r#"<text x="10" y="{}">{label}</text>"#, y + 20)?;
        let bars =
            [(y, "halfopen", *ours_ns, "#0b62a4"), (y + 17, &peer.name, peer.time_ns, "#b4b9bf")];
        for (y, library, time_ns, colour) in bars {
            let width = 380.0 * time_ns / max_ns;
            writeln!(
                svg,
                r#"<rect x="170" y="{y}" width="{width:.1}" height="15" fill="{colour}"/>"#
            )?;
            let (text_x, text_y) = (176.0 + width, y + 12);
            writeln!(svg, r#"<text x="{text_x:.1}" y="{text_y}">{time_ns:.1} {library}</text>"#)?;
        }
    }
    Ok(svg + "</svg>\n")
}
