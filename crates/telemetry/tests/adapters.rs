//! Tests the adapters with a real Prometheus exporter and a real tracing subscriber.

use halfopen::{Breaker, ConfigFile, ManualClock, Policy, Registry, Verdict};
use halfopen_telemetry::{Publisher, trace_events, trace_load};
use halfopen_test_support::start_attempt;
use metrics_exporter_prometheus::PrometheusBuilder;
use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;
use tempfile::NamedTempFile;

const CONFIG_TEXT: &str =
    "[policies.fraud]\nconsecutive_failures = 1\nparent_keys = 3\nmax_keys = 3";

/// Loads `CONFIG_TEXT`, and trips its policy with one failed attempt of 1.5 ms.
fn create_open_policy(registry: &Registry, clock: &ManualClock) -> Policy {
    registry.load_text("halfopen.toml", CONFIG_TEXT).unwrap();
    let policy = registry.policy("fraud").unwrap();
    let mut call = start_attempt(policy.request());
    clock.advance(Duration::from_micros(1500));
    _ = call.report(Verdict::FAILURE);
    drop(call);
    policy
}

fn parse_samples(exposition: &str) -> BTreeSet<String> {
    exposition.lines().filter(|line| line.starts_with("halfopen_")).map(str::to_owned).collect()
}

#[test]
fn exporter_matches_native_metrics_and_zeroes_stale_indicators() {
    let (clock, recorder) = (ManualClock::new(), PrometheusBuilder::new().build_recorder());
    let registry = Registry::with_clock(&clock);
    let policy = create_open_policy(&registry, &clock);
    policy.keys().force_open("acme").unwrap();
    let mut publisher = Publisher::new(&registry);
    let mut publish_and_diff = || {
        metrics::with_local_recorder(&recorder, || publisher.publish());
        let exported = parse_samples(&recorder.handle().render());
        let native = parse_samples(&registry.metrics().to_string());
        Vec::from_iter(native.symmetric_difference(&exported).cloned())
    };
    for _ in 0..2 {
        assert_eq!(publish_and_diff(), [""; 0]);
    }

    policy.keys().reset("acme");
    policy.breaker().reset();
    let expected_stale = [
        r#"halfopen_breaker_cause{name="fraud",cause="consecutive_failures"} 0"#,
        r#"halfopen_key_state{name="fraud",key="acme",state="forced_open"} 0"#,
    ];
    assert_eq!(publish_and_diff(), expected_stale);
    let exposition = recorder.handle().render();
    assert!(exposition.contains("# TYPE halfopen_breaker_calls_total counter\n"));
    assert!(exposition.contains("# HELP halfopen_keys Keys that have a breaker.\n"));
    assert!(exposition.contains("_seconds_sum{name=\"fraud\"} 0.0015\n"));
}

#[test]
fn stale_ratio_is_nan_and_key_series_are_bounded() {
    let (clock, recorder) = (ManualClock::new(), PrometheusBuilder::new().build_recorder());
    let registry = Registry::with_clock(&clock);
    registry.load_text("halfopen.toml", "[policies.fraud]\nmin_calls = 1").unwrap();
    let policy = registry.policy("fraud").unwrap();
    policy.breaker().call(|| Ok::<_, ()>(())).unwrap();
    let mut publisher = Publisher::new(&registry);
    for round in 0..60 {
        let keys = Vec::from_iter((0..20).map(|key| format!("{round}-{key}")));
        keys.iter().for_each(|key| policy.keys().force_open(key).unwrap());
        metrics::with_local_recorder(&recorder, || publisher.publish());
        keys.iter().for_each(|key| policy.keys().reset(key));
        clock.advance(Duration::from_secs(1));
    }
    let exposition = recorder.handle().render();
    assert_eq!(exposition.matches("halfopen_key_state{").count(), 1000);
    assert!(
        exposition.contains("halfopen_breaker_failure_ratio{name=\"fraud\"} NaN\n"),
        "{exposition}"
    );
}

/// Returns the lines that `operation` traces.
fn capture_trace(operation: impl FnOnce()) -> Vec<String> {
    let log = NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt().with_writer(log.reopen().unwrap());
    tracing::subscriber::with_default(
        subscriber.with_ansi(false).without_time().finish(),
        operation,
    );
    fs::read_to_string(log).unwrap().lines().map(|line| line.trim().to_owned()).collect()
}

#[test]
fn unsubscribe_stops_tracing() {
    let (registry, breaker) = (Registry::new(), Breaker::default());
    registry.add_breaker("fraud", &breaker).unwrap();
    let subscription = trace_events(&registry);
    assert_eq!(capture_trace(|| breaker.force_open()).len(), 1);
    subscription.unsubscribe();
    assert_eq!(capture_trace(|| breaker.reset()), [""; 0]);
}

#[test]
fn transitions_and_loads_are_traced_with_escaped_keys() {
    let clock = ManualClock::new();
    let registry = Registry::with_clock(&clock);
    trace_events(&registry);
    let lines = capture_trace(|| {
        let policy = create_open_policy(&registry, &clock);
        policy.keys().force_closed("a\n\"b").unwrap();
        policy.keys().parent().unwrap().force_open();
        for text in ["", "[policies.a]\n"] {
            trace_load(ConfigFile::parse("a.toml", text).as_ref().map(ConfigFile::version));
        }
        assert!(registry.watch("no/such.toml", trace_load).is_err());
    });

    let expected = [
        r#"WARN halfopen: closed -> open for 5s: 1 failed consecutively name="fraud" from=closed to=open cause="consecutive_failures" sequence=1"#,
        r#"INFO halfopen: closed -> forced_closed: forced manually name="fraud" source="key" key="a\n\"b" from=closed to=forced_closed cause="forced" sequence=1"#,
        r#"WARN halfopen: closed -> forced_open: forced manually name="fraud" source="parent" from=closed to=forced_open cause="forced" sequence=1"#,
        "ERROR halfopen: config refused error=a.toml: no policies: add a section such as [policies.fraud]",
        r#"INFO halfopen: config loaded version="317d7533bfb6""#,
    ];
    assert_eq!(lines, expected);
}
