//! The settings table agrees with the behaviour of `Config` and with docs/settings.md.

use halfopen::{Breaker, Config, KeyedBreaker, Policy, Setting, SettingKind, SettingScope};
use std::fmt::Write;
use std::fs;

const DOCS_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/settings.md");

fn find_effective_value(config: &Config, name: &str) -> Option<String> {
    config.effective().unwrap().into_iter().find(|(known, _)| *known == name).map(|(_, text)| text)
}

/// The value in backticks at the start of the documented default.
fn parse_documented_default(setting: &Setting) -> Option<&'static str> {
    Some(setting.describe_default().strip_prefix('`')?.split_once('`')?.0)
}

#[test]
fn each_documented_default_is_the_effective_default() {
    let mut config = Config::default();
    // `parent_rate` is listed only with a parent.
    config.set("parent_keys", "10").unwrap();
    let mut unlisted_names = Vec::new();
    for setting in Config::SETTINGS {
        let effective = find_effective_value(&Config::default(), setting.name)
            .or_else(|| find_effective_value(&config, setting.name));
        match (setting.name, effective) {
            (_, None) => unlisted_names.push(setting.name),
            // `effective` describes a policy, whose default timeout is 10 s.
            ("probe_timeout", Some(text)) => assert_eq!(text, "11s"),
            (name, text) => {
                assert_eq!(text.as_deref(), parse_documented_default(setting), "{name}")
            }
        }
    }
    assert_eq!(unlisted_names, ["only", "cluster", "cluster_name", "cluster_node"]);

    config.set("timeout", "off").unwrap();
    let setting = Config::SETTINGS.iter().find(|it| it.name == "probe_timeout").unwrap();
    let effective = find_effective_value(&config, setting.name);
    assert_eq!(effective.as_deref(), parse_documented_default(setting));
}

#[test]
fn effective_values_parse_back_to_the_same_settings() {
    let mut config = Config::default();
    for (name, text) in [("only", "breaker"), ("open_jitter", "7.0007%"), ("parent_keys", "9")] {
        config.set(name, text).unwrap();
    }
    let effective = config.effective().unwrap();
    assert!(effective.contains(&("open_jitter", "7.0007%".to_owned())));
    assert!(effective.contains(&("attempts", "1".to_owned())));
    let mut reparsed = Config::default();
    effective.iter().for_each(|(name, text)| reparsed.set(name, text).unwrap());
    assert_eq!(reparsed.effective().unwrap(), effective);
}

#[test]
fn each_setting_accepts_exactly_its_range() {
    for Setting { name, kind, allows_off, .. } in Config::SETTINGS {
        let is_accepted = |text: &str| Config::default().set(name, text).is_ok();
        let (inside, outside) = match *kind {
            SettingKind::Count { min, max } => (
                [min, max].map(|count| count.to_string()),
                [i128::from(min) - 1, i128::from(max) + 1].map(|count| count.to_string()),
            ),
            SettingKind::Duration { min } => (
                [format!("{}ns", min.as_nanos()), "30days".into()],
                [format!("{}ns", min.as_nanos().cast_signed() - 1), "30days 1ns".into()],
            ),
            SettingKind::Percent { min } => (
                [format!("{min}%"), "100%".into()],
                [format!("{:.4}%", min - 0.0001), "100.0001%".into()],
            ),
            SettingKind::Label => continue,
            _ => {
                assert_eq!(is_accepted("off"), *allows_off, "{name}=off");
                continue;
            }
        };
        assert_eq!(is_accepted("off"), *allows_off, "{name}=off");
        inside.iter().for_each(|text| assert!(is_accepted(text), "{name}={text} was refused"));
        outside.iter().for_each(|text| assert!(!is_accepted(text), "{name}={text} was accepted"));
    }
}

#[test]
fn each_setting_is_refused_outside_its_scope() {
    for setting in Config::SETTINGS {
        let mut config = Config::default();
        config.set(setting.name, parse_documented_default(setting).unwrap_or("label")).unwrap();
        if setting.name == "parent_rate" {
            config.set("parent_keys", "10").unwrap();
        }
        let is_accepted = [
            Breaker::new(config.clone()).is_ok(),
            KeyedBreaker::new(config.clone()).is_ok(),
            Policy::new(config).is_ok(),
        ];
        let expected = match setting.scope {
            SettingScope::Breaker => [true, true, true],
            SettingScope::Keys => [false, true, true],
            SettingScope::Policy => [false, false, true],
            SettingScope::Cluster => [true, false, true],
        };
        assert_eq!(is_accepted, expected, "{}", setting.name);
    }
}

fn format_range(setting: &Setting) -> String {
    let range = match setting.kind {
        SettingKind::Count { min, max } => format!("{min} to {max}"),
        SettingKind::Duration { min } => {
            format!("duration from {}", humantime::format_duration(min))
        }
        SettingKind::Percent { min } => format!("{min}% to 100%"),
        _ => return setting.describe_range(),
    };
    range + if setting.allows_off { ", or off" } else { "" }
}

fn format_table(scope: SettingScope) -> String {
    let mut table =
        "| Setting | Default | Range | Meaning |\n| --- | --- | --- | --- |\n".to_owned();
    for setting in Config::SETTINGS.iter().filter(|setting| setting.scope == scope) {
        let Setting { name, description, .. } = setting;
        let (default, range) = (setting.describe_default(), format_range(setting));
        writeln!(table, "| `{name}` | {default} | {range} | {description} |").unwrap();
    }
    table
}

/// `make settings-docs` sets `WRITE_DOCS`, which rewrites the tables.
#[test]
fn the_docs_tables_match_the_settings_table() {
    let committed = fs::read_to_string(DOCS_PATH).unwrap();
    let mut expected = committed.clone();
    for scope in SettingScope::ALL {
        let (start_marker, end_marker) =
            (format!("<!-- {} -->\n", scope.get_name()), format!("<!-- /{} -->", scope.get_name()));
        let start = expected.find(&start_marker).unwrap() + start_marker.len();
        expected.replace_range(start..expected.find(&end_marker).unwrap(), &format_table(scope));
    }
    if std::env::var_os("WRITE_DOCS").is_some() {
        return fs::write(DOCS_PATH, expected).unwrap();
    }
    assert!(committed == expected, "docs/settings.md is out of date: run `make settings-docs`");
}
