//! `halfopen import`.

use crate::support::{WorkingDirectory, assert_contains_all};
use halfopen::ConfigFile;
use halfopen_test_support::parse_config;

const SAMPLE_YAML: &str = include_str!("../data/application.yml");

fn import_yaml(yaml: &str) -> String {
    WorkingDirectory::new().with_file("a.yml", yaml).run_text("import a.yml")
}

/// Returns YAML that defines instance `x` of `module`. `keys` are in flow style.
fn format_instance(module: &str, keys: &str) -> String {
    format!("resilience4j.{module}.instances.x: {{{keys}}}\n")
}

#[track_caller]
fn assert_policy_settings(toml: &str, name: &str, expected_settings: &str) {
    let file = ConfigFile::parse("imported", toml).unwrap();
    let (_, config) = file.policies().find(|(other, _)| *other == name).unwrap();
    assert_eq!(config, &parse_config(expected_settings), "{toml}");
}

#[test]
fn applies_resilience4j_defaults() {
    let modules = ["circuitbreaker", "retry", "bulkhead", "timelimiter"];
    assert_policy_settings(
        &import_yaml(&modules.map(|module| format_instance(module, "")).concat()),
        "x",
        "only=breaker,timeout,retry,bulkhead failure_rate=50% slow_rate=100% slow_after=60s
         window=100calls min_calls=100 open_for=60s probes=10 probe_failures=4 timeout=1s
         attempts=3 retry_base=500ms retry_cap=500ms retry_jitter=none retry_budget=off bulkhead=25",
    );
}

#[test]
fn resolves_inheritance_and_lists_unconverted_keys() {
    let toml = import_yaml(SAMPLE_YAML);
    assert_policy_settings(
        &toml,
        "fraud",
        "only=breaker,timeout,retry failure_rate=50% slow_rate=100% slow_after=60s window=20calls
         min_calls=20 open_for=10s probes=3 probe_failures=1 timeout=150ms attempts=4
         retry_base=500ms retry_cap=500ms retry_jitter=none retry_budget=off",
    );
    assert_policy_settings(
        &toml,
        "ledger",
        "only=breaker,bulkhead failure_rate=25% slow_rate=100% slow_after=60s window=60s buckets=60
         min_calls=100 quiet_calls=off open_for=2s open_backoff=1.5 open_max=30days probes=10
         probe_failures=2 bulkhead=25 bulkhead_queue=1000000 bulkhead_wait=20ms",
    );
    assert_contains_all(&toml, &["min_calls is lowered from 100"]);
    let json = WorkingDirectory::new().with_file("a.yml", SAMPLE_YAML).run_json("import a.yml");
    let line_numbers: Vec<_> =
        json["keys"].as_array().unwrap().iter().map(|key| &key["line"]).collect();
    assert_eq!(line_numbers, [8, 16, 39]);
}

#[test]
fn only_circuit_breaker_inherits_from_same_name_config() {
    let toml = import_yaml(
        "resilience4j:
           circuitbreaker:
             configs: {default: {slidingWindowSize: 7}, x: {failureRateThreshold: 10}}
             instances: {x: {}}
           retry:
             configs: {default: {maxAttempts: 7}, named: {waitDuration: 2s}}
             instances: {x: {baseConfig: named}}",
    );
    let (default_policy, x_policy) = toml.split_once("[policies.x]").unwrap();
    assert_contains_all(x_policy, &["\"10%\"", "100calls", "attempts = 7", "retry_base = \"2s\""]);
    assert_contains_all(default_policy, &["[policies.default]", "7calls"]);
}

#[test]
fn converts_backoff_and_jitter() {
    let randomized_keys = "waitDurationInOpenState: 10s, enableRandomizedWait: true";
    assert_contains_all(
        &import_yaml(&format_instance("circuitbreaker", randomized_keys)),
        &["\"15s\"", "\"66.6667%\""],
    );
    let exponential_keys = "waitDuration: 100, enableExponentialBackoff: true, maxAttempts: 4";
    assert_contains_all(
        &import_yaml(&format_instance("retry", exponential_keys)),
        &["retry_cap = \"225ms\"", "multiplier is 2, not 1.5"],
    );
    let toml = import_yaml(&format_instance("circuitbreaker", "enableExponentialBackoff: true"));
    assert!(!toml.contains("open_backoff") && toml.contains("Resilience4j ignores it"), "{toml}");
}

#[test]
fn clamps_out_of_range_values_to_valid_config() {
    for (module, keys) in [
        ("circuitbreaker", "slidingWindowType: time-based, slidingWindowSize: 99999999"),
        ("circuitbreaker", "slidingWindowSize: 2000000, minimumNumberOfCalls: 3000000"),
        (
            "circuitbreaker",
            "permittedNumberOfCallsInHalfOpenState: 5000, minimumNumberOfCalls: 5000",
        ),
        ("circuitbreaker", "waitDurationInOpenState: P365D, slowCallDurationThreshold: 1ns"),
        ("retry", "maxAttempts: 2147483647, waitDuration: 1s, enableExponentialBackoff: true"),
        ("bulkhead", "maxConcurrentCalls: 0"),
    ] {
        let toml = import_yaml(&format_instance(module, keys));
        assert_contains_all(&toml, &["clamped to its limit"]);
        ConfigFile::parse("imported", &toml).unwrap();
    }
    let small_multiplier_keys = "waitDurationInOpenState: 1s, enableExponentialBackoff: true, \
                exponentialBackoffMultiplier: 1.01";
    ConfigFile::parse(
        "imported",
        &import_yaml(&format_instance("circuitbreaker", small_multiplier_keys)),
    )
    .unwrap();
}

#[test]
fn resolves_anchors_placeholders_profiles_and_file_overrides() {
    let yaml = "
shared: &shared {maxAttempts: 9, waitDuration: '${app.wait}'}
app.wait: ${WAIT:3s}
resilience4j.retry.instances:
  '[a.b \"c\"]':
    <<: *shared
    maxAttempts: 2
---
spring.config.activate.on-profile: prod
resilience4j.retry.instances[a.b \"c\"].max-attempts: 5
";
    let override_yaml = "resilience4j.retry.instances[a.b \"c\"].maxAttempts: 6";
    let directory =
        WorkingDirectory::new().with_file("a.yml", yaml).with_file("b.yml", override_yaml);
    let toml = directory.run_text("import a.yml");
    assert_contains_all(&toml, &["attempts = 2", "\"3s\"", "default for ${WAIT}", "profile prod"]);
    assert_eq!(ConfigFile::parse("", &toml).unwrap().policies().next().unwrap().0, "a.b \"c\"");
    assert_contains_all(&directory.run_text("import a.yml --profile prod"), &["attempts = 5"]);
    assert_contains_all(&directory.run_text("import a.yml b.yml"), &["attempts = 6"]);
}

#[test]
fn accepts_bom_crlf_and_utf16() {
    let crlf_yaml = format!("\u{feff}{}", SAMPLE_YAML.replace('\n', "\r\n"));
    assert_eq!(import_yaml(&crlf_yaml), import_yaml(SAMPLE_YAML));
    let utf16_yaml: Vec<_> = crlf_yaml.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(
        WorkingDirectory::new().with_file("a.yml", utf16_yaml).run_text("import a.yml"),
        import_yaml(SAMPLE_YAML)
    );
}

#[test]
fn errors_include_file_and_line_number() {
    let cyclic_yaml = "resilience4j.retry.configs: {a: {baseConfig: b}, b: {baseConfig: a}}";
    for (yaml, expected_message) in [
        (format_instance("retry", "waitDuration: soon"), "expected a duration"),
        (format_instance("retry", "maxAttempts: '${TRIES}'"), "${TRIES}"),
        (format_instance("retry", "baseConfig: nope"), "no config named \"nope\""),
        (format_instance("retry", "maxAttempts: 1, maxAttempts: 2"), "duplicate key"),
        (format_instance("circuitbreaker", "failureRateThreshold: 150"), "from 0.01 to 100"),
        (cyclic_yaml.to_owned(), "form a cycle"),
        ("a: b: c".to_owned(), "not allowed"),
    ] {
        let error = WorkingDirectory::new()
            .with_file("a.yml", format!("\n{yaml}"))
            .expect_error("import a.yml", 1);
        assert_contains_all(&error, &["a.yml:2: ", expected_message]);
    }
    assert_contains_all(
        &WorkingDirectory::new().with_file("a.yml", "a: 1").expect_error("import a.yml", 1),
        &["no instances"],
    );
}
