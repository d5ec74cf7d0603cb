//! Constructing a policy.

use super::handle::Policy;
use crate::builder::Builder;
use crate::config::{Config, ConfigError, policy_setters};
use crate::keyed::HasKeys;

impl HasKeys for Policy {}

impl Builder<Policy> {
    policy_setters!();

    /// Creates the policy, or returns the first invalid setting.
    pub fn build(self) -> Result<Policy, ConfigError> {
        self.build_with(|config, clock, seed| {
            Ok(Policy::from_settings(Policy::resolve_settings(config)?, clock, seed))
        })
    }
}

impl Policy {
    /// Creates a policy, or returns a setting that conflicts with another.
    pub fn new(config: Config) -> Result<Self, ConfigError> {
        Self::builder().config(config).build()
    }

    /// Returns a builder with the default settings.
    pub fn builder() -> Builder<Self> {
        Builder::default()
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self::new(Config::default()).expect("the default settings are valid")
    }
}
