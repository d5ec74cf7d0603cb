//! Runs the histories, and checks that they cover every transition and edge case.

use super::{history, wraparound};
use halfopen_test_support::scale_count;
use std::collections::{BTreeMap, BTreeSet};

/// Every allowed state transition, except `Reset` and `Forced`, which can start in any state.
const TRANSITIONS: &[&str] = &[
    "closed -> open: FailureRate",
    "closed -> open: QuietFailureRate",
    "closed -> open: SlowRate",
    "closed -> open: FailureCount",
    "closed -> open: ConsecutiveFailures",
    "closed -> open: Tripped",
    "open -> open: Tripped",
    "open -> half_open: WaitOver",
    "half_open -> open: Tripped",
    "half_open -> open: ProbesFailed",
    "half_open -> closed: ProbesPassed",
];

/// The names that the model passes to `mark_covered`.
const EDGE_CASES: &[&str] = &[
    "a result from an earlier generation",
    "a lost probe is replaced",
    "a non-slow success trips",
    "a replaced probe fills its slot",
    "a replaced probe frees nothing",
    "a trip with an earlier deadline",
    "a slot's second result",
    "a slow probe",
    "a trip during a ramp",
    "a trip while forced",
    "an open duration increased by backoff",
    "an ignored probe frees its slot",
    "over 256 failed rounds",
    "traffic above calls",
];

/// Returns every case that the random histories must cover.
fn list_expected_cases() -> BTreeSet<String> {
    let mut expected_cases: BTreeSet<_> =
        TRANSITIONS.iter().chain(EDGE_CASES).map(|case| case.to_string()).collect();
    for from in ["closed", "open", "half_open", "forced_open", "forced_closed"] {
        expected_cases.insert(format!("{from} -> closed: Reset"));
        let forced = ["forced_open", "forced_closed"].into_iter().filter(|&to| to != from);
        expected_cases.extend(forced.map(|to| format!("{from} -> {to}: Forced")));
    }
    for reason in ["open", "probing", "ramping", "forced open"] {
        expected_cases.extend([format!("rejected: {reason}"), format!("dry run: {reason}")]);
    }
    for (name, widths) in [
        ("generation", &wraparound::GENERATION_BITS[..]),
        ("successes", &wraparound::COUNTER_BITS),
        ("failures", &wraparound::COUNTER_BITS),
        ("clock", &wraparound::CLOCK_BITS),
    ] {
        expected_cases.extend(widths.iter().map(|bits| format!("{name} past {bits} bits")));
    }
    expected_cases
}

#[test]
fn breaker_matches_the_reference_model() {
    let seed_count = scale_count(3000, 1_000_000);
    let mut history_counts = BTreeMap::<String, u32>::new();
    for case in (0..seed_count).flat_map(history::run_history) {
        *history_counts.entry(case).or_default() += 1;
    }
    println!("history count per case: {history_counts:#?}");
    history_counts.retain(|_, count| *count >= 10);
    let (covered_cases, expected_cases) =
        (history_counts.into_keys().collect(), list_expected_cases());
    let mismatches: Vec<_> = expected_cases.symmetric_difference(&covered_cases).collect();
    assert!(
        mismatches.is_empty(),
        "cases that are unlisted, or covered by under 10 histories: {mismatches:#?}"
    );
}
