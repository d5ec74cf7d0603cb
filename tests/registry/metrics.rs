//! The value of every metric. The histories give related series distinct values, to detect swaps.

use crate::fixture::{Fixture, format_config_file, read_metric, run_request};
use halfopen::{
    Breaker, ConfigFile, Guard, KeyedBreaker, Outcome, Priority, Registry, Step, Verdict,
};
use halfopen_test_support::{MILLISECOND, SECOND};
use std::collections::BTreeSet;

/// Compares the nonzero series that start with one of `prefixes` with the lines of `expected`,
/// which omit the `halfopen_` prefix, the `name="a"` label and quotes.
#[track_caller]
fn assert_series(registry: &Registry, prefixes: &[&str], expected: &str) {
    let exposition = registry.metrics().to_string();
    let exposition =
        exposition.replace("{name=\"a\"}", "").replace("name=\"a\",", "").replace('"', "");
    let actual =
        exposition.lines().filter_map(|line| line.strip_prefix("halfopen_")).filter(|line| {
            !line.ends_with(" 0") && prefixes.iter().any(|prefix| line.starts_with(prefix))
        });
    assert_eq!(Vec::from_iter(actual), Vec::from_iter(expected.lines().map(str::trim)));
}

#[test]
fn exports_breaker_metrics() {
    let fixture = Fixture::new("min_calls=8 slow_after=1s slow_rate=90% open_jitter=0% ramp=1h");
    let breaker = fixture.policy.breaker();
    let record_outcome = |outcome, latency| {
        let permit = breaker.try_acquire().unwrap();
        fixture.clock.advance(latency);
        permit.record(outcome);
    };
    record_outcome(Outcome::Success, 2 * SECOND);
    assert_eq!(read_metric(&fixture.registry, "breaker_failure_ratio{name=\"a\"}"), None);
    for (outcome, count) in [(Outcome::Success, 5), (Outcome::Failure, 2), (Outcome::Ignored, 3)] {
        (0..count).for_each(|_| record_outcome(outcome, MILLISECOND));
    }
    let expected = "breaker_state{state=closed} 1
        breaker_window_calls 8
        breaker_failure_ratio 0.25
        breaker_slow_ratio 0.125
        breaker_calls_total{outcome=success} 6
        breaker_calls_total{outcome=failure} 2
        breaker_calls_total{outcome=ignored} 3";
    assert_series(&fixture.registry, &["breaker"], expected);

    let state_prefixes = ["breaker_state", "breaker_cause", "breaker_trans", "breaker_rej"];
    let count_rejections =
        |calls| (0..calls).filter(|_| breaker.call(|| Ok::<_, ()>(())).is_err()).count();
    (0..4).for_each(|_| record_outcome(Outcome::Failure, MILLISECOND));
    count_rejections(4);
    fixture.clock.advance(5 * SECOND);
    let probe = breaker.try_acquire().unwrap();
    count_rejections(3);
    probe.record(Outcome::Failure);
    let expected = "breaker_state{state=open} 1
        breaker_cause{cause=failure_rate} 1
        breaker_transitions_total{to=open} 2
        breaker_transitions_total{to=half_open} 1
        breaker_rejections_total{reason=open} 4
        breaker_rejections_total{reason=probing} 3";
    assert_series(&fixture.registry, &state_prefixes, expected);

    fixture.clock.advance(600 * SECOND);
    record_outcome(Outcome::Success, MILLISECOND);
    let ramping = count_rejections(100);
    assert_series(&fixture.registry, &state_prefixes[..2], "breaker_state{state=closed} 1");
    breaker.force_open();
    count_rejections(5);
    let expected = format!(
        "breaker_state{{state=forced_open}} 1
        breaker_cause{{cause=forced}} 1
        breaker_transitions_total{{to=closed}} 1
        breaker_transitions_total{{to=open}} 2
        breaker_transitions_total{{to=half_open}} 2
        breaker_transitions_total{{to=forced_open}} 1
        breaker_rejections_total{{reason=open}} 4
        breaker_rejections_total{{reason=probing}} 3
        breaker_rejections_total{{reason=ramping}} {ramping}
        breaker_rejections_total{{reason=forced}} 5"
    );
    assert_series(&fixture.registry, &state_prefixes, &expected);
}

#[test]
fn exports_attempt_metrics() {
    let fixture = Fixture::new("timeout=20s failure_rate=off retry_floor=0 retry_budget=50%");
    for latency in [3 * SECOND, 3 * SECOND, 10 * SECOND, 100 * SECOND] {
        let mut call = fixture.policy.request().begin();
        assert!(matches!(call.step(), Step::Attempt(_)));
        fixture.clock.advance(latency);
        _ = call.report(if latency > 20 * SECOND { Verdict::TIMEOUT } else { Verdict::SUCCESS });
    }
    let expected = "policy_attempt_duration_seconds_bucket{le=5} 2
        policy_attempt_duration_seconds_bucket{le=10} 3
        policy_attempt_duration_seconds_bucket{le=30} 3
        policy_attempt_duration_seconds_bucket{le=60} 3
        policy_attempt_duration_seconds_bucket{le=+Inf} 4
        policy_attempt_duration_seconds_sum 116
        policy_attempt_duration_seconds_count 4";
    assert_series(&fixture.registry, &["policy_attempt_"], expected);

    fixture.run_call(Verdict::SUCCESS);
    assert_eq!(
        run_request(fixture.policy.request().idempotent(true), Verdict::FAILURE),
        Some(Guard::Budget)
    );
    let expected = "policy_answered_total 4
        policy_stopped_total{guard=timeout} 1
        policy_stopped_total{guard=budget} 1
        policy_attempts_total{kind=first} 6
        policy_attempts_total{kind=retry} 1
        policy_timeouts_total 1";
    assert_series(
        &fixture.registry,
        &["policy_an", "policy_st", "policy_attempts", "policy_ti"],
        expected,
    );
}

#[test]
fn retry_ratio_covers_the_last_30_to_60_seconds() {
    let fixture = Fixture::new("failure_rate=off retry_budget=off");
    let read_ratio_after = |seconds| {
        fixture.clock.advance(seconds * SECOND);
        read_metric(&fixture.registry, "policy_retry_ratio{name=\"a\"}").unwrap()
    };
    assert_eq!(read_ratio_after(0), 1.0);
    run_request(fixture.policy.request().idempotent(true), Verdict::FAILURE);
    (0..3).for_each(|_| _ = fixture.run_call(Verdict::SUCCESS));
    assert_eq!([0, 15, 15, 15, 15].map(read_ratio_after), [1.5, 1.5, 1.5, 1.5, 1.0]);
}

#[test]
fn exports_bulkhead_metrics() {
    let fixture = Fixture::new("bulkhead=4 bulkhead_queue=2");
    let begin_call = || {
        let mut call = fixture.policy.request().begin();
        _ = call.step();
        call
    };
    let mut calls = [(); 6].map(|()| begin_call());
    assert_eq!(fixture.run_call(Verdict::SUCCESS), Some(Guard::Bulkhead));
    (0..2).for_each(|_| {
        _ = run_request(fixture.policy.request().priority(Priority::Low), Verdict::SUCCESS)
    });
    fixture.clock.advance(250 * MILLISECOND);
    _ = calls[5].cancel();
    fixture.reload_settings("bulkhead=3 bulkhead_queue=2");
    let expected = "policy_stopped_total{guard=bulkhead} 1
        policy_stopped_total{guard=shedding} 2
        policy_stopped_total{guard=cancelled} 1
        policy_in_flight 4
        bulkhead_limit 3
        bulkhead_active 4
        bulkhead_queued 1
        bulkhead_waits_total 1
        bulkhead_wait_seconds_total 0.25";
    assert_series(&fixture.registry, &["bulkhead", "policy_st", "policy_in"], expected);
    fixture.reload_settings("bulkhead=off");
    assert_eq!(read_metric(&fixture.registry, "bulkhead_limit{name=\"a\"}"), None);
}

#[test]
fn exports_key_metrics() {
    let fixture = Fixture::new("consecutive_failures=1 max_keys=4 parent_keys=4 open_for=1h");
    fixture.run_call(Verdict::SUCCESS);
    assert_eq!(read_metric(&fixture.registry, "keys{name=\"a\"}"), None);
    fixture.run_keyed_call("idle", Verdict::SUCCESS);
    fixture.run_keyed_call("down", Verdict::FAILURE);
    fixture.clock.advance(120 * SECOND);
    fixture.policy.keys().force_closed("exempt").unwrap();
    for key in ["b", "c", "down", "overflows"] {
        fixture.run_keyed_call(key, Verdict::SUCCESS);
    }
    fixture.run_keyed_call("overflows too", Verdict::FAILURE);
    let expected = "breaker_calls_total{outcome=success} 5
        breaker_calls_total{outcome=failure} 2
        breaker_rejections_total{reason=open} 1
        keys 4
        keys_open 1
        key_state{key=down,state=open} 1
        key_state{key=exempt,state=forced_closed} 1
        keys_transitions_total 3
        keys_evictions_total 1
        keys_overflow_calls_total 2
        keys_overflow_state{state=open} 1
        keys_parent_state{state=closed} 1";
    assert_series(&fixture.registry, &["key", "breaker_calls", "breaker_rej"], expected);
}

#[test]
fn exports_config_file_metrics() {
    assert_eq!(Registry::new().metrics().to_string(), "");
    let fixture = Fixture::new("");
    fixture.reload_settings("probes=2");
    (0..3).for_each(|_| _ = fixture.registry.load("no/such.toml").unwrap_err());
    let version =
        ConfigFile::parse("", &format_config_file("probes=2")).unwrap().version().to_owned();
    let expected = format!(
        "config_info{{version={version}}} 1
        config_refused 1
        config_loads_total{{result=accepted}} 2
        config_loads_total{{result=refused}} 3"
    );
    assert_series(&fixture.registry, &["config"], &expected);
}

#[test]
fn open_keys_export_at_most_20_series() {
    let (registry, keyed) = (Registry::new(), KeyedBreaker::default());
    registry.add_keyed("a", &keyed).unwrap();
    (0..5000).for_each(|n| keyed.force_open(&format!("{}{n}", "x".repeat(300))).unwrap());
    let exposition = registry.metrics().to_string();
    let series: BTreeSet<_> = exposition.lines().filter(|line| line.contains("key=")).collect();
    assert_eq!((series.len(), read_metric(&registry, "keys_open{name=\"a\"}")), (20, Some(5000.0)));
    assert!(exposition.len() < 10_000, "{} bytes", exposition.len());
}

#[test]
fn label_values_are_escaped() {
    let (registry, keyed) = (Registry::new(), KeyedBreaker::default());
    registry.add_breaker("\"} 1\nup{é=\"\\", &Breaker::default()).unwrap();
    registry.add_keyed("a", &keyed).unwrap();
    keyed.force_open("\\n\n\"").unwrap();
    assert_eq!(
        read_metric(&registry, r#"breaker_window_calls{name="\"} 1\nup{é=\"\\"}"#),
        Some(0.0)
    );
    let key = r#"key_state{name="a",key="\\n\n\"",state="forced_open"}"#;
    assert_eq!(read_metric(&registry, key), Some(1.0));
}

#[test]
fn documented_metrics_match_exported_metrics() {
    let fixture = Fixture::new("min_calls=1 parent_keys=3 slow_after=1s slow_rate=50%");
    fixture.policy.keys().force_open("k").unwrap();
    fixture.run_call(Verdict::FAILURE);
    fixture
        .registry
        .load_text("a.toml", "[policies.b]\nmin_calls=1\nslow_after='1s'\nslow_rate='50%'")
        .unwrap();
    run_request(fixture.registry.policy("b").unwrap().request(), Verdict::SUCCESS);

    let metrics = fixture.registry.metrics();
    let exported = metrics.families().iter().map(|family| family.name);
    let rows = include_str!("../../docs/metrics.md").lines().filter(|row| row.starts_with("| `"));
    let documented = rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`'));
    let documented = documented.filter(|name| name.starts_with("halfopen_"));
    // Cluster metrics need a Redis server, so `ffi-tests/cluster` tests them.
    let documented = documented.filter(|name| !name.starts_with("halfopen_cluster_"));
    assert_eq!(BTreeSet::from_iter(documented), BTreeSet::from_iter(exported));
}
