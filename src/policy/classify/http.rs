//! The rules for HTTP requests and responses.

use super::verdict::Verdict;
use std::num::IntErrorKind;
use std::time::{Duration, SystemTime};

/// Marks a 503, or a gRPC `UNAVAILABLE`, as deliberate load shedding by the server.
pub const SHED_HEADER: &str = "halfopen-shed";
/// Marks a failure that was already retried downstream, so that retries do not multiply.
pub const RETRIED_HEADER: &str = "halfopen-retried";
const RETRY_AFTER_HEADER: &str = "retry-after";

/// Every header that [`Verdict::http`] reads. Bindings pass their values in this order.
pub const HTTP_HEADER_NAMES: &[&str] = &[RETRY_AFTER_HEADER, SHED_HEADER, RETRIED_HEADER];

impl Verdict {
    /// Classifies an HTTP response. `get_header` looks up a header by its lower-case name.
    ///
    /// 408, 5xx and invalid status codes are failures, of which 501 and 505 are not retryable. 429,
    /// and 503 with [`SHED_HEADER`], are [`BACK_OFF`](Self::BACK_OFF). 409 is a
    /// [`CONFLICT`](Self::CONFLICT). Every other status is a success.
    pub fn http<'a>(status: u16, get_header: impl Fn(&str) -> Option<&'a str>) -> Self {
        let verdict = classify_status(status, &get_header);
        if verdict.is_answer {
            return verdict;
        }
        Self { retry_after: get_header(RETRY_AFTER_HEADER).and_then(parse_retry_after), ..verdict }
    }
}

pub(super) fn classify_status<'a>(
    status: u16,
    get_header: &impl Fn(&str) -> Option<&'a str>,
) -> Verdict {
    let verdict = match status {
        408 => Verdict::TIMEOUT,
        409 => return Verdict::CONFLICT,
        429 => Verdict::BACK_OFF,
        503 if get_header(SHED_HEADER).is_some() => Verdict::BACK_OFF,
        501 | 505 => Verdict::FAILURE.without_retry(),
        ..100 | 500.. => Verdict::FAILURE,
        _ => return Verdict::SUCCESS,
    };
    Verdict { retried_downstream: get_header(RETRIED_HEADER).is_some(), ..verdict }
}

/// Parses seconds or an HTTP date. `None` for a past date or any other text.
fn parse_retry_after(text: &str) -> Option<Duration> {
    match text.trim().parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => Some(Duration::MAX),
        Err(_) => httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok(),
    }
}

/// Whether an HTTP request is safe to retry: its method is idempotent, or its `Idempotency-Key`
/// header is not empty.
pub fn is_idempotent(method: &str, idempotency_key: Option<&str>) -> bool {
    matches!(method, "GET" | "HEAD" | "OPTIONS" | "TRACE" | "QUERY" | "PUT" | "DELETE")
        // The specification quotes the key, but many clients do not.
        || idempotency_key.is_some_and(|key| !matches!(key.trim(), "" | r#""""#))
}
