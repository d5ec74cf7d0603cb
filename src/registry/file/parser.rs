//! Parses format 1 of the config file.

use super::error::compute_line_number;
use crate::config::{Config, ConfigError, find_closest_name};
use crate::registry::name::validate_name;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const MAX_POLICIES: usize = 100_000;

type Key<'a> = Spanned<Cow<'a, str>>;
type Value<'a> = Spanned<DeValue<'a>>;

pub(super) struct ParseError {
    /// A byte offset, so that lines are counted only for an error.
    pub offset: Option<usize>,
    pub message: String,
}

impl ParseError {
    fn at_key(key: &Key<'_>, message: impl Into<String>) -> Self {
        Self { offset: Some(key.span().start), message: message.into() }
    }

    fn for_file(message: &str) -> Self {
        Self { offset: None, message: message.to_owned() }
    }

    /// The TOML parser's messages name no setting, so this quotes the line.
    fn from_syntax_error(text: &str, error: &toml::de::Error) -> Self {
        let offset = error.span().map(|span| span.start);
        let line = offset
            .and_then(|it| text.split('\n').nth(compute_line_number(text.as_bytes(), it) - 1));
        let line = line.unwrap_or_default().trim_start_matches('\u{feff}').trim();
        // A URL may contain a password.
        let line = line
            .split_once(':')
            .filter(|(_, rest)| rest.contains(['/', '@']))
            .map_or(line.to_owned(), |(prefix, _)| format!("{prefix}:..."));
        // The cause may be an invisible character, such as a no-break space.
        let escape_invisible = |character: char| match character {
            '"' | '\'' | '\\' => character.to_string(),
            _ => character.escape_debug().to_string(),
        };
        let excerpt: String = line.chars().take(80).map(escape_invisible).collect();
        let hint = r#"lines look like [policies.fraud] or timeout = "5s", with straight quotes"#;
        Self { offset, message: format!("`{excerpt}`: {} ({hint})", error.message()) }
    }
}

/// Returns `validate(config)` for each policy, by name.
pub(super) fn parse_policies<T>(
    text: &str,
    validate: fn(Config) -> Result<T, ConfigError>,
) -> Result<BTreeMap<String, T>, ParseError> {
    let document =
        DeTable::parse(text).map_err(|error| ParseError::from_syntax_error(text, &error))?;
    let (mut defaults, mut policies) = (Section::default(), None);
    for (key, value) in list_entries(document.get_ref())? {
        let message = match key.get_ref().to_lowercase().as_str() {
            "defaults" => {
                defaults = Section::parse("defaults", require_table(key, value)?)?;
                continue;
            }
            "policies" => {
                policies = Some(require_table(key, value)?);
                continue;
            }
            "format" if format_value(value.get_ref()).as_deref() == Some("1") => continue,
            "format" => "format: this version of halfopen reads only 1".to_owned(),
            other if value.get_ref().is_table() => {
                let closest =
                    find_closest_name(other, ["defaults", "policies"]).unwrap_or_default();
                format!("no section {other:?}; did you mean {closest}?")
            }
            other => format!("{other:?} must be under [defaults] or [policies.NAME]"),
        };
        return Err(ParseError::at_key(key, message));
    }
    // A file without policies is more likely partly written than intended.
    let policies = policies.filter(|policies| !policies.is_empty()).ok_or_else(|| {
        ParseError::for_file("no policies: add a section such as [policies.fraud]")
    })?;
    if policies.len() > MAX_POLICIES {
        return Err(ParseError::for_file("a config file has at most 100,000 policies"));
    }
    let parse_entry = |(name, value): (&Key<'_>, _)| {
        let policy = parse_policy(name, require_table(name, value)?, &defaults, validate)?;
        Ok((name.get_ref().to_string(), policy))
    };
    list_entries(policies)?.into_iter().map(parse_entry).collect()
}

fn parse_policy<T>(
    name: &Key<'_>,
    table: &DeTable<'_>,
    defaults: &Section,
    validate: fn(Config) -> Result<T, ConfigError>,
) -> Result<T, ParseError> {
    validate_name(name.get_ref()).map_err(|error| ParseError::at_key(name, error.to_string()))?;
    let title = format!("policy {:?}", name.get_ref());
    let section = Section::parse(&title, table)?;
    // A default must not enable a defence that the policy's own `only` excludes.
    let inherited =
        defaults.assignments.iter().filter(|it| !section.config.is_excluded_by_only(&it.name));
    let assignments: Vec<_> = inherited.chain(&section.assignments).collect();
    let locate_error = |error: ConfigError| {
        let assignment = assignments.iter().rfind(|it| it.name == error.setting());
        let offset = assignment.map_or(name.span().start, |it| it.offset);
        ParseError { offset: Some(offset), message: format!("{title}: {error}") }
    };
    let mut config = Config::default();
    assignments.iter().try_for_each(|it| config.set(&it.name, &it.text)).map_err(locate_error)?;
    config.set_default_cluster_name(name.get_ref());
    validate(config).map_err(locate_error)
}

/// One `name = value` line.
struct Assignment {
    name: String,
    text: String,
    offset: usize,
}

/// Assignments that are individually valid, and the config that they produce.
#[derive(Default)]
struct Section {
    assignments: Vec<Assignment>,
    config: Config,
}

impl Section {
    fn parse(title: &str, table: &DeTable<'_>) -> Result<Self, ParseError> {
        let mut section = Self::default();
        for (key, value) in list_entries(table)? {
            let name = key.get_ref().trim().to_lowercase();
            let text = format_value(value.get_ref()).ok_or_else(|| {
                let hint = "quote a policy's name if it has a dot";
                ParseError::at_key(key, format!("{title}: {name:?} is not a plain value ({hint})"))
            })?;
            let result = section.config.set(&name, &text);
            result.map_err(|error| ParseError::at_key(key, format!("{title}: {error}")))?;
            section.assignments.push(Assignment { name, text, offset: key.span().start });
        }
        Ok(section)
    }
}

/// A table's entries in file order. Two keys that differ only in letter case are an error.
fn list_entries<'a, 'i>(
    table: &'a DeTable<'i>,
) -> Result<Vec<(&'a Key<'i>, &'a Value<'i>)>, ParseError> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    let mut seen = BTreeSet::new();
    match entries.iter().find(|(key, _)| !seen.insert(key.get_ref().to_lowercase())) {
        Some((key, _)) => {
            let message = format!("{:?} is given twice, in different letter case", key.get_ref());
            Err(ParseError::at_key(key, message))
        }
        None => Ok(entries),
    }
}

fn require_table<'a, 'i>(
    key: &Key<'_>,
    value: &'a Value<'i>,
) -> Result<&'a DeTable<'i>, ParseError> {
    value.get_ref().as_table().ok_or_else(|| {
        let message = format!("{:?} must be a section, such as [policies.fraud]", key.get_ref());
        ParseError::at_key(key, message)
    })
}

/// A value as [`Config::set`] accepts it. `None` for a table.
fn format_value(value: &DeValue<'_>) -> Option<String> {
    match value {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(number) => Some(number.to_string()),
        DeValue::Float(number) => Some(number.to_string()),
        DeValue::Boolean(flag) => Some(flag.to_string()),
        DeValue::Datetime(time) => Some(time.to_string()),
        DeValue::Array(items) => {
            let items: Option<Vec<_>> =
                items.iter().map(|item| format_value(item.get_ref())).collect();
            Some(items?.join(","))
        }
        DeValue::Table(_) => None,
    }
}
