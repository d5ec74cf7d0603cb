//! The error for an invalid setting.

use std::fmt;

/// An invalid setting: its name, and what it requires.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError {
    setting: String,
    message: String,
}

impl ConfigError {
    pub(crate) fn new(setting: &str, message: impl Into<String>) -> Self {
        Self { setting: setting.to_owned(), message: message.into() }
    }

    /// The name of the invalid setting.
    pub fn setting(&self) -> &str {
        &self.setting
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.setting.escape_debug(), self.message)
    }
}

impl std::error::Error for ConfigError {}

/// Returns an error for `setting` unless `condition` holds.
#[inline]
pub(super) fn ensure<M: Into<String>>(
    condition: bool,
    setting: &str,
    create_message: impl FnOnce() -> M,
) -> Result<(), ConfigError> {
    if condition { Ok(()) } else { Err(ConfigError::new(setting, create_message())) }
}

/// The candidate that is most similar to `name`, as a spelling suggestion.
pub(crate) fn find_closest_name<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let name: String = name.to_lowercase().chars().take(200).collect();
    let scored = candidates.into_iter().map(|known| (strsim::jaro_winkler(known, &name), known));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}
