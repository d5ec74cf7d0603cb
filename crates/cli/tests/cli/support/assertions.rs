//! Assertions on the command's output.

use halfopen_test_support::wait_until;
use serde_json::Value;

#[track_caller]
pub fn assert_contains_all(text: &str, expected: &[&str]) {
    for substring in expected {
        assert!(text.contains(substring), "expected {substring:?} in:\n{text}");
    }
}

#[track_caller]
pub fn assert_near(actual: &Value, expected: f64, tolerance: f64) {
    let is_near = actual.as_f64().is_some_and(|actual| (actual - expected).abs() <= tolerance);
    assert!(is_near, "{actual} is not within {tolerance} of {expected}");
}

/// Polls `read_text` until its result contains all of `expected`.
#[track_caller]
pub fn wait_for_text(expected: &[&str], mut read_text: impl FnMut() -> String) {
    let mut previous_text = String::new();
    wait_until(&format!("the output contains {expected:?}"), || {
        let text = read_text();
        let is_match = expected.iter().all(|substring| text.contains(substring));
        // The test harness shows this only on failure.
        if !is_match && text != previous_text {
            println!("{text}");
        }
        previous_text = text;
        is_match
    });
}
