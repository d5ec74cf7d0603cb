//! Parsers for flag values.

use std::time::Duration;

const MAX_DURATION: Duration = Duration::from_hours(30 * 24);

pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(&text.to_lowercase())
        .ok()
        .filter(|duration| *duration <= MAX_DURATION)
        .ok_or("expected a duration with a unit, such as 150ms or 2m, up to 30days")
}

/// Parses a percentage, and returns it as a fraction from 0 to 1.
pub fn parse_percent(text: &str) -> Result<f64, &'static str> {
    text.strip_suffix('%')
        .and_then(|number| number.trim().parse::<f64>().ok())
        .filter(|percent| (0.0..=100.0).contains(percent))
        .map(|percent| percent / 100.0)
        .ok_or("expected a percentage with a % sign, from 0% to 100%")
}

pub fn parse_call_rate(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches("/s")
        .parse()
        .ok()
        .filter(|rate| (1e-4..=1e7).contains(rate))
        .ok_or("expected calls per second, from 0.0001 to 10000000")
}

/// Splits `NAME=VALUE`. The library validates both parts.
pub fn parse_setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, such as open_for=10s")?;
    Ok((name.to_owned(), value.to_owned()))
}
