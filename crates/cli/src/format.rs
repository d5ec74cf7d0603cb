//! Formats durations, numbers and text for display.

use std::fmt::Display;
use std::time::Duration;
use unicode_width::UnicodeWidthStr;

const MAX_LISTED_NAMES: usize = 30;

/// Escapes control characters, so that input data cannot inject terminal commands or newlines.
pub fn escape_control_chars(text: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_debug().collect() } else { c.to_string() };
    text.chars().map(escape).collect()
}

/// Formats `duration` exactly, in the syntax of a setting's value.
pub fn format_duration(duration: Duration) -> String {
    humantime::format_duration(duration).to_string()
}

/// Formats `duration` to about three significant digits.
pub fn format_duration_approx(duration: Duration) -> String {
    match (duration.as_secs(), duration.as_secs_f64()) {
        (_, 0.0) => "0s".to_owned(),
        (0, seconds) => format!("{}ms", format_number(seconds * 1e3)),
        (..120, seconds) => format!("{}s", format_number(seconds)),
        (seconds @ ..3600, _) => format_duration(Duration::from_secs(seconds)),
        (seconds, _) => format_duration(Duration::from_mins(seconds / 60)),
    }
}

/// Formats a non-negative `number`: as an integer with thousands separators from 100, and to about
/// three significant digits below 100.
pub fn format_number(number: f64) -> String {
    let decimals = match number {
        99.95.. => return indicatif::HumanCount(number.round() as u64).to_string(),
        10.0.. => 1,
        0.1.. => 2,
        _ => 4,
    };
    format!("{number:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// Formats `count` with its percentage of `total`, as in `84 (68.9%)`.
pub fn format_with_percent(count: f64, total: f64) -> String {
    match 100.0 * count / total {
        _ if count == 0.0 => "0".to_owned(),
        ..0.05 => format!("{} (<0.1%)", format_number(count)),
        percent => format!("{} ({percent:.1}%)", format_number(count)),
    }
}

/// Formats `count` with `noun` in the singular or plural: `1 probe`, `2 probes`.
pub fn format_count(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// Joins `names` for an error message, truncating long names and long lists.
pub fn format_name_list(names: impl IntoIterator<Item: Display>) -> String {
    let mut names = names.into_iter().map(|name| format!("{name:.60}"));
    let list = names.by_ref().take(MAX_LISTED_NAMES).collect::<Vec<_>>().join(", ");
    if names.next().is_some() { list + ", ..." } else { list }
}

/// Wraps `paragraph` at spaces into lines of at most `width` columns. A longer word is not split.
pub fn wrap_text(paragraph: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.split(' ') {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= width => line.extend([" ", word]),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}
