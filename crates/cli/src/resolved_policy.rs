//! A validated policy config with its effective settings.

use anyhow::Result;
use halfopen::Config;
use std::time::Duration;

pub struct ResolvedPolicy {
    pub name: String,
    pub config: Config,
    /// The name and effective value of each setting, with defaults filled in by the library.
    pub settings: Vec<(&'static str, String)>,
}

impl ResolvedPolicy {
    /// Applies `overrides` to `config` and validates the result.
    pub fn new<'a>(
        name: &str,
        mut config: Config,
        overrides: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self> {
        for (setting, value) in overrides {
            config.set(setting, value)?;
        }
        let mut policy = Self { name: name.to_owned(), settings: config.effective()?, config };
        // A policy on a manual clock never connects, so an `env:` variable need not be set.
        if policy.get_value("cluster").is_some() {
            policy.config.set("cluster", "redis://unused.invalid")?;
        }
        Ok(policy)
    }

    /// Creates a policy that makes up to `attempts` attempts, with no backoff, retry budget,
    /// breaker, timeout or bulkhead.
    pub fn create_baseline(name: &str, attempts: u32) -> Result<Self> {
        let attempts = attempts.to_string();
        let settings = [
            ("only", "retry"),
            ("attempts", &attempts),
            ("retry_base", "0s"),
            ("retry_budget", "off"),
        ];
        Self::new(name, Config::default(), settings)
    }

    /// Returns the effective value of `setting`, or `None` if it is off or does not apply.
    pub fn get_value(&self, setting: &str) -> Option<&str> {
        debug_assert!(
            Config::SETTINGS.iter().any(|known| known.name == setting),
            "{setting:?} is not in Config::SETTINGS"
        );
        let (_, value) = self.settings.iter().find(|(name, _)| *name == setting)?;
        Some(value.as_str()).filter(|value| *value != "off")
    }

    /// Returns the effective value of `setting`, or `off`.
    pub fn get_text(&self, setting: &str) -> &str {
        self.get_value(setting).unwrap_or("off")
    }

    /// Returns `None` unless the value is a duration, as in `window=10s`.
    pub fn get_duration(&self, setting: &str) -> Option<Duration> {
        humantime::parse_duration(self.get_value(setting)?).ok()
    }

    /// Returns `None` unless the value is a count, as in `probes=3` or `window=100calls`.
    pub fn get_count(&self, setting: &str) -> Option<u64> {
        self.get_value(setting)?.trim_end_matches("calls").parse().ok()
    }

    pub fn is_dry_run(&self) -> bool {
        self.get_text("enforce") == "false"
    }
}
