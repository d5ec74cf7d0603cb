//! The typed builder. Its setters are generated from the settings table.

use crate::assembly::{create_breaker, resolve_config};
use crate::breaker::Breaker;
use crate::clock::{Clock, ManualClock};
use crate::config::{
    BreakerSettings, Config, ConfigError, SetterArgument, breaker_setters, cluster_setters,
};
use std::marker::PhantomData;

/// Builds a [`Breaker`], a [`KeyedBreaker`](crate::KeyedBreaker) or a [`Policy`](crate::Policy).
///
/// Where a setter takes an `Option`, `None` is `off`. `build` reports the first invalid setting.
/// [`Config::SETTINGS`] has each setting's range.
#[derive(Debug)]
#[must_use]
pub struct Builder<T = Breaker> {
    config: Config,
    first_error: Option<ConfigError>,
    clock: Clock,
    seed: Option<u64>,
    output: PhantomData<fn() -> T>,
}

impl<T> Default for Builder<T> {
    fn default() -> Self {
        let (config, clock) = Default::default();
        Self { config, first_error: None, clock, seed: None, output: PhantomData }
    }
}

impl From<Config> for Builder {
    fn from(config: Config) -> Self {
        Self::default().config(config)
    }
}

impl<T> Builder<T> {
    /// Replaces all the settings so far with `config`.
    pub fn config(self, config: Config) -> Self {
        Self { config, first_error: None, ..self }
    }

    breaker_setters!();
    cluster_setters!();

    /// Uses `clock` instead of the system clock.
    pub fn clock(self, clock: &ManualClock) -> Self {
        Self { clock: Clock::Manual(clock.clone()), ..self }
    }

    /// Seeds jitter and the ramp, which makes them deterministic with a manual clock.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    pub(crate) fn set(mut self, name: &str, value: impl SetterArgument) -> Self {
        self.first_error = self.first_error.or(self.config.set(name, &value.into_text()).err());
        self
    }

    /// Calls `create(config, clock, seed)`, unless a setter has failed.
    pub(crate) fn build_with(
        self,
        create: impl FnOnce(Config, Clock, Option<u64>) -> Result<T, ConfigError>,
    ) -> Result<T, ConfigError> {
        self.first_error.map_or_else(|| create(self.config, self.clock, self.seed), Err)
    }
}

impl Builder<Breaker> {
    /// Creates the breaker, or returns the first invalid setting.
    pub fn build(self) -> Result<Breaker, ConfigError> {
        self.build_with(|mut config, clock, seed| {
            resolve_config(&mut config)?;
            Ok(create_breaker(BreakerSettings::new(&config)?, clock, seed))
        })
    }
}

impl Breaker {
    /// Creates a breaker, or returns a setting that conflicts with another.
    pub fn new(config: Config) -> Result<Self, ConfigError> {
        Builder::from(config).build()
    }

    /// Returns a builder with the default settings.
    pub fn builder() -> Builder {
        Builder::default()
    }
}

impl Default for Breaker {
    fn default() -> Self {
        Self::new(Config::default()).expect("the default settings are valid")
    }
}
