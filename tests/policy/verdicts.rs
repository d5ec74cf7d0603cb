//! Classification of HTTP and gRPC results.

use halfopen::{Outcome, RETRIED_HEADER, SHED_HEADER, Verdict, is_idempotent};
use halfopen_test_support::{MILLISECOND, SECOND};
use std::time::{Duration, SystemTime};

fn create_header_lookup<'a>(name: &'a str, value: &'a str) -> impl Fn(&str) -> Option<&'a str> {
    move |requested_name| (requested_name == name).then_some(value)
}

fn mark_retried_downstream(mut verdict: Verdict) -> Verdict {
    verdict.retried_downstream = !verdict.is_answer;
    verdict
}

#[test]
fn classifies_every_http_status() {
    for status in 0..1000 {
        let expected = match status {
            408 => Verdict::TIMEOUT,
            409 => Verdict::CONFLICT,
            429 => Verdict::BACK_OFF,
            501 | 505 => Verdict::FAILURE.without_retry(),
            100..=499 => Verdict::SUCCESS,
            _ => Verdict::FAILURE,
        };
        assert_eq!(Verdict::http(status, |_| None), expected, "{status}");
        assert_eq!(
            Verdict::http(status, create_header_lookup(RETRIED_HEADER, "1")),
            mark_retried_downstream(expected),
            "{status}"
        );
        let shed = if status == 503 { Verdict::BACK_OFF } else { expected };
        assert_eq!(Verdict::http(status, create_header_lookup(SHED_HEADER, "1")), shed, "{status}");
        let retry_after =
            Verdict::http(status, create_header_lookup("retry-after", "2")).retry_after;
        assert_eq!(retry_after, (!expected.is_answer).then_some(2 * SECOND), "{status}");
    }
}

#[test]
fn classifies_every_grpc_code() {
    let codes = [
        ("OK", Verdict::SUCCESS),
        ("CANCELLED", Verdict::IGNORED),
        ("UNKNOWN", Verdict::FAILURE),
        ("INVALID_ARGUMENT", Verdict::SUCCESS),
        ("DEADLINE_EXCEEDED", Verdict::TIMEOUT),
        ("NOT_FOUND", Verdict::SUCCESS),
        ("ALREADY_EXISTS", Verdict::SUCCESS),
        ("PERMISSION_DENIED", Verdict::SUCCESS),
        ("RESOURCE_EXHAUSTED", Verdict::BACK_OFF),
        ("FAILED_PRECONDITION", Verdict::SUCCESS),
        ("ABORTED", Verdict::SUCCESS),
        ("OUT_OF_RANGE", Verdict::SUCCESS),
        ("UNIMPLEMENTED", Verdict::FAILURE.without_retry()),
        ("INTERNAL", Verdict::FAILURE),
        ("UNAVAILABLE", Verdict::FAILURE),
        ("DATA_LOSS", Verdict::FAILURE),
        ("UNAUTHENTICATED", Verdict::SUCCESS),
        ("an undefined code", Verdict::FAILURE),
    ];
    for (code, (name, expected)) in (0..).zip(codes) {
        assert_eq!(Verdict::grpc(code, |_| None), expected, "{name}");
        assert_eq!(
            Verdict::grpc(code, create_header_lookup(RETRIED_HEADER, "1")),
            mark_retried_downstream(expected),
            "{name}"
        );
        let shed = if name == "UNAVAILABLE" { Verdict::BACK_OFF } else { expected };
        assert_eq!(Verdict::grpc(code, create_header_lookup(SHED_HEADER, "1")), shed, "{name}");
    }
    assert_eq!(Verdict::grpc(-1, |_| None), Verdict::FAILURE);
}

#[test]
fn verdict_constants_have_the_documented_fields() {
    let get_fields = |verdict: Verdict| {
        (verdict.outcome, verdict.is_answer, verdict.retryable, verdict.sent, verdict.timed_out)
    };
    assert_eq!(get_fields(Outcome::Success.into()), (Outcome::Success, true, false, true, false));
    assert_eq!(get_fields(Outcome::Ignored.into()), (Outcome::Ignored, true, false, true, false));
    assert_eq!(get_fields(Outcome::Failure.into()), (Outcome::Failure, false, true, true, false));
    assert_eq!(get_fields(Verdict::TIMEOUT), (Outcome::Failure, false, true, true, true));
    assert_eq!(get_fields(Verdict::UNREACHABLE), (Outcome::Failure, false, true, false, false));
    assert_eq!(get_fields(Verdict::BACK_OFF), (Outcome::Ignored, false, true, true, false));
}

fn parse_retry_after(text: &str) -> Option<Duration> {
    let verdict = Verdict::http(503, create_header_lookup("retry-after", text));
    assert!(verdict.retryable);
    verdict.retry_after
}

#[test]
fn parses_retry_after_seconds() {
    assert_eq!(parse_retry_after("0"), Some(Duration::ZERO));
    assert_eq!(parse_retry_after(" 120\t"), Some(120 * SECOND));
    assert_eq!(parse_retry_after("18446744073709551615"), Some(Duration::from_secs(u64::MAX)));
    assert_eq!(parse_retry_after(&"9".repeat(500)), Some(Duration::MAX));
    for invalid in ["", "-1", "1.5", "soon", "５", "Sun, 99 Nov 2994 08:49:37 GMT"] {
        assert_eq!(parse_retry_after(invalid), None, "{invalid}");
    }
}

#[test]
fn parses_retry_after_http_date() {
    let retry_time = SystemTime::UNIX_EPOCH + Duration::from_secs(3_124_224_000);
    let get_remaining = || retry_time.duration_since(SystemTime::now()).unwrap();
    for date in [
        "Tue, 01 Jan 2069 00:00:00 GMT",
        "Tuesday, 01-Jan-69 00:00:00 GMT",
        " Tue Jan  1 00:00:00 2069 ",
    ] {
        let (max, retry_after, min) = (get_remaining(), parse_retry_after(date), get_remaining());
        assert!((min..=max).contains(&retry_after.expect(date)), "{date}");
    }
    assert_eq!(parse_retry_after("Sun, 06 Nov 1994 08:49:37 GMT"), None);
}

#[test]
fn parses_grpc_pushback() {
    let classify_pushback =
        |code, text| Verdict::grpc(code, create_header_lookup("grpc-retry-pushback-ms", text));
    assert_eq!(classify_pushback(14, "250").retry_after, Some(250 * MILLISECOND));
    assert_eq!(classify_pushback(5, "250"), Verdict::SUCCESS);
    for non_retry_value in ["-1", "", "soon"] {
        assert_eq!(classify_pushback(14, non_retry_value), Verdict::FAILURE.without_retry());
    }
}

#[test]
fn idempotency_depends_on_method_and_idempotency_key() {
    for method in ["GET", "HEAD", "OPTIONS", "TRACE", "QUERY", "PUT", "DELETE"] {
        assert!(is_idempotent(method, None));
    }
    for method in ["POST", "PATCH", "CONNECT", "get", ""] {
        for blank in [None, Some(""), Some(" "), Some(r#""""#)] {
            assert!(!is_idempotent(method, blank));
        }
        assert!(["order-7", r#""order-7""#].iter().all(|key| is_idempotent(method, Some(key))));
    }
}
