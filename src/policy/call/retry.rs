//! Decides whether to retry after an attempt without a final result.

use super::context::CallContext;
use crate::clock::Precision;
use crate::policy::classify::Verdict;
use crate::policy::inner::PolicyInner;
use crate::policy::retry::compute_backoff;
use crate::policy::stopped::{Guard, Stopped};
use std::time::Duration;

pub(super) struct FailedAttempt {
    pub verdict: Verdict,
    pub elapsed: Duration,
    pub timeout: Option<Duration>,
}

/// Returns the sleep before the retry, or the stop reason. Updates the call's `progress`.
///
/// The budget is checked last, so that a retry which another check forbids costs no credit.
pub(super) fn decide_retry(
    context: &CallContext<'_>,
    progress: &mut Stopped,
    failed: &FailedAttempt,
) -> Result<Duration, Guard> {
    let (policy, settings, verdict) = (&context.policy, &context.settings, failed.verdict);
    progress.retry_after = verdict.retry_after;
    progress.retried |= verdict.retried_downstream;
    progress.never_sent &= !verdict.sent;
    if !is_retryable(context, verdict, progress.attempts) {
        return Err(select_stop_reason(context, failed, progress.timed_out));
    }

    let random = policy.rng.next_random(policy.clock.read_stopwatch());
    let backoff = compute_backoff(settings, progress.attempts - 1, random);
    let sleep = backoff.max(verdict.retry_after.unwrap_or_default());
    // The last attempt's duration is the best estimate of the next one's.
    let required = sleep + failed.elapsed.min(settings.timeout.unwrap_or(Duration::MAX));
    if context.read_remaining_time().is_some_and(|remaining| remaining <= required) {
        return Err(Guard::Deadline);
    }
    if let Some(rejected) = context.check_open_breaker() {
        progress.retry_after = progress.retry_after.max(rejected.retry_after());
        return Err(Guard::Breaker);
    }
    if !try_withdraw_retry_budget(context) {
        progress.retried = true;
        return Err(Guard::Budget);
    }
    progress.retry_after = None;
    Ok(sleep)
}

fn is_retryable(context: &CallContext<'_>, verdict: Verdict, attempt_count: u32) -> bool {
    context.options.is_idempotent
        && !context.options.is_inbound
        && verdict.retryable
        && !verdict.retried_downstream
        && u64::from(attempt_count) < context.settings.attempts
        && verdict.retry_after.unwrap_or_default() <= context.settings.retry_cap
}

fn select_stop_reason(
    context: &CallContext<'_>,
    failed: &FailedAttempt,
    is_timeout: bool,
) -> Guard {
    // A 408 or a connect timeout long before the deadline was not caused by the deadline.
    let is_limited_by_deadline = failed.timeout != context.settings.timeout
        && failed.timeout.is_some_and(|timeout| failed.elapsed >= timeout / 2);
    match (is_timeout, is_limited_by_deadline) {
        (false, _) => Guard::Dependency,
        (true, false) => Guard::Timeout,
        (true, true) => Guard::Deadline,
    }
}

fn try_withdraw_retry_budget(context: &CallContext<'_>) -> bool {
    let PolicyInner { clock, counters, budget, .. } = &*context.policy;
    context.settings.retry_budget.is_none_or(|ratio| {
        let (now, call_count) =
            (clock.read_time(Precision::Coarse), counters.count_first_attempts());
        budget.try_withdraw(now, call_count, ratio, context.settings.retry_floor)
    })
}
