//! `halfopen check`.

use crate::support::{WorkingDirectory, assert_contains_all, assert_near};
use halfopen::{Config, Defence, Jitter, Setting, SettingKind};
use serde_json::Value;

/// Writes `a.toml` with one policy. `settings` are TOML assignments, separated by `; `.
fn write_policy(settings: &str) -> WorkingDirectory {
    WorkingDirectory::new()
        .with_file("a.toml", format!("[policies.fraud]\n{}", settings.replace("; ", "\n")))
}

/// Returns the policy's object in the output of `check --json`.
fn check_policy(settings: &str, flags: &str) -> Value {
    write_policy(settings).run_json(&format!("check a.toml {flags}"))["policies"][0].take()
}

#[test]
fn describes_effective_settings() {
    let report =
        check_policy("window = '5calls'; probes = 4; probe_failures = 1; attempts = 1", "");
    assert_eq!(report["settings"]["min_calls"], "5");
    let description = report["description"].to_string();
    assert_contains_all(
        &description,
        &["of the last 5 calls", "4 probes", "at most 1 of", r#""retry":"None."#],
    );
    assert_contains_all(
        &write_policy("only = 'timeout'").run_text("check a.toml"),
        &["Never opens", "is valid"],
    );
}

/// Returns distinct values of `kind`. The first is valid together with the first of any other kind.
fn list_sample_values(kind: SettingKind) -> Vec<&'static str> {
    match kind {
        SettingKind::Count { min: 0, .. } => vec!["5", "4", "6"],
        SettingKind::Count { .. } => vec!["10", "9", "11"],
        SettingKind::Duration { .. } => vec!["10s", "9s", "11s"],
        SettingKind::Percent { .. } => vec!["50%", "49%", "51%"],
        SettingKind::Factor => vec!["2", "3"],
        SettingKind::Flag => vec!["true", "false"],
        SettingKind::Window => vec!["10s", "11s", "11calls"],
        SettingKind::Jitter => Jitter::ALL.map(Jitter::get_name).into(),
        SettingKind::Defences => Defence::ALL.map(Defence::get_name).into(),
        SettingKind::Url => vec!["env:HALFOPEN_UNSET_A", "env:HALFOPEN_UNSET_B"],
        SettingKind::Label => vec!["first", "second"],
    }
}

/// Returns the text that `check` prints with `setting` at `value`, or `None` if that is invalid.
///
/// All other settings are explicit, so that every feature is enabled and no derived default changes
/// the text. A list of defences is tested alone, because explicit settings override it.
fn describe_with_value(setting: &Setting, value: &str) -> Option<String> {
    let is_defence_list = |setting: &Setting| setting.kind == SettingKind::Defences;
    let other_settings = Config::SETTINGS
        .iter()
        .filter(|other| other.name != setting.name)
        .filter(|other| !is_defence_list(setting) && !is_defence_list(other))
        .map(|other| (other.name, list_sample_values(other.kind)[0]));
    let assignments: Vec<_> = other_settings
        .chain([(setting.name, value)])
        .map(|(name, value)| format!("{name} = '{value}'"))
        .collect();
    let directory = write_policy(&assignments.join("; "));
    let output = directory.create_command("check a.toml").output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    // The first line contains the file's hash, which changes with any value.
    output.status.success().then(|| text.split_once('\n').unwrap().1.to_owned())
}

#[test]
fn description_depends_on_every_setting() {
    for setting in Config::SETTINGS {
        let mut values = list_sample_values(setting.kind);
        values.extend(setting.allows_off.then_some("off"));
        let mut descriptions: Vec<_> =
            values.iter().filter_map(|value| describe_with_value(setting, value)).collect();
        let (name, valid_count) = (setting.name, descriptions.len());
        assert!(valid_count >= 2, "{name} accepts only {valid_count} of {values:?}");
        descriptions.sort();
        descriptions.dedup();
        assert_eq!(
            descriptions.len(),
            valid_count,
            "two of {values:?} give the same description: describe {name} in src/describe.rs"
        );
    }
}

#[test]
fn time_to_trip_matches_calculated_value() {
    // 29 intervals of 10 ms between 30 failures, plus the latency of the last one.
    let report =
        check_policy("consecutive_failures = 30; timeout = '2s'", "--rate 100 --latency 50ms");
    assert_near(&report["seconds_to_trip"]["errors"], 0.34, 1e-6);
    assert_near(&report["seconds_to_trip"]["hangs"], 2.29, 1e-6);
    // 25% of the window, with a tolerance of one bucket.
    let report = check_policy(
        "window = '20s'; buckets = 200; failure_rate = '25%'",
        "--rate 100 --latency 1ms",
    );
    assert_near(&report["seconds_to_trip"]["errors"], 5.0, 0.1);
    // One call per minute never reaches `min_calls`, so 20 of the last 40 calls must fail.
    let report = check_policy("quiet_calls = 40", "--rate 0.0166666 --latency 1ms");
    assert_near(&report["seconds_to_trip"]["errors"], 19.0 * 60.0, 1.0);
}

#[test]
fn warnings_start_at_their_thresholds() {
    let get_warnings =
        |settings| check_policy(settings, "--rate 200 --latency 100ms")["warnings"].to_string();
    assert_eq!(get_warnings("window = '20calls'; timeout = '1s'; bulkhead = 200"), "[]");
    assert_contains_all(
        &get_warnings("window = '19calls'"),
        &["smaller than the 20 calls in flight"],
    );
    assert_contains_all(&get_warnings("timeout = '1s'; bulkhead = 199"), &["rate x timeout (200)"]);
    assert_contains_all(
        &get_warnings("bulkhead = 199"),
        &["rate x timeout (2,000)", "9.95 times the normal"],
    );
    assert_eq!(get_warnings("bulkhead = 200"), "[]");
    assert_contains_all(&get_warnings("bulkhead = 19"), &["rejects healthy traffic"]);
    assert_contains_all(
        &get_warnings("timeout = '90ms'"),
        &["time out after 90ms", "opens on healthy calls"],
    );
    assert_contains_all(
        &get_warnings("min_calls = 5000; quiet_calls = 'off'"),
        &["may never open"],
    );
}

#[test]
fn defaults_cause_no_warnings_at_high_rate() {
    let report = check_policy("", "--rate 1000 --latency 20ms");
    assert_eq!(report["warnings"].to_string(), "[]");
    assert_near(&report["bulkhead_full_at_seconds"], 1.024, 1e-6);
    assert!(check_policy("", "--rate 100 --latency 20ms")["bulkhead_full_at_seconds"].is_null());
}

#[test]
fn cluster_environment_variable_may_be_unset() {
    let directory = write_policy("cluster = 'env:HALFOPEN_UNSET'");
    let text = directory.run_text("check a.toml --rate 100 --latency 1ms");
    assert_contains_all(&text, &["is valid", "HALFOPEN_UNSET", "minus up to 25%", "Trips"]);
    directory.run_text("simulate a.toml --rate 1");
    assert_contains_all(
        &write_policy("cluster = 'env:$URL'").expect_error("check a.toml", 1),
        &["a.toml:2:"],
    );
}

#[test]
fn time_to_trip_is_unknown_for_oversized_window() {
    let text = write_policy("window = '30days'").run_text("check a.toml --rate 1000 --latency 1ms");
    assert_contains_all(&text, &["unknown"]);
}

#[test]
fn exit_code_distinguishes_invalid_input_from_usage_error() {
    assert_contains_all(
        &write_policy("open_fro = '5s'").expect_error("check a.toml", 1),
        &["a.toml:2:", "open_for?"],
    );
    assert_contains_all(&write_policy("").expect_error("check b.toml", 1), &["b.toml"]);
    assert_contains_all(
        &write_policy("").expect_error("check a.toml --policy other", 1),
        &["no policy named", "policies: fraud"],
    );
    assert_contains_all(&write_policy("").expect_error("check a.toml --rate 5", 2), &["--latency"]);
    assert_contains_all(
        &write_policy("").expect_error("check a.toml --rate 5 --latency 5", 2),
        &["with a unit"],
    );
}
