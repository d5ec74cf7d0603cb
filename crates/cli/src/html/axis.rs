//! The axes of a plot: their scales and ticks.

use crate::format::format_duration;
use jiff::Timestamp;
use std::time::Duration;

/// The edges of the plot area, in SVG coordinates.
pub const LEFT: f64 = 56.0;
pub const RIGHT: f64 = 520.0;
pub const TOP: f64 = 10.0;
pub const BOTTOM: f64 = 180.0;

const DAY_SECONDS: u64 = 24 * 3600;
const TICK_STEPS_SECONDS: [u64; 15] =
    [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 6 * 3600, 12 * 3600, DAY_SECONDS];

pub struct ValueAxis {
    tick_step: f64,
    step_count: u32,
}

impl ValueAxis {
    /// Covers 0 to `max_value` in at most 5 steps of 1, 2 or 5 times a power of 10.
    pub fn new(max_value: f64, has_integer_ticks: bool) -> Self {
        let range =
            if has_integer_ticks || max_value == 0.0 { max_value.max(5.0) } else { max_value };
        let magnitude = 10_f64.powf((range / 5.0).log10().floor());
        let mut steps = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * magnitude);
        let tick_step = steps.find(|step| range / step <= 5.001).unwrap_or(10.0 * magnitude);
        Self { tick_step, step_count: (max_value / tick_step - 1e-6).ceil().max(1.0) as u32 }
    }

    pub fn to_y(&self, value: f64) -> f64 {
        BOTTOM - (BOTTOM - TOP) * value / (f64::from(self.step_count) * self.tick_step)
    }

    pub fn iter_ticks(&self) -> impl Iterator<Item = f64> {
        (0..=self.step_count).map(|index| f64::from(index) * self.tick_step)
    }
}

pub struct TimeAxis {
    pub total_seconds: f64,
    /// If set, ticks are labelled with UTC times instead of elapsed times.
    pub start_timestamp: Option<Timestamp>,
}

impl TimeAxis {
    pub fn to_x(&self, seconds: f64) -> f64 {
        LEFT + (RIGHT - LEFT) * seconds.min(self.total_seconds) / self.total_seconds
    }

    /// Returns each tick's offset in seconds and its label, with at most 6 steps in total.
    pub fn iter_ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let tick_step = TICK_STEPS_SECONDS
            .into_iter()
            .find(|step| self.total_seconds / *step as f64 <= 6.0)
            .unwrap_or((self.total_seconds / 6.0 / DAY_SECONDS as f64).ceil() as u64 * DAY_SECONDS);
        let first_tick = self
            .start_timestamp
            .map_or(0, |start| (-start.as_second()).rem_euclid(tick_step as i64));
        let label_format = match tick_step {
            0..60 => "%H:%M:%S",
            60..=7200 => "%H:%M",
            7201..DAY_SECONDS => "%b %d %H:%M",
            _ => "%b %d",
        };
        let ticks = (first_tick as u64..=self.total_seconds as u64).step_by(tick_step as usize);
        ticks.map(Duration::from_secs).map(move |elapsed| {
            let label = match self.start_timestamp {
                Some(start) => (start + elapsed).strftime(label_format).to_string(),
                None => format_duration(elapsed),
            };
            (elapsed.as_secs_f64(), label)
        })
    }
}
