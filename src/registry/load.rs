//! Applies a config file to a registry.

use super::file::{FileError, ResolvedFile, read_config_text};
use super::handle::{Component, Contents, Entry, Registry};
use crate::config::PolicySettings;
use crate::policy::Policy;
use crate::sync::lock;
use std::collections::HashMap;
use std::path::Path;

impl Registry {
    /// Creates a registry with the policies of the config file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let registry = Self::new();
        registry.load(path)?;
        Ok(registry)
    }

    /// Applies the config file at `path`. A file with any error changes nothing.
    ///
    /// An existing policy is [reloaded](Policy::reload). One that is no longer in the file keeps its
    /// last settings, because callers may hold it, and is reported in the metrics.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        let path = path.as_ref();
        self.load_read_result(path, &read_config_text(path)).map(drop)
    }

    /// Like [`load`](Self::load), from the file's `text`. `file` is its name in errors.
    pub fn load_text(&self, file: &str, text: &str) -> Result<(), FileError> {
        self.apply_file(ResolvedFile::parse(file, text)).map(drop)
    }

    /// Returns the file's version. A read error is counted as a refused file.
    pub(super) fn load_read_result(
        &self,
        path: &Path,
        text: &Result<String, FileError>,
    ) -> Result<String, FileError> {
        let text = text.as_ref().map_err(FileError::clone);
        self.apply_file(
            text.and_then(|text| ResolvedFile::parse(&path.display().to_string(), text)),
        )
    }

    fn apply_file(&self, file: Result<ResolvedFile, FileError>) -> Result<String, FileError> {
        let file = file.and_then(|file| check_name_conflicts(&lock(&self.inner.contents), file));
        let mut new_policies =
            file.as_ref().map(|it| self.create_missing_policies(it)).unwrap_or_default();
        let mut contents = lock(&self.inner.contents);
        // Checked again, because a name may have been registered while the lock was released.
        let file = file.and_then(|file| check_name_conflicts(&contents, file));
        let stats = &mut contents.load_stats;
        stats.is_last_refused = file.is_err();
        let file = file.inspect_err(|_| stats.refused_count += 1)?;
        stats.accepted_count += 1;
        stats.version = Some(file.version.clone());
        let (load_number, mut final_steps) = (stats.accepted_count, Vec::new());
        for (name, settings) in file.policies {
            if let Some(policy) = contents.entries.get(&*name).and_then(Entry::as_policy) {
                final_steps.push(policy.apply_settings(settings));
            } else {
                let policy = new_policies.remove(&name).expect("entries are never removed");
                let component = Component::Policy(policy);
                self.insert_entry(&mut contents, &name, component).expect("the name was validated");
            }
            contents.entries.get_mut(&*name).expect("it was just inserted").last_load =
                Some(load_number);
        }
        // The final steps run listeners, which may use the registry.
        drop(contents);
        final_steps.into_iter().for_each(|finish_reload| finish_reload());
        Ok(file.version)
    }

    /// Holds no lock while it creates a policy, because that may wait for Redis.
    fn create_missing_policies(&self, file: &ResolvedFile) -> HashMap<String, Policy> {
        let is_missing = |name: &str| !lock(&self.inner.contents).entries.contains_key(name);
        let create_policy = |(name, settings): (&String, &PolicySettings)| {
            (name.clone(), Policy::from_settings(settings.clone(), self.inner.clock.clone(), None))
        };
        file.policies.iter().filter(|(name, _)| is_missing(name)).map(create_policy).collect()
    }
}

/// Refuses a file that uses the name of an entry which is not a policy.
fn check_name_conflicts(
    contents: &Contents,
    file: ResolvedFile,
) -> Result<ResolvedFile, FileError> {
    let is_conflict = |name: &&String| {
        contents.entries.get(name.as_str()).is_some_and(|it| it.as_policy().is_none())
    };
    match file.policies.keys().find(is_conflict) {
        None => Ok(file),
        Some(name) => {
            let message = format!("policy {name:?}: the registry has a breaker of that name");
            Err(FileError::new(&file.file_name, None, message))
        }
    }
}
