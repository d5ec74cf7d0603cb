//! A breaker's validated settings.

use super::cluster::ClusterSettings;
use super::error::{ConfigError, ensure};
use super::explicit::Config;
use super::setting::SettingScope;
use super::table::{BreakerValues, ExplicitValues};
use super::window_kind::WindowKind;
use humantime::format_duration;
use std::ops::Deref;
use std::time::Duration;

/// Dereferences to the breaker's rows of the settings table.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BreakerSettings {
    values: BreakerValues,
    pub window_kind: WindowKind,
    /// Whether admissions are counted. Only a rate rule over a time window needs them.
    pub counts_traffic: bool,
    pub cluster: Option<Box<ClusterSettings>>,
}

impl Deref for BreakerSettings {
    type Target = BreakerValues;

    #[inline(always)]
    fn deref(&self) -> &BreakerValues {
        &self.values
    }
}

impl BreakerSettings {
    /// The settings of a standalone breaker. A setting that it would ignore is an error.
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        let message = "belongs to a policy; a standalone breaker would ignore it";
        config.forbid_scope(SettingScope::Policy, message)?;
        let message = "belongs to a keyed breaker; a standalone breaker would ignore it";
        config.forbid_scope(SettingScope::Keys, message)?;
        Self::from_explicit(&config.values)
    }

    pub(super) fn from_explicit(explicit: &ExplicitValues) -> Result<Self, ConfigError> {
        let mut values = BreakerValues::new(explicit);
        let window_kind = WindowKind::new(values.window, values.buckets)?;
        let is_time_window = matches!(window_kind, WindowKind::Time(_));
        if !is_time_window || values.failure_rate.is_none() {
            values.quiet_calls = None;
        }
        let counts_traffic = is_time_window && values.failure_rate.or(values.slow_rate).is_some();
        let cluster = ClusterSettings::new(explicit)?;
        let settings = Self { values, window_kind, counts_traffic, cluster };
        settings.validate_trip_rules()?;
        settings.validate_recovery()?;
        Ok(settings)
    }

    pub(super) fn without_cluster(self) -> Self {
        Self { cluster: None, ..self }
    }

    /// The open duration after `failed_rounds` consecutive failed probe rounds, before jitter.
    pub fn compute_open_duration(&self, failed_rounds: u8) -> Duration {
        let multiplier = self.open_backoff.powi(failed_rounds.into());
        let duration_ns = (self.open_for.as_nanos() as f64 * multiplier).round();
        Duration::from_nanos(duration_ns as u64).min(self.open_max)
    }

    fn validate_trip_rules(&self) -> Result<(), ConfigError> {
        let (has_slow_rate, has_slow_after) = (self.slow_rate.is_some(), self.slow_after.is_some());
        let message = "needs slow_after too, such as slow_after=2s";
        ensure(!has_slow_rate || has_slow_after, "slow_rate", || message)?;
        let message = "needs slow_rate too, such as slow_rate=50%";
        ensure(!has_slow_after || has_slow_rate, "slow_after", || message)?;
        ensure(
            self.consecutive_within.is_none() || self.consecutive_failures.is_some(),
            "consecutive_within",
            || "needs consecutive_failures too",
        )?;
        let WindowKind::Count(size) = self.window_kind else { return Ok(()) };
        let create_message = || format!("must be at most {size}, the window's size");
        ensure(self.min_calls <= size, "min_calls", create_message)?;
        ensure(self.failure_count <= Some(size), "failure_count", create_message)
    }

    fn validate_recovery(&self) -> Result<(), ConfigError> {
        ensure(self.probe_failures < self.probes, "probe_failures", || {
            format!("must be below probes ({})", self.probes)
        })?;
        ensure(self.open_max >= self.open_for, "open_max", || {
            format!("must be at least open_for ({})", format_duration(self.open_for))
        })?;
        // The count of failed rounds saturates, so the duration must have reached its cap by then.
        ensure(
            self.open_backoff <= 1.0 || self.compute_open_duration(u8::MAX) >= self.open_max,
            "open_backoff",
            || "must reach open_max within 255 rounds: use 1.1 or more, or lower open_max",
        )
    }
}
