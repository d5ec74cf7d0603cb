//! The bit encoding of a verdict.

use crate::boundary::AbiResult;
use crate::status::HALFOPEN_ERROR_ARGUMENT;
use ho::Verdict;
use std::time::Duration;

/// The classification of an attempt's result: one of seven kinds, ORed with any modifiers.
pub type halfopen_verdict = u64;
/// The dependency responded, even if with an application error.
pub const HALFOPEN_VERDICT_SUCCESS: halfopen_verdict = 0;
/// The dependency failed, and may have processed the request.
pub const HALFOPEN_VERDICT_FAILURE: halfopen_verdict = 1;
/// The call is complete, and indicates nothing about the dependency: the caller cancelled, or its
/// request was invalid.
pub const HALFOPEN_VERDICT_IGNORED: halfopen_verdict = 2;
/// The attempt timed out.
pub const HALFOPEN_VERDICT_TIMEOUT: halfopen_verdict = 3;
/// No connection was established, so nothing was sent.
pub const HALFOPEN_VERDICT_UNREACHABLE: halfopen_verdict = 4;
/// The dependency is healthy, and requests less load.
pub const HALFOPEN_VERDICT_BACK_OFF: halfopen_verdict = 5;
/// A success, unless an earlier attempt may have reached the dependency. That attempt may still be
/// in progress there, so the call is retried.
pub const HALFOPEN_VERDICT_CONFLICT: halfopen_verdict = 6;
/// Not a verdict: the result of classifying with invalid arguments. Reporting it returns
/// `HALFOPEN_ERROR_ARGUMENT`.
pub const HALFOPEN_VERDICT_INVALID: halfopen_verdict = 7;
/// A modifier: do not retry.
pub const HALFOPEN_VERDICT_WITHOUT_RETRY: halfopen_verdict = 8;
/// A modifier: the request was already retried downstream.
pub const HALFOPEN_VERDICT_RETRIED: halfopen_verdict = 16;
/// A modifier: the wait that the dependency requested, in milliseconds, is shifted left by this
/// many bits.
pub const HALFOPEN_VERDICT_WAIT_SHIFT: u32 = 8;

const KIND_MASK: u64 = 7;
/// Indexed by the `HALFOPEN_VERDICT_` constant of the kind.
const KINDS: [Verdict; 7] = [
    Verdict::SUCCESS,
    Verdict::FAILURE,
    Verdict::IGNORED,
    Verdict::TIMEOUT,
    Verdict::UNREACHABLE,
    Verdict::BACK_OFF,
    Verdict::CONFLICT,
];
pub(crate) const KIND_NAMES: [&str; KINDS.len()] =
    ["success", "failure", "ignored", "timeout", "unreachable", "back_off", "conflict"];

#[inline]
pub(crate) fn decode_verdict(bits: halfopen_verdict) -> AbiResult<Verdict> {
    let kind = bits as u8 & !((HALFOPEN_VERDICT_WITHOUT_RETRY | HALFOPEN_VERDICT_RETRIED) as u8);
    let mut verdict = *KINDS.get(usize::from(kind)).ok_or(HALFOPEN_ERROR_ARGUMENT)?;
    if bits > KIND_MASK {
        verdict.retryable &= bits & HALFOPEN_VERDICT_WITHOUT_RETRY == 0;
        verdict.retried_downstream = bits & HALFOPEN_VERDICT_RETRIED != 0;
        let wait_ms = bits >> HALFOPEN_VERDICT_WAIT_SHIFT;
        verdict.retry_after = (wait_ms > 0).then(|| Duration::from_millis(wait_ms));
    }
    Ok(verdict)
}

pub(crate) fn encode_verdict(verdict: Verdict) -> halfopen_verdict {
    let get_kind_fields =
        |verdict: &Verdict| (verdict.outcome, verdict.is_answer, verdict.sent, verdict.timed_out);
    // A modifier can clear `retryable`, but cannot set it.
    let can_encode = |kind: &Verdict| {
        get_kind_fields(kind) == get_kind_fields(&verdict) && kind.retryable >= verdict.retryable
    };
    let kind = KINDS.iter().position(can_encode).unwrap_or(HALFOPEN_VERDICT_FAILURE as usize);
    let wait_ms = verdict.retry_after.map_or(0, |wait| wait.as_nanos().div_ceil(1_000_000));
    let wait_ms = wait_ms.min((u64::MAX >> HALFOPEN_VERDICT_WAIT_SHIFT).into()) as u64;
    let is_retry_disabled = KINDS[kind].retryable && !verdict.retryable;
    kind as u64
        | (u64::from(is_retry_disabled) * HALFOPEN_VERDICT_WITHOUT_RETRY)
        | (u64::from(verdict.retried_downstream) * HALFOPEN_VERDICT_RETRIED)
        | wait_ms << HALFOPEN_VERDICT_WAIT_SHIFT
}
