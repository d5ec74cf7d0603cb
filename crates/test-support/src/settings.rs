//! Settings as text: `name=value` pairs, separated by whitespace. A later value overrides.

#[cfg(feature = "halfopen")]
use halfopen::{Config, ConfigError};

/// Splits `settings` into `(name, value)` pairs. Panics on an item without `=`.
pub fn split_settings(settings: &str) -> impl Iterator<Item = (&str, &str)> {
    settings.split_whitespace().map(|item| {
        item.split_once('=').unwrap_or_else(|| panic!("expected name=value, got {item:?}"))
    })
}

/// Applies `settings` to the default `Config`, and returns the first error.
#[cfg(feature = "halfopen")]
pub fn try_parse_config(settings: &str) -> Result<Config, ConfigError> {
    let mut config = Config::default();
    split_settings(settings).try_for_each(|(name, value)| config.set(name, value))?;
    Ok(config)
}

/// Applies `settings` to the default `Config`. Panics on an invalid setting.
#[cfg(feature = "halfopen")]
#[track_caller]
pub fn parse_config(settings: &str) -> Config {
    try_parse_config(settings).expect(settings)
}
