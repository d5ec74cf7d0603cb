//! Loads properties as Spring does, applying profiles and resolving placeholders.

use super::entry::{Entry, normalize_name};
use super::yaml::{self, Property};
use crate::input::{decode_text, open_input};
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

const MAX_FILE_BYTES: u64 = 16 << 20;
/// Bounds the resolution of placeholders that refer to each other.
const MAX_SUBSTITUTIONS: usize = 16;
/// The normalized keys that restrict a document to a profile.
const PROFILE_KEYS: [&str; 2] = ["spring.config.activate.onprofile", "spring.profiles"];

/// Returns the `resilience4j` properties in file order. A later entry overrides an earlier one.
pub fn load_entries(paths: &[PathBuf], active_profiles: &[String]) -> Result<Vec<Entry>> {
    let (mut entries, mut values_by_key) = (Vec::new(), HashMap::new());
    for path in paths {
        let file_name = path.display().to_string();
        let documents = yaml::parse_documents(&read_file(path)?);
        for document in documents.map_err(|error| anyhow!("{file_name}:{error}"))? {
            let document_entries = extract_entries(&file_name, &document)?;
            if let Some(profile) = find_inactive_profile(&document, active_profiles) {
                for entry in &document_entries {
                    entry.add_note(format!(
                        "omitted: profile {profile} is not active (see --profile)"
                    ));
                    entry.mark_handled();
                }
            } else {
                values_by_key.extend(
                    document
                        .into_iter()
                        .map(|property| (normalize_name(&property.get_key()), property.value)),
                );
            }
            entries.extend(document_entries);
        }
    }
    for entry in entries.iter_mut().filter(|entry| !entry.is_handled()) {
        resolve_placeholders(entry, &values_by_key);
    }
    Ok(entries)
}

fn read_file(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let mut input = decode_text(open_input(path)?).take(MAX_FILE_BYTES + 1);
    input.read_to_end(&mut bytes).with_context(|| path.display().to_string())?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "{}: larger than 16 MiB", path.display());
    String::from_utf8(bytes).with_context(|| format!("{}: expected UTF-8 text", path.display()))
}

/// Returns the document's `resilience4j` properties. Fails on a duplicate key.
fn extract_entries(file_name: &str, document: &[Property]) -> Result<Vec<Entry>> {
    let is_resilience4j = |property: &&Property| {
        property.path.first().is_some_and(|root| normalize_name(root) == "resilience4j")
    };
    let (mut entries, mut line_numbers) = (Vec::new(), HashMap::new());
    for property in document.iter().filter(is_resilience4j) {
        let entry = Entry::new(file_name, property.clone());
        if !property.is_merged
            && let Some(line_number) = line_numbers.insert(&property.path, property.line_number)
        {
            bail!("{}: duplicate key, first set on line {line_number}", entry.format_location());
        }
        entries.push(entry);
    }
    Ok(entries)
}

/// Returns the profile expression of `document`, if it has one that does not match.
fn find_inactive_profile(document: &[Property], active_profiles: &[String]) -> Option<String> {
    let is_profile_key =
        |property: &&Property| PROFILE_KEYS.contains(&&*normalize_name(&property.get_key()));
    let expression = &document.iter().find(is_profile_key)?.value;
    let is_active = |name: &str| match active_profiles {
        [] => name == "default",
        _ => active_profiles.iter().any(|profile| profile == name),
    };
    let is_satisfied = |term: &str| match term.trim().strip_prefix('!') {
        Some(name) => !is_active(name.trim()),
        None => is_active(term.trim()),
    };
    let is_match = expression.split([',', '|']).any(|clause| clause.split('&').all(is_satisfied));
    (!is_match).then(|| expression.clone())
}

/// Substitutes `${name}` and `${name:default}`, innermost first. An unresolved placeholder remains
/// in the value, and causes an error only if the value is parsed.
fn resolve_placeholders(entry: &mut Entry, values_by_key: &HashMap<String, String>) {
    for _ in 0..MAX_SUBSTITUTIONS {
        let Some((prefix, rest)) = entry.property.value.rsplit_once("${") else { return };
        let Some((placeholder, suffix)) = rest.split_once('}') else { return };
        let (name, default) = match placeholder.split_once(':') {
            Some((name, default)) => (name, Some(default)),
            None => (placeholder, None),
        };
        let value = match (values_by_key.get(&normalize_name(name)), default) {
            (Some(value), _) => value,
            (None, Some(default)) => {
                entry.add_note(format!("uses {default}, the default for ${{{name}}}"));
                default
            }
            (None, None) => return,
        };
        entry.property.value = format!("{prefix}{value}{suffix}");
    }
}
