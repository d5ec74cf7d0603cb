//! Config file parsing: accepted syntax and error messages.

use halfopen::{Breaker, Config, ConfigFile, Registry};
use halfopen_test_support::parse_config;
use std::fs;

const VALID_FILE: &str = "\
[defaults]
timeout = \"2s\"
attempts = 4

[policies.fraud]
timeout = \"150ms\"
only = [\"breaker\", \"timeout\"]
enforce = false
open_backoff = 1.5
bulkhead = 1_000

[policies.\"api.example\"]
";

fn parse_policies(text: &str) -> Vec<(String, Config)> {
    let file = ConfigFile::parse("a.toml", text).unwrap();
    file.policies().map(|(name, config)| (name.to_owned(), config.clone())).collect()
}

/// Reads `bytes` as a config file, and returns the error message without the leading path.
fn get_parse_error(bytes: impl AsRef<[u8]>) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let error = ConfigFile::read(&file).unwrap_err().to_string();
    error.strip_prefix(file.path().to_str().unwrap()).unwrap().to_owned()
}

#[test]
fn policy_settings_override_defaults() {
    let fraud = "timeout=150ms only=breaker,timeout enforce=false open_backoff=1.5";
    let expected = [
        ("api.example".to_owned(), parse_config("timeout=2s attempts=4")),
        ("fraud".to_owned(), parse_config(&format!("{fraud} bulkhead=1000"))),
    ];
    assert_eq!(parse_policies(VALID_FILE), expected);
}

#[test]
fn only_overrides_defaults_and_rejects_settings_of_disabled_defences() {
    let format_file = |policy_settings: &str| {
        format!("[defaults]\nattempts = 4\nretry_base = '1s'\n[policies.a]\n{policy_settings}")
    };
    let get_attempts = |policy_settings| {
        let settings = parse_policies(&format_file(policy_settings))[0].1.effective().unwrap();
        settings.into_iter().find(|(name, _)| *name == "attempts").unwrap().1
    };
    assert_eq!(get_attempts("only = 'retry'"), "4");
    assert_eq!(get_attempts("only = 'breaker'"), "1");
    assert_eq!(get_attempts("only = 'breaker'\nattempts = 2\nretry_cap = '1s'"), "2");
    for (policy_settings, defence) in
        [("retry_cap = '1s'", "retry"), ("probes = 3", "breaker"), ("shed_low = '5%'", "bulkhead")]
    {
        let error = get_parse_error(format_file(&format!("only = 'timeout'\n{policy_settings}")));
        assert!(
            error.starts_with(":6:") && error.contains(&format!("add {defence} to")),
            "{error}"
        );
    }
}

#[test]
fn parsing_ignores_bom_line_endings_comments_case_and_section_order() {
    let (defaults, policies) = VALID_FILE.split_once("\n\n").unwrap();
    for text in [
        format!("\u{feff}{VALID_FILE}"),
        format!("format = 1\n{VALID_FILE}"),
        format!("{policies}{defaults}"),
        VALID_FILE.replace('\n', "\r\n"),
        VALID_FILE.replace('\n', " # why\n\n\t"),
        VALID_FILE.replace("timeout", "TimeOut").replace("150ms", " 150 MS "),
        VALID_FILE.replace("[defaults]", "[DEFAULTS]").replace("policies", "Policies"),
        VALID_FILE.replace("= 4", "= '4'").replace("false", "'False'"),
    ] {
        assert_eq!(parse_policies(&text), parse_policies(VALID_FILE), "{text}");
    }
}

#[test]
fn error_includes_line_setting_and_valid_values() {
    for (line, expected) in [
        ("timeout = 5", "policy \"a\": timeout: expected a duration with its unit (such as 5s"),
        ("failure_rate = 0.5", "failure_rate: expected a percentage with its sign (such as 50%)"),
        ("time-out = '5s'", "time-out: no such setting; did you mean timeout?"),
        ("probe_failures = 2", "probe_failures: must be below probes (2)"),
        ("timeout = 5s", "`timeout = 5s`: string values must be quoted"),
        ("timeout = “5s”", "timeout = \"5s\", with straight quotes"),
        ("timeout =\u{a0}\"5s\"", "`timeout =\\u{a0}\"5s\"`"),
        ("timeout: 5s", "`timeout: 5s`: key with no value, expected `=`"),
        ("cluster = redis://me:secret@host", "`cluster = redis:...`: "),
        ("probes = 3", "`probes = 3`: duplicate key"),
        ("Probes = 3", "\"Probes\" is given twice, in different letter case"),
        ("[policies.A]", "\"A\" is given twice, in different letter case"),
        ("[policies.a.example]", "quote a policy's name if it has a dot"),
        ("[[policies.b]]", "\"b\" must be a section"),
        ("[policy.b]", "no section \"policy\"; did you mean policies?"),
        ("[policies.'']", "a name has 1 to 200 bytes"),
        ("[policies.\"a\\u0000\"]", "and no NUL"),
    ] {
        for line_ending in ["\n", "\r\n"] {
            let error = get_parse_error(
                ["\u{feff}# é", "[policies.a]", "probes = 2", line, ""].join(line_ending),
            );
            assert!(error.starts_with(":4: ") && error.contains(expected), "{line}: got {error}");
        }
    }
}

#[test]
fn error_reports_the_line_of_its_cause_in_any_section() {
    for (text, expected) in [
        ("timeout = '1s'\n[policies.a]", ":1: \"timeout\" must be under [defaults] or"),
        ("format = 2\n[policies.a]", ":1: format: this version of halfopen reads only 1"),
        ("[defaults]\nprobes = 0\n[policies.a]\nprobes = 1", ":2: defaults: probes: expected"),
        ("[defaults]\nopen_max='9s'\n[policies.a]\nopen_for='1m'", ":2: policy \"a\": open_max"),
        ("[policies.z]\nprobes = 0\n[policies.a]\nprobes = 0", ":2: policy \"z\""),
        ("[defaults]\nprobes = 1", ": no policies: add a section such as [policies.fraud]"),
        ("", ": no policies"),
    ] {
        assert!(
            get_parse_error(text).starts_with(expected),
            "{text}: got {}",
            get_parse_error(text)
        );
    }
}

#[test]
fn non_utf8_file_gives_an_encoding_error() {
    let utf16: Vec<_> = "\u{feff}[policies.a]".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(
        get_parse_error(utf16),
        ":1: this is not UTF-8, which TOML requires: save the file as UTF-8"
    );
    assert!(get_parse_error(b"[policies.a]\n# caf\xe9").starts_with(":2: this is not UTF-8"));
}

#[test]
fn file_over_the_size_limits_is_rejected() {
    assert_eq!(get_parse_error("é".repeat(9 << 20)), ": a config file has at most 16 MiB");
    let entries: String = (0..=100_000).map(|n| format!("{n}={{}}\n")).collect();
    assert_eq!(
        get_parse_error(format!("[policies]\n{entries}")),
        ": a config file has at most 100,000 policies"
    );
    assert!(get_parse_error(format!("[policies.a]\nonly = {}", "[".repeat(100_000))).len() < 300);
}

#[test]
fn randomly_mutated_file_loads_or_fails_without_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    let accepted = (0..3000).filter(|_| {
        let (mut text, offset) = (VALID_FILE.to_owned(), rng.usize(..VALID_FILE.len()));
        let replacement =
            rng.choice(["", "0", "9", "\"", "[", "]", ".", "\n", "\r", "é", "=", "#"]);
        text.replace_range(
            offset..(offset + rng.usize(..4)).min(VALID_FILE.len()),
            replacement.unwrap(),
        );
        let result = Registry::new().load_text("a.toml", &text);
        assert!(result.as_ref().err().and_then(|error| error.line()) <= Some(14), "{result:?}");
        result.is_ok()
    });
    assert!((100..2000).contains(&accepted.count()));
}

#[test]
fn version_is_a_prefix_of_the_sha256_digest() {
    assert_eq!(ConfigFile::parse("a.toml", "[policies.a]\n").unwrap().version(), "317d7533bfb6");
}

#[test]
fn unknown_duplicate_and_overlong_names_are_errors() {
    let registry = Registry::new();
    let get_lookup_error = |name| registry.policy(name).unwrap_err().to_string();
    assert_eq!(get_lookup_error("fraud"), "no policy is named \"fraud\": the registry has none");
    registry.load_text("a.toml", VALID_FILE).unwrap();
    assert_eq!(get_lookup_error("FRAUD"), "no policy is named \"FRAUD\"; did you mean \"fraud\"?");
    let duplicate_error = registry.add_breaker("fraud", &Breaker::default()).unwrap_err();
    assert_eq!(duplicate_error.to_string(), "the name \"fraud\" is taken");
    assert!(registry.add_breaker(&"x".repeat(201), &Breaker::default()).is_err());
}

#[test]
fn documented_error_message_matches_the_actual_one() {
    let manual = include_str!("../../docs/config.md");
    let text = manual.split("```").nth(1).unwrap().replace("toml\n", "");
    let text = text.replace("timeout = \"150ms\"", "time_out = \"150ms\"");
    let error = ConfigFile::parse("halfopen.toml", &text).unwrap_err();
    assert!(manual.contains(&format!("\n{error}\n")), "{error}");
}
