//! The names of a registry's entries.

use std::fmt;

/// A name that is unknown, already registered or invalid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NameError(pub(super) String);

impl fmt::Display for NameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NameError {}

pub(super) fn validate_name(name: &str) -> Result<(), NameError> {
    if (1..=200).contains(&name.len()) && !name.contains('\0') {
        Ok(())
    } else {
        Err(NameError("a name has 1 to 200 bytes, and no NUL".to_owned()))
    }
}
