//! The range of each setting, from the library's settings table.

use halfopen::{Config, SettingKind};
use std::ops::RangeInclusive;
use std::time::Duration;

/// For `window`, returns the range of a count window.
pub fn get_count_range(setting: &str) -> RangeInclusive<u64> {
    match (get_kind(setting), SettingKind::WINDOW_CALLS) {
        (SettingKind::Count { min, max }, _)
        | (SettingKind::Window, SettingKind::Count { min, max }) => min..=max,
        (kind, _) => panic!("{setting} is {kind:?}, not a count"),
    }
}

/// For `window`, returns the range of a time window.
pub fn get_duration_range(setting: &str) -> RangeInclusive<Duration> {
    match (get_kind(setting), SettingKind::WINDOW_DURATION) {
        (SettingKind::Duration { min }, _)
        | (SettingKind::Window, SettingKind::Duration { min }) => min..=SettingKind::MAX_DURATION,
        (kind, _) => panic!("{setting} is {kind:?}, not a duration"),
    }
}

pub fn get_percent_range(setting: &str) -> RangeInclusive<f64> {
    match get_kind(setting) {
        SettingKind::Percent { min } => min..=100.0,
        kind => panic!("{setting} is {kind:?}, not a percentage"),
    }
}

fn get_kind(setting: &str) -> SettingKind {
    let row = Config::SETTINGS.iter().find(|row| row.name == setting);
    row.unwrap_or_else(|| panic!("{setting:?} is not in Config::SETTINGS")).kind
}
