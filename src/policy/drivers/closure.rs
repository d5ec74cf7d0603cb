//! What the blocking and async closure calls share: turning attempts' results into the call's.

use crate::policy::call::{Call, Step};
use crate::policy::classify::Verdict;
use crate::policy::error::PolicyError;

/// Reports an attempt's `result`, and returns it if it is final. Otherwise keeps its error.
#[inline]
pub(super) fn report_result<T, E>(
    call: &mut Call<'_>,
    result: Result<T, E>,
    classify: impl FnOnce(&E) -> Verdict,
    last_error: &mut Option<E>,
) -> Option<Result<T, PolicyError<E>>> {
    if let Step::Done = call.report(result.as_ref().map_or_else(classify, |_| Verdict::SUCCESS)) {
        return Some(result.map_err(PolicyError::Inner));
    }
    *last_error = result.err();
    None
}

/// The error of a call that ended without a final result.
#[cold]
pub(super) fn create_stopped_error<E>(call: &Call<'_>, last_error: Option<E>) -> PolicyError<E> {
    let stopped = call.get_stopped().expect("a final result has already been returned");
    PolicyError::Stopped(stopped, last_error)
}
