//! Renders a stacked bar for each bucket, with the newest on the right.

use super::demo_state::{DemoState, MAX_BUCKET_SAMPLES};
use super::style::{LABEL_WIDTH, create_line, create_span};
use crate::format::{format_duration_approx, format_number};
use crate::screen::Line;
use crossterm::style::{Color, StyledContent, Stylize};
use halfopen::Totals;
use std::iter;
use std::time::Duration;

const ROW_COUNT: u64 = 5;
const SCALE_LABEL_WIDTH: usize = 12;
/// The name, symbol and colour of each segment of a bar, from the bottom.
const SEGMENTS: [(&str, char, Color); 3] =
    [("failure", '▓', Color::Red), ("success", '█', Color::Green), ("rejected", '░', Color::Grey)];

/// The cumulative number of calls at the top of each segment.
type Bar = [u64; SEGMENTS.len()];

pub fn render_bucket_chart(demo: &DemoState<'_>, totals: Totals, width: usize) -> Vec<Line> {
    let bar_count =
        (width.saturating_sub(LABEL_WIDTH + SCALE_LABEL_WIDTH) / 2).min(MAX_BUCKET_SAMPLES);
    let start_totals = demo.bucket_samples.iter().map(|sample| sample.totals);
    let end_totals = iter::once(totals).chain(start_totals.clone());
    let mut bars: Vec<_> = iter::zip(start_totals, end_totals).map(compute_bar).collect();
    bars.resize(bar_count, Bar::default());
    let max_calls = bars.iter().map(|&[.., calls]| calls).max().unwrap_or(0).max(ROW_COUNT);

    let render_row = |row| {
        let cells = bars.iter().rev().map(|bar| render_cell(bar, row, max_calls));
        if row < ROW_COUNT - 1 {
            return create_line("", cells);
        }
        let scale = create_span(format!("{} calls", format_number(max_calls as f64))).dim();
        create_line("Buckets", cells.chain([scale]))
    };
    let footer = [render_window_marker(demo, bar_count), render_legend(demo)];
    (0..ROW_COUNT).rev().map(render_row).chain(footer).collect()
}

fn compute_bar((start, end): (Totals, Totals)) -> Bar {
    let failures = end.failures - start.failures;
    let admitted = failures + end.successes - start.successes;
    [failures, admitted, admitted + end.rejected.total() - start.rejected.total()]
}

/// `row` counts from the bottom.
fn render_cell(bar: &Bar, row: u64, max_calls: u64) -> StyledContent<String> {
    match iter::zip(bar, SEGMENTS).find(|(calls, _)| *calls * ROW_COUNT > row * max_calls) {
        Some((_, (_, symbol, color))) => create_span(format!("{symbol} ")).with(color),
        None => create_span(if row == 0 { "· " } else { "  " }).dim(),
    }
}

/// Underlines the bars that are in the breaker's time window.
fn render_window_marker(demo: &DemoState<'_>, bar_count: usize) -> Line {
    let bucket_count = demo.policy.get_count("buckets").unwrap_or(0) as usize;
    let bars_in_window = (demo.bucket_samples.iter().take(bucket_count.min(bar_count)))
        .filter(|sample| sample.start_time + demo.bucket_duration > demo.closed_at)
        .count();
    let marker = "  ".repeat(bar_count - bars_in_window) + &"▔▔".repeat(bars_in_window);
    create_line("", [create_span(marker).cyan()])
}

fn render_legend(demo: &DemoState<'_>) -> Line {
    let window_entry =
        demo.policy.get_count("buckets").map(|_| ("in the window", '▔', Color::Cyan));
    let entries = SEGMENTS.into_iter().chain(window_entry).flat_map(|(name, symbol, color)| {
        [create_span(symbol).with(color), create_span(format!(" {name}  "))]
    });
    let bucket_duration = format_duration_approx(Duration::from_nanos(demo.bucket_duration));
    create_line("", entries.chain([create_span(format!("{bucket_duration} per bar")).dim()]))
}
