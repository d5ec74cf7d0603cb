//! Random settings, with values small enough for a short history to reach every boundary.

use crate::{Builder, Config};
use fastrand::Rng;
use halfopen_test_support::MILLISECOND;
use humantime::format_duration;
use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub enum WindowSettings {
    Calls(u64),
    Time { duration: Duration, buckets: u64 },
}

/// An explicit value for every setting. Rates are in hundredths of a percent.
#[derive(Clone, Debug)]
pub struct TestSettings {
    pub failure_rate: Option<u64>,
    /// `slow_rate` and `slow_after`.
    pub slow: Option<(u64, Duration)>,
    pub failure_count: Option<u64>,
    pub consecutive_failures: Option<u64>,
    pub consecutive_within: Option<Duration>,
    pub window: WindowSettings,
    pub min_calls: u64,
    pub quiet_calls: Option<u64>,
    pub open_for: Duration,
    pub open_backoff: f64,
    pub open_max: Duration,
    pub open_jitter: u64,
    pub probes: u64,
    pub probe_failures: u64,
    pub probe_timeout: Duration,
    pub ramp: Option<Duration>,
    pub enforce: bool,
    /// The unit from which the durations above are generated.
    pub time_unit: Duration,
}

pub fn choose_one<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn choose_optional<T>(
    rng: &mut Rng,
    percent: u8,
    create_value: impl FnOnce(&mut Rng) -> T,
) -> Option<T> {
    (rng.u8(..100) < percent).then(|| create_value(rng))
}

fn choose_rate(rng: &mut Rng) -> u64 {
    let random_rate = rng.u64(1..=10_000);
    choose_one(rng, &[1, 1000, 2500, 3333, 5000, 5000, 7500, 10_000, random_rate, random_rate])
}

impl TestSettings {
    pub fn generate(rng: &mut Rng) -> Self {
        let time_unit = MILLISECOND * choose_one(rng, &[1, 1, 7, 100, 1000, 3_600_000]);
        let choose_duration = |rng: &mut Rng| time_unit * rng.u32(1..=20);
        let (window, max_count) = if rng.bool() {
            let max_size = choose_one(rng, &[4, 12, 12, 70, 200]);
            let size = rng.u64(1..=max_size);
            (WindowSettings::Calls(size), size)
        } else {
            let buckets = choose_one(rng, &[1, 2, 3, 7, 10, 60]);
            let remainder = choose_optional(rng, 40, |rng| MILLISECOND * rng.u32(..buckets))
                .unwrap_or_default();
            let duration = time_unit * buckets * rng.u32(1..=8) + remainder;
            (WindowSettings::Time { duration, buckets: buckets.into() }, 12)
        };
        let consecutive_failures = choose_optional(rng, 30, |rng| rng.u64(1..=8));
        let (open_for, probes) = (choose_duration(rng), choose_one(rng, &[1, 1, 2, 3, 5]));
        Self {
            failure_rate: choose_optional(rng, 75, choose_rate),
            slow: choose_optional(rng, 35, |rng| {
                (choose_rate(rng), time_unit * rng.u32(1..=4) / 2)
            }),
            failure_count: choose_optional(rng, 25, |rng| rng.u64(1..=max_count)),
            consecutive_failures,
            consecutive_within: consecutive_failures.and(choose_optional(rng, 50, choose_duration)),
            window,
            min_calls: rng.u64(1..=max_count),
            quiet_calls: choose_optional(rng, 80, |rng| rng.u64(1..=24)),
            open_for,
            open_backoff: choose_one(rng, &[1.0, 1.5, 2.0, 1000.0]),
            open_max: open_for * rng.u32(1..=12),
            open_jitter: choose_optional(rng, 25, choose_rate).unwrap_or(0),
            probes,
            probe_failures: rng.u64(..probes),
            probe_timeout: choose_duration(rng),
            ramp: choose_optional(rng, 30, choose_duration),
            enforce: rng.u8(..100) < 85,
            time_unit,
        }
    }

    pub fn create_builder(&self) -> Builder {
        let format_rate = |rate: u64| format!("{}.{:02}%", rate / 100, rate % 100);
        let format_time = |duration| format_duration(duration).to_string();
        let format_count = |count: u64| count.to_string();
        let (window, buckets) = match self.window {
            WindowSettings::Calls(size) => (format!("{size}calls"), 1),
            WindowSettings::Time { duration, buckets } => (format_time(duration), buckets),
        };
        let mut config = Config::default();
        for (name, text) in [
            ("failure_rate", self.failure_rate.map(format_rate)),
            ("slow_rate", self.slow.map(|(rate, _)| format_rate(rate))),
            ("slow_after", self.slow.map(|(_, slow_after)| format_time(slow_after))),
            ("failure_count", self.failure_count.map(format_count)),
            ("consecutive_failures", self.consecutive_failures.map(format_count)),
            ("consecutive_within", self.consecutive_within.map(format_time)),
            ("window", Some(window)),
            ("buckets", Some(format_count(buckets))),
            ("min_calls", Some(format_count(self.min_calls))),
            ("quiet_calls", self.quiet_calls.map(format_count)),
            ("open_for", Some(format_time(self.open_for))),
            ("open_backoff", Some(self.open_backoff.to_string())),
            ("open_max", Some(format_time(self.open_max))),
            ("open_jitter", Some(format_rate(self.open_jitter))),
            ("probes", Some(format_count(self.probes))),
            ("probe_failures", Some(format_count(self.probe_failures))),
            ("probe_timeout", Some(format_time(self.probe_timeout))),
            ("ramp", self.ramp.map(format_time)),
            ("enforce", Some(self.enforce.to_string())),
        ] {
            config.set(name, text.as_deref().unwrap_or("off")).unwrap();
        }
        config.into()
    }
}
