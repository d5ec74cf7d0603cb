//! A complete call through a policy in one blocking function.

use crate::boundary::{AbiResult, catch_panic, require_non_null, to_nanoseconds};
use crate::growable::Output;
use crate::policy::halfopen_policy;
use crate::request::{halfopen_request, read_request};
use crate::status::{HALFOPEN_STEP_STOPPED, halfopen_status};
use crate::stopped::halfopen_stopped;
use crate::verdict::{decode_verdict, halfopen_verdict};
use ho::{PolicyError, Verdict};
use std::convert::Infallible;
use std::ffi::c_void;

/// Runs one attempt for at most `timeout_ns` (zero for no limit), and classifies its result. It
/// must return normally: it must not throw, `longjmp` or exit its thread.
pub type halfopen_attempt =
    Option<unsafe extern "C" fn(timeout_ns: u64, context: *mut c_void) -> halfopen_verdict>;

/// Runs a complete call on this thread: waits for a bulkhead slot, runs `attempt`, and sleeps
/// between retries.
///
/// Returns `HALFOPEN_OK` if the last attempt's result is the call's result. Otherwise returns
/// `HALFOPEN_STEP_STOPPED`, and writes the reason to `stopped`. `request`, `context` and `stopped`
/// may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_policy_call(
    policy: Option<&halfopen_policy>,
    request: *const halfopen_request,
    attempt: halfopen_attempt,
    context: *mut c_void,
    stopped: *mut halfopen_stopped,
) -> halfopen_status {
    catch_panic(|| {
        let (attempt, policy) = (require_non_null(attempt)?, require_non_null(policy)?);
        // SAFETY: the header requires correct sizes. Both are checked before the first attempt.
        let (request, out) =
            unsafe { (read_request(request, &policy.inner)?, Output::new_optional(stopped)?) };
        // The caller keeps each result, so the operation returns only its verdict, as the error.
        let result: Result<Infallible, _> = request.call_with(
            |verdict: &AbiResult<Verdict>| verdict.unwrap_or(Verdict::IGNORED),
            // SAFETY: the caller supplied `attempt` and `context` for this use.
            |next| Err(decode_verdict(unsafe { attempt(to_nanoseconds(next.timeout), context) })),
        );
        match result {
            Err(PolicyError::Inner(verdict)) => verdict.map(drop),
            Err(PolicyError::Stopped(reason, _)) => {
                if let Some(out) = out {
                    out.write(reason.into());
                }
                Err(HALFOPEN_STEP_STOPPED)
            }
        }
    })
}
