//! One `resilience4j` property: its typed value, and the notes that the conversion adds to it.

use super::yaml::Property;
use anyhow::{Result, anyhow};
use jiff::{Span, SpanRelativeTo};
use std::cell::{Cell, Ref, RefCell};
use std::ops::RangeInclusive;
use std::time::Duration;

/// Maps camelCase, kebab-case and snake_case to one form, like Spring's relaxed binding.
pub fn normalize_name(name: &str) -> String {
    name.to_lowercase().replace(['-', '_'], "")
}

pub struct Entry {
    pub file_name: String,
    pub property: Property,
    /// Whether the entry was converted, overridden or deliberately skipped.
    is_handled: Cell<bool>,
    notes: RefCell<Vec<String>>,
}

impl Entry {
    pub fn new(file_name: &str, property: Property) -> Self {
        let file_name = file_name.to_owned();
        Self { file_name, property, is_handled: Cell::new(false), notes: RefCell::default() }
    }

    pub fn is_handled(&self) -> bool {
        self.is_handled.get()
    }

    pub fn mark_handled(&self) {
        self.is_handled.set(true);
    }

    pub fn get_notes(&self) -> Ref<'_, Vec<String>> {
        self.notes.borrow()
    }

    /// Ignores a duplicate, because several instances can inherit the same entry.
    pub fn add_note(&self, note: impl Into<String>) {
        let (note, mut notes) = (note.into(), self.notes.borrow_mut());
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// Returns `FILE:LINE: KEY`.
    pub fn format_location(&self) -> String {
        format!("{}:{}: {}", self.file_name, self.property.line_number, self.property.get_key())
    }

    pub fn get_text(&self) -> &str {
        self.property.value.trim()
    }

    pub fn create_value_error(&self, expected: &str) -> anyhow::Error {
        anyhow!("{}: expected {expected}, not {:?}", self.format_location(), self.get_text())
    }

    pub fn parse_count(&self, min: u64) -> Result<u64> {
        let count = self.get_text().parse().ok().filter(|count| *count >= min);
        count.ok_or_else(|| self.create_value_error(&format!("an integer of at least {min}")))
    }

    pub fn parse_number(&self, range: RangeInclusive<f64>) -> Result<f64> {
        let number = self.get_text().parse().ok().filter(|number| range.contains(number));
        let (min, max) = range.into_inner();
        number.ok_or_else(|| self.create_value_error(&format!("a number from {min} to {max}")))
    }

    pub fn parse_flag(&self) -> Result<bool> {
        match normalize_name(self.get_text()).as_str() {
            "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => Err(self.create_value_error("true or false")),
        }
    }

    /// A number without a unit is in milliseconds.
    pub fn parse_duration(&self) -> Result<Duration> {
        let parse_with_unit = || {
            let span: Span = self.get_text().to_lowercase().parse().ok()?;
            span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
        };
        let duration =
            self.get_text().parse().ok().map(Duration::from_millis).or_else(parse_with_unit);
        duration
            .ok_or_else(|| self.create_value_error("a duration such as 5000, 100ms, 10s or PT10S"))
    }
}
