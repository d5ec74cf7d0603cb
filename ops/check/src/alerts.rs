//! Checks which rules of `alerts.yml` fired.

use crate::prometheus::Prometheus;
use std::collections::BTreeSet;

pub const ALERT_RULES: &str = include_str!("../../alerts.yml");

/// The `alertname` and `name` labels of the faulty service's alerts, one per rule, sorted.
const EXPECTED_ALERTS: [[&str; 2]; 8] = [
    ["HalfopenBulkheadFull", "full"],
    ["HalfopenClusterDisconnected", "disconnected"],
    ["HalfopenConfigRefused", ""],
    ["HalfopenForced", "forced"],
    ["HalfopenKeysOverflow", "tenants"],
    ["HalfopenOpenTooLong", "tenants"],
    ["HalfopenPolicyUnlisted", "removed"],
    ["HalfopenRetryRatioHigh", "retrying"],
];

/// Checks that every rule fired, and only for a policy with that fault. Returns the rule count.
pub fn check_alerts(prometheus: &Prometheus) -> usize {
    let checkout_alerts = list_fired_alerts(prometheus, "checkout");
    assert!(
        checkout_alerts.iter().any(|alert| *alert == ["HalfopenOpenTooLong", "fraud"]),
        "expected HalfopenOpenTooLong for the example's policy, got {checkout_alerts:?}"
    );
    assert_eq!(Vec::from_iter(list_fired_alerts(prometheus, "faulty")), EXPECTED_ALERTS);
    assert_eq!(ALERT_RULES.matches("- alert:").count(), EXPECTED_ALERTS.len());
    EXPECTED_ALERTS.len()
}

fn list_fired_alerts(prometheus: &Prometheus, job: &str) -> BTreeSet<[String; 2]> {
    prometheus
        .query_peaks(&format!("ALERTS{{alertstate='firing',job='{job}'}}"))
        .iter()
        .map(|series| ["alertname", "name"].map(|label| series.get_label(label).to_owned()))
        .collect()
}
