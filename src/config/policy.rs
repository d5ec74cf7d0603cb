//! A policy's validated settings.

use super::breaker::BreakerSettings;
use super::error::{ConfigError, ensure};
use super::explicit::Config;
use super::keys::KeySettings;
use super::setting::Role;
use super::table::{ClusterValues, ExplicitValues, PolicyValues};
use super::types::{Defence, Window};
use humantime::format_duration;
use std::ops::Deref;

/// Dereferences to the policy's rows of the settings table.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PolicySettings {
    values: PolicyValues,
    pub breaker: BreakerSettings,
    pub keys: KeySettings,
}

impl Deref for PolicySettings {
    type Target = PolicyValues;

    #[inline(always)]
    fn deref(&self) -> &PolicyValues {
        &self.values
    }
}

impl PolicySettings {
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        config.validate_only_setting()?;
        let explicit = ExplicitValues { is_policy: true, ..config.values.clone() };
        let breaker = BreakerSettings::from_explicit(&explicit)?;
        let keys = KeySettings::from_explicit(&explicit, breaker.clone())?;
        let values = PolicyValues::new(&explicit);
        ensure(values.retry_cap >= values.retry_base, "retry_cap", || {
            format!("must be at least retry_base ({})", format_duration(values.retry_base))
        })?;
        let message = "must be at most shed_normal: low priority is shed first";
        ensure(values.shed_low <= values.shed_normal, "shed_low", || message)?;
        Ok(Self { values, breaker, keys })
    }
}

impl Config {
    /// Each setting that applies to a policy with this config, and its value as text.
    pub(crate) fn list_effective_values(&self) -> Result<Vec<(&'static str, String)>, ConfigError> {
        let PolicySettings { values, breaker, keys } = PolicySettings::new(self)?;
        let cluster = ClusterValues::new(&self.values);
        let is_applicable = |name: &str| match name {
            "only" => false,
            "buckets" => matches!(breaker.window, Window::Time(_)),
            "parent_rate" => keys.parent.is_some(),
            "cluster" | "cluster_name" => breaker.cluster.is_some(),
            "cluster_node" => breaker.cluster.as_ref().is_some_and(|it| it.node.is_some()),
            _ => true,
        };
        let scopes = [
            breaker.list_values(),
            values.list_values(),
            keys.list_values(),
            cluster.list_values(),
        ];
        let rows = scopes.into_iter().flatten().filter(|(name, _)| is_applicable(name));
        Ok(rows
            .map(|(name, value)| (name, value.map_or("off".into(), |it| it.to_string())))
            .collect())
    }

    /// Whether the setting `name` belongs to a defence that `only` excludes.
    #[cfg(feature = "toml")]
    pub(crate) fn is_excluded_by_only(&self, name: &str) -> bool {
        let setting = Self::SETTINGS.iter().find(|setting| setting.name == name);
        setting.and_then(|it| it.role).is_some_and(|(_, defence)| !self.values.is_selected(defence))
    }

    /// Refuses a setting that tunes a defence which `only` disables.
    fn validate_only_setting(&self) -> Result<(), ConfigError> {
        for defence in Defence::ALL.into_iter().filter(|&it| !self.values.is_selected(it)) {
            let find_setting =
                |role| self.iter_explicit().find(|it| it.role == Some((role, defence)));
            if let (None, Some(setting)) = (find_setting(Role::Enables), find_setting(Role::Tunes))
            {
                let defence = defence.get_name();
                let message = format!("would be ignored: remove it, or add {defence} to `only`");
                return Err(ConfigError::new(setting.name, message));
            }
        }
        Ok(())
    }
}
