//! `Config`: the settings that a user has set explicitly.

use super::error::{ConfigError, find_closest_name};
use super::setting::{Setting, SettingScope};
use super::table::{ExplicitValues, SETTINGS};

const MAX_NAME_BYTES: usize = 100;
const _: () = assert!(SETTINGS.len() <= u64::BITS as usize);

/// The settings of a breaker or a policy, set by name from text.
///
/// ```
/// let mut config = halfopen::Config::default();
/// config.set("open_for", "5s")?;
/// let breaker = halfopen::Breaker::new(config)?;
/// # Ok::<(), halfopen::ConfigError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub(super) values: ExplicitValues,
    /// Bit `i` is set if `SETTINGS[i]` has an explicit value.
    explicit_mask: u64,
}

impl Config {
    /// Every setting, with its type, range and default.
    pub const SETTINGS: &[Setting] = SETTINGS;

    /// Sets the setting `name` to `text`. Surrounding whitespace is ignored, and so is letter case,
    /// except in a cluster's URL and names.
    ///
    /// An unknown name or invalid value is an error and changes nothing. Conflicts between settings
    /// and a cluster's URL are checked when the breaker is created, so the order does not matter.
    pub fn set(&mut self, name: &str, text: &str) -> Result<(), ConfigError> {
        let index = find_setting_index(name.trim())?;
        let setting = &SETTINGS[index];
        let value = setting.parse_value(text.trim());
        let value = value.map_err(|message| ConfigError::new(setting.name, message))?;
        self.values.assign_value(setting.name, value);
        self.explicit_mask |= 1 << index;
        Ok(())
    }

    /// The settings that have an explicit value, in table order.
    pub(super) fn iter_explicit(&self) -> impl Iterator<Item = &'static Setting> {
        let mut remaining_mask = self.explicit_mask;
        std::iter::from_fn(move || {
            let setting = SETTINGS.get(remaining_mask.trailing_zeros() as usize)?;
            remaining_mask &= remaining_mask - 1;
            Some(setting)
        })
    }

    /// Returns the error `message` for the first explicit setting in `scope`.
    pub(super) fn forbid_scope(
        &self,
        scope: SettingScope,
        message: &str,
    ) -> Result<(), ConfigError> {
        let setting = self.iter_explicit().find(|setting| setting.scope == scope);
        setting.map_or(Ok(()), |setting| Err(ConfigError::new(setting.name, message)))
    }
}

fn find_setting_index(name: &str) -> Result<usize, ConfigError> {
    let names = || SETTINGS.iter().map(|setting| setting.name);
    names().position(|known| known.eq_ignore_ascii_case(name)).ok_or_else(|| {
        if name.len() > MAX_NAME_BYTES {
            let prefix: String = name.chars().take(30).collect();
            return ConfigError::new(&prefix, format!("a name has at most {MAX_NAME_BYTES} bytes"));
        }
        let suggestion = find_closest_name(name, names()).unwrap_or_default();
        ConfigError::new(name, format!("no such setting; did you mean {suggestion}?"))
    })
}
