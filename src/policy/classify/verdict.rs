//! The classification of an attempt's result.

use crate::breaker::Outcome;
use std::time::Duration;

/// The classification of an attempt's result: what the breaker records, and whether to retry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The outcome that the breaker records.
    pub outcome: Outcome,
    /// Whether the result is final: it is returned to the caller, with no retry or fallback.
    pub is_answer: bool,
    /// Whether another attempt might succeed. Only an idempotent call is retried.
    pub retryable: bool,
    /// Whether the request may have reached the dependency.
    pub sent: bool,
    /// Whether the attempt timed out.
    pub timed_out: bool,
    /// Whether a downstream service has already retried, or exhausted its retry budget.
    pub retried_downstream: bool,
    /// The minimum delay that the dependency requested.
    pub retry_after: Option<Duration>,
}

impl Verdict {
    /// The dependency responded, even if with an application error.
    pub const SUCCESS: Self =
        Self { outcome: Outcome::Success, is_answer: true, retryable: false, ..Self::FAILURE };
    /// The dependency failed, and may have processed the request.
    pub const FAILURE: Self = Self {
        outcome: Outcome::Failure,
        is_answer: false,
        retryable: true,
        sent: true,
        timed_out: false,
        retried_downstream: false,
        retry_after: None,
    };
    /// The dependency did not respond in time.
    pub const TIMEOUT: Self = Self { timed_out: true, ..Self::FAILURE };
    /// No connection was established, so the request was not sent.
    pub const UNREACHABLE: Self = Self { sent: false, ..Self::FAILURE };
    /// The dependency is healthy, and requested less load.
    pub const BACK_OFF: Self = Self { outcome: Outcome::Ignored, ..Self::FAILURE };
    /// A final result that says nothing about the dependency, such as a cancellation or an invalid
    /// request.
    pub const IGNORED: Self = Self { outcome: Outcome::Ignored, ..Self::SUCCESS };
    /// A final result, unless an earlier attempt may have been sent. The dependency may then still
    /// be processing that attempt, so the call is retried and its outcome remains unknown.
    pub const CONFLICT: Self = Self { retryable: true, ..Self::SUCCESS };

    /// The same verdict, but not retryable.
    #[must_use]
    pub const fn without_retry(self) -> Self {
        Self { retryable: false, ..self }
    }
}

impl From<Outcome> for Verdict {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Success => Self::SUCCESS,
            Outcome::Failure => Self::FAILURE,
            Outcome::Ignored => Self::IGNORED,
        }
    }
}
