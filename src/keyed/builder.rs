//! Constructing a keyed breaker.

use super::handle::KeyedBreaker;
use crate::builder::Builder;
use crate::config::{Config, ConfigError, KeySettings, key_setters};
use std::sync::Arc;

/// A type whose [`Builder`] accepts the settings of keys.
pub trait HasKeys {}
impl HasKeys for KeyedBreaker {}

impl<T: HasKeys> Builder<T> {
    key_setters!();
}

impl Builder<KeyedBreaker> {
    /// Creates the keyed breaker, or returns the first invalid setting.
    pub fn build(self) -> Result<KeyedBreaker, ConfigError> {
        self.build_with(|config, clock, seed| {
            Ok(KeyedBreaker::from_settings(
                &KeySettings::new(&config)?,
                clock,
                seed,
                Arc::default(),
            ))
        })
    }
}

impl KeyedBreaker {
    /// Creates a keyed breaker, or returns a setting that conflicts with another.
    pub fn new(config: Config) -> Result<Self, ConfigError> {
        Self::builder().config(config).build()
    }

    /// Returns a builder with the default settings.
    pub fn builder() -> Builder<Self> {
        Builder::default()
    }
}

impl Default for KeyedBreaker {
    fn default() -> Self {
        Self::new(Config::default()).expect("the default settings are valid")
    }
}
