//! Connects breakers to the optional cluster, so that `breaker` and `config` need not depend on it.

use crate::breaker::Breaker;
use crate::clock::Clock;
#[cfg(feature = "cluster")]
use crate::cluster;
use crate::config::{BreakerSettings, Config, ConfigError};

/// Checks the cluster's URL, without reading the environment.
#[cfg_attr(not(feature = "cluster"), allow(unused_variables))]
pub(crate) fn validate_cluster_url(config: &Config) -> Result<(), ConfigError> {
    #[cfg(feature = "cluster")]
    if let Some(address) = config.get_cluster_address() {
        cluster::validate_address(address).map_err(|it| ConfigError::new("cluster", it))?;
    }
    Ok(())
}

/// Replaces `env:VARIABLE` with its URL, and checks that this process can connect to it.
#[cfg_attr(not(feature = "cluster"), allow(unused_variables))]
pub(crate) fn resolve_config(config: &mut Config) -> Result<(), ConfigError> {
    #[cfg(feature = "cluster")]
    if let Some(address) = config.get_cluster_address() {
        let url =
            cluster::resolve_address(address).map_err(|it| ConfigError::new("cluster", it))?;
        config.set_cluster_url(url);
    }
    Ok(())
}

/// `settings` must come from a config that [`resolve_config`] accepted.
pub(crate) fn create_breaker(
    settings: BreakerSettings,
    clock: Clock,
    seed: Option<u64>,
) -> Breaker {
    let breaker = Breaker::new_local(settings, clock, seed);
    // Waiting lets an operator's override apply to the first call.
    #[cfg(feature = "cluster")]
    if let Some(initial_sync) = cluster::update_membership(&breaker) {
        initial_sync.wait();
    }
    breaker
}

/// Never waits for Redis, because the caller may hold locks that calls and scrapes need.
pub(crate) fn reload_breaker(breaker: &Breaker, settings: BreakerSettings) {
    breaker.storage.apply_settings(settings);
    #[cfg(feature = "cluster")]
    cluster::update_membership(breaker);
}

impl Breaker {
    /// Replaces all the settings, while calls continue. An error changes nothing.
    ///
    /// The state, its deadline, the totals, the listeners and all permits remain valid. The window
    /// is kept too, unless `window` or `buckets` changed. A half-open round continues with the new
    /// number of slots. New thresholds are first evaluated when the next outcome is recorded.
    ///
    /// Calls never wait for a reload, so old settings stay allocated until the breaker is dropped:
    /// under a kilobyte for each distinct set, and one window for each distinct size.
    pub fn reload(&self, mut config: Config) -> Result<(), ConfigError> {
        resolve_config(&mut config)?;
        reload_breaker(self, BreakerSettings::new(&config)?);
        Ok(())
    }
}

impl Config {
    /// The settings that a [`Policy`](crate::Policy) would use, with defaults applied: each name,
    /// and its value as [`set`](Self::set) accepts it. `only` appears as the settings that it turns
    /// off. A cluster's URL is hidden, and its environment variable need not be set.
    ///
    /// ```
    /// let mut config = halfopen::Config::default();
    /// config.set("window", "5calls")?;
    /// assert!(config.effective()?.contains(&("min_calls", "5".to_owned())));
    /// # Ok::<(), halfopen::ConfigError>(())
    /// ```
    pub fn effective(&self) -> Result<Vec<(&'static str, String)>, ConfigError> {
        validate_cluster_url(self)?;
        self.list_effective_values()
    }
}
