//! Reading and validating a config file.

use super::error::{FileError, compute_line_number};
use super::parser::parse_policies;
use crate::assembly::validate_cluster_url;
use crate::config::{Config, ConfigError, PolicySettings};
use crate::policy::Policy;
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

const MAX_FILE_BYTES: u64 = 16 << 20;
const TOO_LARGE_MESSAGE: &str = "a config file has at most 16 MiB";

/// A parsed and validated config file.
///
/// Validation does not depend on the environment, so it can run in CI: a variable that the file
/// refers to must be set only where its policies are created.
///
/// ```
/// let file = halfopen::ConfigFile::parse("halfopen.toml", r#"
///     [defaults]
///     timeout = "2s"
///
///     [policies.fraud]
///     timeout = "150ms"
///
///     [policies.ledger]
/// "#)?;
/// assert_eq!(file.policies().count(), 2);
/// # Ok::<(), halfopen::FileError>(())
/// ```
#[derive(Clone, Debug)]
pub struct ConfigFile {
    policies: BTreeMap<String, Config>,
    version: String,
}

impl ConfigFile {
    /// Reads a file of up to 16 MiB and 100,000 policies.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = path.as_ref();
        Self::parse(&path.display().to_string(), &read_config_text(path)?)
    }

    /// Parses a file's `text`. `file` is its name in errors.
    pub fn parse(file: &str, text: &str) -> Result<Self, FileError> {
        let policies = parse_file(file, text, |config| {
            validate_cluster_url(&config)?;
            PolicySettings::new(&config).map(|_| config)
        })?;
        Ok(Self { policies, version: compute_version(text) })
    }

    /// Each policy's name and settings, including those that it inherits from `[defaults]`.
    pub fn policies(&self) -> impl Iterator<Item = (&str, &Config)> {
        self.policies.iter().map(|(name, config)| (name.as_str(), config))
    }

    /// The first twelve hexadecimal digits of the file's SHA-256.
    pub fn version(&self) -> &str {
        &self.version
    }
}

/// A config file whose policies can all be created in this process.
pub(crate) struct ResolvedFile {
    pub file_name: String,
    pub version: String,
    pub policies: BTreeMap<String, PolicySettings>,
}

impl ResolvedFile {
    pub fn parse(file_name: &str, text: &str) -> Result<Self, FileError> {
        let policies = parse_file(file_name, text, Policy::resolve_settings)?;
        Ok(Self { file_name: file_name.to_owned(), version: compute_version(text), policies })
    }
}

fn parse_file<T>(
    file_name: &str,
    text: &str,
    validate: fn(Config) -> Result<T, ConfigError>,
) -> Result<BTreeMap<String, T>, FileError> {
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(FileError::new(file_name, None, TOO_LARGE_MESSAGE));
    }
    parse_policies(text, validate).map_err(|error| {
        let line = error.offset.map(|offset| compute_line_number(text.as_bytes(), offset));
        FileError::new(file_name, line, error.message)
    })
}

fn compute_version(text: &str) -> String {
    Sha256::digest(text)[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn read_config_text(path: &Path) -> Result<String, FileError> {
    let create_error =
        |line, message: &str| FileError::new(&path.display().to_string(), line, message);
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| create_error(None, &error.to_string()))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(create_error(None, TOO_LARGE_MESSAGE));
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = compute_line_number(error.as_bytes(), error.utf8_error().valid_up_to());
        create_error(Some(line), "this is not UTF-8, which TOML requires: save the file as UTF-8")
    })
}
