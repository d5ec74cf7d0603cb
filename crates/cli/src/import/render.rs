//! The results of `import`, as TOML and JSON.

use super::converted_policy::ConvertedPolicy;
use super::entry::Entry;
use crate::format::escape_control_chars;
use crate::output::CommandOutput;
use anyhow::Result;
use serde_json::json;
use std::fmt::Write;
use toml_writer::{ToTomlKey, ToTomlValue};

pub fn render_output(policies: &[ConvertedPolicy], entries: &[Entry]) -> Result<CommandOutput> {
    let mut toml = "# Imported from Resilience4j, with its defaults made explicit.\n".to_owned();
    let mut policy_notes = Vec::new();
    for policy in policies {
        writeln!(toml, "\n[policies.{}]", policy.name.to_toml_key())?;
        for note in &policy.notes {
            writeln!(toml, "# {note}")?;
            policy_notes.push(json!({ "policy": policy.name, "note": note }));
        }
        for (setting, value) in &policy.settings {
            writeln!(toml, "{setting} = {}", format_toml_value(value))?;
        }
    }

    let mut key_notes = Vec::new();
    for entry in entries {
        for note in entry.get_notes().iter() {
            if key_notes.is_empty() {
                writeln!(toml, "\n# Keys to review:")?;
            }
            let comment = format!("{}: {note}", entry.format_location());
            writeln!(toml, "# {}", escape_control_chars(&comment))?;
            let (key, line) = (entry.property.get_key(), entry.property.line_number);
            key_notes
                .push(json!({ "file": entry.file_name, "line": line, "key": key, "note": note }));
        }
    }
    let json = json!({ "toml": toml, "keys": key_notes, "changed": policy_notes });
    Ok(CommandOutput { text: toml, json })
}

/// Quotes `value` unless it is a number or a Boolean.
fn format_toml_value(value: &str) -> String {
    let is_literal = value.parse::<f64>().is_ok() || value.parse::<bool>().is_ok();
    if is_literal { value.to_owned() } else { value.to_toml_value() }
}
