//! A keyed breaker's validated settings.

use super::breaker::BreakerSettings;
use super::error::{ConfigError, ensure};
use super::explicit::Config;
use super::setting::SettingScope;
use super::table::{ExplicitValues, KeyValues};
use super::types::Window;
use std::ops::Deref;

/// Dereferences to the keys' rows of the settings table.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct KeySettings {
    values: KeyValues,
    pub per_key: BreakerSettings,
    pub parent: Option<BreakerSettings>,
}

impl Deref for KeySettings {
    type Target = KeyValues;

    fn deref(&self) -> &KeyValues {
        &self.values
    }
}

impl KeySettings {
    /// The settings of a keyed breaker outside a policy. A setting that it would ignore is an error.
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        let message = "belongs to a policy; a keyed breaker would ignore it";
        config.forbid_scope(SettingScope::Policy, message)?;
        let message = "keyed breakers stay local, and would ignore it";
        config.forbid_scope(SettingScope::Cluster, message)?;
        Self::from_explicit(&config.values, BreakerSettings::from_explicit(&config.values)?)
    }

    pub(super) fn from_explicit(
        explicit: &ExplicitValues,
        per_key: BreakerSettings,
    ) -> Result<Self, ConfigError> {
        let values = KeyValues::new(explicit);
        ensure(
            explicit.parent_rate.is_none() || explicit.parent_keys.is_some(),
            "parent_rate",
            || "needs parent_keys too, such as parent_keys=10",
        )?;
        let parent = derive_parent_settings(explicit, &values, &per_key)?;
        Ok(Self { values, per_key: per_key.without_cluster(), parent })
    }
}

/// The parent is an ordinary breaker whose calls are the keys' samples.
fn derive_parent_settings(
    explicit: &ExplicitValues,
    &KeyValues { parent_keys, parent_rate, max_keys, .. }: &KeyValues,
    per_key: &BreakerSettings,
) -> Result<Option<BreakerSettings>, ConfigError> {
    let Some(key_count) = parent_keys else { return Ok(None) };
    ensure(key_count <= max_keys, "parent_keys", || {
        format!("must be at most max_keys ({max_keys})")
    })?;
    ensure(parent_rate.compute_threshold(key_count) >= 2, "parent_rate", || {
        format!("would let 1 of {key_count} keys open the parent: raise it or parent_keys")
    })?;
    let time_window = Some(per_key.window).filter(|window| matches!(window, Window::Time(_)));
    let parent = ExplicitValues {
        failure_rate: Some(Some(parent_rate)),
        min_calls: Some(key_count),
        quiet_calls: Some(None),
        window: time_window,
        buckets: time_window.and(explicit.buckets),
        probes: Some(3),
        probe_failures: Some(1),
        probe_timeout: Some(per_key.probe_timeout),
        open_for: explicit.open_for,
        open_backoff: explicit.open_backoff,
        open_max: explicit.open_max,
        open_jitter: explicit.open_jitter,
        ..ExplicitValues::default()
    };
    BreakerSettings::from_explicit(&parent).map(Some)
}
