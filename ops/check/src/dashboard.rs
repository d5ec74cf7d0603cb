//! Checks the variables and panels of `dashboard.json`.

use crate::faulty_service::SPECIAL_LABEL_VALUES;
use crate::prometheus::{Prometheus, RATE_INTERVAL, SCRAPES_PER_SECOND};
use serde_json::Value;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

const DASHBOARD_JSON: &str = include_str!("../../dashboard.json");

/// `(query_id, policy_name, label_value, peak_range)`: with `$name` set to `policy_name`, the query
/// `TITLE/REF_ID` must return a series that has `label_value` and a maximum in `peak_range`.
type ExpectedPeak = (&'static str, &'static str, &'static str, RangeInclusive<f64>);

/// `fraud` is the example's policy. Its 16 customers order every 30 ms: at most 533 calls a second.
fn list_expected_peaks() -> Vec<ExpectedPeak> {
    vec![
        ("Non-closed breakers by cause/A", "fraud", "checkout", compute_value_range(1.0)),
        ("Non-closed breakers by cause/A", "forced", "forced", compute_value_range(1.0)),
        ("Non-closed keys/A", "escaping", SPECIAL_LABEL_VALUES[0], compute_value_range(1.0)),
        ("Active config version/A", "healthy", "faulty", compute_value_range(1.0)),
        ("Non-closed instances/A", "fraud", "open", compute_value_range(1.0)),
        ("Non-closed instances/B", "tenants", "open", compute_value_range(1.0)),
        ("Calls/A", "fraud", "success", 20.0..=533.0),
        ("Calls/A", "slow", "success", compute_rate_range(4.0)),
        ("Rejections/A", "fraud", "open", 20.0..=600.0),
        ("Window rates/A", "fraud", "fraud", 0.05..=1.0),
        ("Window rates/B", "slow", "slow", compute_value_range(0.25)),
        ("Latency/A", "slow", "slow", compute_value_range(0.02)),
        ("Latency/B", "slow", "slow", compute_value_range(2.44)),
        ("Latency/B", "fraud", "fraud", 0.1..=2.5),
        ("Stopped calls/A", "fraud", "breaker", 20.0..=600.0),
        ("Stopped calls/A", "full", "bulkhead", compute_rate_range(1.0)),
        ("Retry ratio/A", "fraud", "fraud", 1.01..=4.0),
        ("Retry ratio/A", "retrying", "retrying", compute_value_range(3.0)),
        ("Timeouts/A", "fraud", "fraud", 0.4..=107.0),
        ("Timeouts/A", "retrying", "retrying", compute_rate_range(3.0)),
        ("In flight/A", "fraud", "fraud", 1.0..=16.0),
        ("In flight/B", "full", "full", compute_value_range(2.0)),
        ("Bulkhead utilization/A", "full", "full", compute_value_range(1.0)),
        ("Bulkhead wait/A", "full", "full", compute_value_range(0.25)),
        ("Keys/A", "tenants", "tenants", compute_value_range(4.0)),
        ("Keys/B", "tenants", "tenants", compute_value_range(3.0)),
    ]
}

/// Returns `value` ± 0.1%.
fn compute_value_range(value: f64) -> RangeInclusive<f64> {
    value * 0.999..=value * 1.001
}

/// Returns the per-second rate of `calls_per_scrape` ± 40%.
fn compute_rate_range(calls_per_scrape: f64) -> RangeInclusive<f64> {
    let rate = calls_per_scrape * SCRAPES_PER_SECOND;
    rate * 0.6..=rate * 1.4
}

/// Checks every variable and panel, and returns the number of panel queries.
pub fn check_dashboard(prometheus: &Prometheus) -> usize {
    let dashboard: Value = serde_json::from_str(DASHBOARD_JSON).unwrap();
    check_variables(prometheus, &dashboard["templating"]["list"]);
    let mut query_count = 0;
    for panel in dashboard["panels"].as_array().unwrap() {
        for target in panel["targets"].as_array().unwrap() {
            let query_id =
                format!("{}/{}", get_string(panel, "title"), get_string(target, "refId"));
            check_panel_query(prometheus, &query_id, get_string(target, "expr"));
            query_count += 1;
        }
    }
    query_count
}

/// `$job` must list both jobs, and `$name` must list every special label value unchanged.
fn check_variables(prometheus: &Prometheus, variables: &Value) {
    let (job_variable, name_variable) = (&variables[1], &variables[2]);
    for (variable, expected) in
        [(job_variable, &["checkout", "faulty"][..]), (name_variable, &SPECIAL_LABEL_VALUES)]
    {
        let arguments = get_string(variable, "query").strip_prefix("label_values(").unwrap();
        let (selector, label) = arguments.trim_end_matches(')').split_once(", ").unwrap();
        let selector = selector.replace("$job", get_string(job_variable, "allValue"));
        let series = prometheus.query_peaks(&selector);
        let actual = BTreeSet::from_iter(series.iter().map(|series| series.get_label(label)));
        assert!(
            expected.iter().all(|value| actual.contains(value)),
            "label {label} of {selector}: expected {expected:?} among {actual:?}"
        );
    }
}

fn check_panel_query(prometheus: &Prometheus, query_id: &str, expression: &str) {
    let mut expected_peaks = list_expected_peaks();
    expected_peaks.retain(|&(id, ..)| id == query_id);
    assert!(!expected_peaks.is_empty(), "list_expected_peaks has no row for {query_id}");
    let query = expression.replace("$__rate_interval", RATE_INTERVAL).replace("$job", ".*");
    for (_, policy_name, label_value, peak_range) in expected_peaks {
        let actual = prometheus.query_peaks(&query.replace("$name", policy_name));
        let has_match = actual.iter().any(|series| {
            series.labels.values().any(|value| value == label_value)
                && peak_range.contains(&series.peak)
        });
        assert!(
            has_match,
            "{query_id}, name={policy_name}: expected a series with the label value \
             {label_value:?} and a peak in {peak_range:?}, got {actual:?}"
        );
    }
}

fn get_string<'a>(object: &'a Value, field: &str) -> &'a str {
    object[field].as_str().unwrap_or_else(|| panic!("no string field {field} in {object}"))
}
