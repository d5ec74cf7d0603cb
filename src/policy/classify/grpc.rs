//! The rules for gRPC statuses.

use super::http::{RETRIED_HEADER, SHED_HEADER, classify_status};
use super::verdict::Verdict;
use std::time::Duration;

const PUSHBACK_HEADER: &str = "grpc-retry-pushback-ms";

/// Every metadata key that [`Verdict::grpc`] reads. Bindings pass their values in this order.
pub const GRPC_HEADER_NAMES: &[&str] = &[PUSHBACK_HEADER, SHED_HEADER, RETRIED_HEADER];

impl Verdict {
    /// Classifies a gRPC status code like its HTTP equivalent. `get_metadata` looks up a header or
    /// trailer.
    pub fn grpc<'a>(code: i32, get_metadata: impl Fn(&str) -> Option<&'a str>) -> Self {
        let classify_as = |http_status| classify_status(http_status, &get_metadata);
        let verdict = match code {
            1 => Self::IGNORED,                           // CANCELLED
            4 => classify_as(408),                        // DEADLINE_EXCEEDED
            8 => classify_as(429),                        // RESOURCE_EXHAUSTED
            12 => classify_as(501),                       // UNIMPLEMENTED
            14 => classify_as(503),                       // UNAVAILABLE
            0 | 3 | 5..=7 | 9..=11 | 16 => Self::SUCCESS, // OK, and client errors
            _ => classify_as(500),
        };
        if verdict.is_answer {
            return verdict;
        }
        // In gRPC's retry design, a negative or unparsable pushback forbids a retry.
        match get_metadata(PUSHBACK_HEADER).map(|millis| millis.trim().parse()) {
            None => verdict,
            Some(Ok(millis)) => {
                Self { retry_after: Some(Duration::from_millis(millis)), ..verdict }
            }
            Some(Err(_)) => verdict.without_retry(),
        }
    }
}
