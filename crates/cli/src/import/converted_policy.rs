//! The settings of an imported policy, clamped to their ranges.

use super::setting_limits::{get_count_range, get_duration_range};
use crate::format::format_duration;
use halfopen::{Percent, Window};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::time::Duration;

pub struct ConvertedPolicy {
    pub name: String,
    /// In output order.
    pub settings: Vec<(&'static str, String)>,
    /// Each difference from Resilience4j's behaviour.
    pub notes: Vec<String>,
}

impl ConvertedPolicy {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), settings: Vec::new(), notes: Vec::new() }
    }

    pub fn add_note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    pub fn set_value(&mut self, setting: &'static str, value: impl Display) {
        self.settings.push((setting, value.to_string()));
    }

    /// Rounds `percent` to the 4 decimals that a setting accepts.
    pub fn set_percent(&mut self, setting: &'static str, percent: f64) {
        self.set_value(setting, Percent((percent * 1e4).round() / 1e4));
    }

    pub fn set_count(&mut self, setting: &'static str, count: u64) -> u64 {
        self.set_clamped(setting, count, get_count_range(setting), |count| count)
    }

    pub fn set_duration(&mut self, setting: &'static str, duration: Duration) -> Duration {
        self.set_clamped(setting, duration, get_duration_range(setting), format_duration)
    }

    pub fn set_count_window(&mut self, size: u64) -> u64 {
        self.set_clamped("window", size, get_count_range("window"), Window::Calls)
    }

    /// Clamps `requested` to `range`, adds a note if that changes it, and returns the value set.
    fn set_clamped<T: Copy + Ord, D: Display>(
        &mut self,
        setting: &'static str,
        requested: T,
        range: RangeInclusive<T>,
        format_value: impl Fn(T) -> D,
    ) -> T {
        let value = requested.clamp(*range.start(), *range.end());
        if value != requested {
            let requested = format_value(requested);
            self.add_note(format!(
                "{setting} is clamped to its limit: {requested} is out of range"
            ));
        }
        self.set_value(setting, format_value(value));
        value
    }
}
