//! `halfopen simulate`.

use crate::support::{WorkingDirectory, assert_contains_all, assert_near};
use serde_json::Value;

const SHORT_SIMULATION: &str =
    "simulate --rate 200 --outage-at 10s --outage-for 20s --duration 45s";

/// Returns the results of the no-defence baseline, the naive-retries baseline and the policy.
fn run_simulation(args: &str) -> [Value; 3] {
    serde_json::from_value(WorkingDirectory::new().run_json(args)["runs"].take()).unwrap()
}

#[test]
fn load_and_thread_count_match_calculated_values() {
    let [baseline, naive, _] = run_simulation(
        "simulate --rate 1000 --failures 80% --failure-latency 150ms --attempts 4 --latency 20ms
         --outage-at 0s --outage-for 60s --duration 60s",
    );
    let (amplification, mean_latency) = (1.0 + 0.8 + 0.64 + 0.512, 0.8 * 0.150 + 0.2 * 0.020);
    assert_near(&naive["outage"]["amplification"], amplification, 0.02);
    assert_near(&naive["outage"]["attempts_per_second"], 1000.0 * amplification, 40.0);
    assert_near(&naive["errors"], 60_000.0 * 0.8_f64.powi(4), 600.0);
    // Little's law.
    assert_near(&naive["outage"]["threads"], 1000.0 * amplification * mean_latency, 6.0);
    assert_near(&baseline["outage"]["threads"], 1000.0 * mean_latency, 2.0);
    assert_eq!(baseline["outage"]["amplification"], 1.0);
}

#[test]
fn breaker_trips_probes_and_recovers() {
    let [baseline, _, policy] = run_simulation(&format!(
        "{SHORT_SIMULATION} --failures 100% --failure-latency 1ms --pods 5 --set open_for=1s --set attempts=1
         --set consecutive_failures=5"
    ));
    assert_eq!((&baseline["trips"], &policy["trips"]), (&0.into(), &5.into()));
    assert_near(&policy["seconds_to_trip"], 0.1, 0.1);
    // Each pod probes once per second.
    assert_near(&policy["outage"]["probes_per_second"], 4.75, 0.25);
    assert_near(&policy["seconds_to_recover"], 0.6, 0.6);
    assert_near(&policy["fallbacks"], 200.0 * 20.5, 300.0);
    assert_eq!(baseline["calls"], policy["calls"]);
}

#[test]
fn bulkhead_prevents_thread_pool_exhaustion() {
    let [baseline, _, policy] = run_simulation(&format!(
        "{SHORT_SIMULATION} --failure-latency 5s --pods 1 --pool 50 --set only=bulkhead --set bulkhead=20"
    ));
    assert_eq!((&baseline["most_threads"], &policy["most_threads"]), (&50.into(), &20.into()));
}

#[test]
fn queued_call_starts_when_slot_is_released() {
    let [.., policy] = run_simulation(&format!(
        "{SHORT_SIMULATION} --failures 100% --failure-latency 100ms --pods 1 --set only=bulkhead
         --set bulkhead=10 --set bulkhead_queue=30 --set bulkhead_wait=1m"
    ));
    assert_near(&policy["outage"]["attempts_per_second"], 100.0, 1.0);
    assert_eq!(policy["most_threads"], 40);
}

#[test]
fn results_are_deterministic_per_seed() {
    assert_eq!(run_simulation(SHORT_SIMULATION), run_simulation(SHORT_SIMULATION));
    assert_ne!(
        run_simulation(SHORT_SIMULATION),
        run_simulation(&format!("{SHORT_SIMULATION} --seed 2"))
    );
}

#[test]
fn html_report_is_self_contained_and_escapes_policy_names() {
    let directory = WorkingDirectory::new().with_file("a.toml", "[policies.\"<script>&\\u001b\"]");
    let text = directory.run_text(&format!("{SHORT_SIMULATION} a.toml --report a.html"));
    assert_contains_all(&text, &["<script>&\\u{1b}", "Amplification"]);
    let html = directory.read_file("a.html");
    assert_contains_all(&html, &["&lt;script&gt;&amp;"]);
    assert_eq!(html.matches("<polyline").count(), 6 * 3);
    assert!(["<script", "src=", "href=", "NaN"].iter().all(|forbidden| !html.contains(forbidden)));
}

#[test]
fn rejects_invalid_arguments() {
    let directory = WorkingDirectory::new();
    assert_contains_all(&directory.expect_error("simulate --failures 0.8", 2), &["with a % sign"]);
    assert_contains_all(
        &directory.expect_error("simulate --duration 10s", 1),
        &["after --duration"],
    );
    assert_contains_all(
        &directory.expect_error("simulate --duration 30days", 1),
        &["lower --rate"],
    );
    assert_contains_all(
        &directory.expect_error("simulate --set probe_failures=1", 1),
        &["below probes"],
    );
}
