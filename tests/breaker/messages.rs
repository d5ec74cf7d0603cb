//! The `Display` and `Debug` output of errors, events and states.

use crate::fixture::{build_with_manual_clock, capture_events};
use halfopen::{Breaker, Cause, Config, Error, Outcome};
use halfopen_test_support::{MILLISECOND, NANOSECOND, SECOND, record_call, try_parse_config};
use std::error::Error as _;
use std::{fmt, io};

#[test]
fn config_error_names_the_setting_and_its_valid_values() {
    for (settings, prefix, hint) in [
        ("failure_rat=50%", "failure_rat: no such setting", "did you mean failure_rate?"),
        ("failure_rate=0.5", "failure_rate: expected a percentage", "(such as 50%)"),
        ("failure_rate=101%", "failure_rate: expected", "from 0.01% to 100%"),
        ("open_for=5", "open_for: expected a duration with its unit", "not \"5\""),
        ("open_for=31days", "open_for: expected", "from 1ms to 30days"),
        ("window=100", "window: expected", "(such as 100calls)"),
        ("probes=1001", "probes: expected", "a whole number from 1 to 1000"),
        ("ramp=never", "ramp: expected", "or off"),
        ("enforce=maybe", "enforce: expected", "true or false"),
        ("open_backoff=0.5", "open_backoff: expected", "from 1 to 1000"),
        ("slow_rate=50%", "slow_rate: needs", "slow_after"),
        ("slow_after=1s", "slow_after: needs", "slow_rate"),
        ("consecutive_within=1s", "consecutive_within: needs", "consecutive_failures"),
        ("window=10calls min_calls=11", "min_calls: must", "at most 10"),
        ("failure_count=11 window=10calls", "failure_count: must", "at most 10"),
        ("probes=2 probe_failures=2", "probe_failures: must", "below probes (2)"),
        ("open_max=1s", "open_max: must", "at least open_for (5s)"),
        ("window=5ms", "buckets: each needs 1ms", "at most 5"),
        ("open_backoff=1.001", "open_backoff: must", "use 1.1 or more"),
    ] {
        let error = try_parse_config(settings).and_then(Breaker::new).unwrap_err();
        let message = error.to_string();
        assert!(message.starts_with(prefix) && message.contains(hint), "{settings}: {message}");
        assert_eq!(Some(error.setting()), prefix.split(':').next());
    }
}

#[test]
fn invalid_value_leaves_config_unchanged_and_is_escaped_and_truncated() {
    let mut config = Config::default();
    for (name, text) in [("probes", "1\n\x1b[2J"), ("a\nb", "1"), ("probes", &"é".repeat(9999))] {
        let message = config.set(name, text).unwrap_err().to_string();
        assert!(message.len() < 200 && !message.contains(char::is_control), "{message:?}");
    }
    assert_eq!(config, Config::default());
}

#[test]
fn rejection_message_includes_reason_and_retry_after() {
    let (breaker, clock) = build_with_manual_clock(Breaker::builder().ramp(SECOND));
    let get_rejection_message = || breaker.try_acquire().unwrap_err().to_string();
    breaker.trip(MILLISECOND * 1500);
    assert_eq!(get_rejection_message(), "the circuit breaker is open; retry after 1500ms");
    clock.advance(MILLISECOND * 1500 - NANOSECOND);
    assert_eq!(get_rejection_message(), "the circuit breaker is open; retry after 1ms");
    clock.advance(NANOSECOND);
    let probe = breaker.try_acquire().unwrap();
    assert_eq!(get_rejection_message(), "the circuit breaker is probing");
    probe.record(Outcome::Success);
    assert_eq!(get_rejection_message(), "the circuit breaker is ramping");
    breaker.force_open();
    assert_eq!(get_rejection_message(), "the circuit breaker is forced open");
    assert_eq!(format!("{breaker:?}"), "Breaker { state: ForcedOpen, .. }");
}

#[test]
fn inner_error_forwards_display_and_source() {
    #[derive(Debug)]
    struct PaymentError(io::Error);
    impl fmt::Display for PaymentError {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("not paid")
        }
    }
    impl std::error::Error for PaymentError {
        fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
            Some(&self.0)
        }
    }
    let format_chain =
        |error: Error<PaymentError>| (error.to_string(), error.source().map(|e| e.to_string()));
    let breaker = Breaker::default();
    let fail_payment =
        || breaker.call(|| Err::<(), _>(PaymentError(io::Error::other("no route")))).unwrap_err();
    assert_eq!(format_chain(fail_payment()), ("not paid".into(), Some("no route".into())));
    breaker.force_open();
    assert_eq!(format_chain(fail_payment()), ("the circuit breaker is forced open".into(), None));
}

#[test]
fn event_message_includes_states_open_duration_and_cause() {
    let (breaker, clock) = build_with_manual_clock(Breaker::builder().open_backoff(1.5));
    let events = capture_events(&breaker);
    for outcome in [Outcome::Success, Outcome::Failure].repeat(10) {
        record_call(&breaker, outcome);
    }
    for outcome in [Outcome::Failure, Outcome::Success] {
        clock.advance(SECOND * 10);
        record_call(&breaker, outcome);
    }
    breaker.trip(SECOND * 90 + NANOSECOND);
    breaker.force_open();
    breaker.force_closed();
    breaker.reset();
    assert_eq!(
        Vec::from_iter(events.try_iter().map(|event| event.to_string())),
        [
            "closed -> open for 5s: 10 of 20 calls failed",
            "open -> half_open: the open duration elapsed",
            "half_open -> open for 7s 500ms: 1 of 1 probes failed",
            "open -> half_open: the open duration elapsed",
            "half_open -> closed: 1 of 1 probes passed",
            "closed -> open for 1m 30s: tripped manually",
            "open -> forced_open: forced manually",
            "forced_open -> forced_closed: forced manually",
            "forced_closed -> closed: reset manually",
        ]
    );
}

#[test]
fn cause_message_includes_its_counts() {
    let (failures, calls) = (2, 5);
    for (cause, text) in [
        (Cause::QuietFailureRate { failures, calls }, "at least 2 of the last 5 calls failed"),
        (Cause::SlowRate { slow: 3, calls }, "3 of 5 calls were slow"),
        (Cause::FailureCount { failures }, "2 failed in the window"),
        (Cause::ConsecutiveFailures { failures }, "2 failed consecutively"),
        (Cause::ProbesPassed { failures, probes: 5 }, "3 of 5 probes passed"),
    ] {
        assert_eq!(cause.to_string(), text);
    }
}
