//! One call through a policy, step by step. The library decides each step, and the caller runs
//! attempts, sleeps and cancels.

use crate::boundary::{
    AbiResult, OutParameter, catch_panic, require_non_null, to_nanoseconds, try_run,
};
use crate::growable::Output;
use crate::policy::halfopen_policy;
use crate::queue::halfopen_queue;
use crate::request::{halfopen_request, read_request};
use crate::status::*;
use crate::stopped::halfopen_stopped;
use crate::verdict::{decode_verdict, halfopen_verdict};
use ho::Step;
use std::mem::MaybeUninit;

/// Identifies an attempt. It is unique within a call.
pub type halfopen_attempt_id = u32;

/// One call through a policy. Only one thread may use it at a time.
pub struct halfopen_call {
    /// Borrows the policy, which the header requires to outlive the call. An owned call would add
    /// two atomic operations on a shared reference count.
    inner: ho::Call<'static>,
    policy: &'static halfopen_policy,
}

/// Returns `step` as a positive status, and writes its duration.
#[inline(always)]
fn encode_step(step: Step, duration_ns: OutParameter<'_, u64>) -> AbiResult {
    let (status, duration) = match step {
        Step::Attempt(attempt) => (HALFOPEN_STEP_ATTEMPT, attempt.timeout),
        Step::Sleep(delay) => (HALFOPEN_STEP_SLEEP, Some(delay)),
        Step::Queue(timeout) => (HALFOPEN_STEP_QUEUE, Some(timeout)),
        Step::Done => (HALFOPEN_STEP_DONE, None),
        Step::Stopped(_) => (HALFOPEN_STEP_STOPPED, None),
    };
    if let Some(out) = duration_ns {
        out.write(to_nanoseconds(duration));
    }
    Err(status)
}

/// Starts a call, and returns its first `HALFOPEN_STEP_` status. On an error, `*out` is NULL.
///
/// Always finish with `halfopen_call_end`. `request` is NULL for the defaults. Each function that
/// returns a step writes the step's duration to `duration_ns`, which may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_call_begin(
    policy: Option<&'static halfopen_policy>,
    request: *const halfopen_request,
    out: Option<&mut MaybeUninit<Option<Box<halfopen_call>>>>,
    duration_ns: Option<&mut MaybeUninit<u64>>,
) -> halfopen_status {
    catch_panic(|| {
        let (out, policy) = (require_non_null(out)?.write(None), require_non_null(policy)?);
        // SAFETY: the header requires a correct `size` and `key_len`.
        let request = unsafe { read_request(request, &policy.inner) }?;
        // Allocating first lets the compiler construct the call on the heap, without a copy.
        let allocation = Box::new_uninit();
        let call = halfopen_call { inner: request.begin(), policy };
        encode_step(out.insert(Box::write(allocation, call)).inner.step(), duration_ns)
    })
}

/// Reports the result of a `HALFOPEN_STEP_ATTEMPT`, and returns the next step.
///
/// The breaker records an attempt that exceeded its timeout as a failure, whatever `verdict` is. A
/// usable response still completes the call, because the dependency has processed the request.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_call_report(
    call: Option<&mut halfopen_call>,
    verdict: halfopen_verdict,
    duration_ns: Option<&mut MaybeUninit<u64>>,
) -> halfopen_status {
    catch_panic(|| {
        let (call, verdict) = (require_non_null(call)?, decode_verdict(verdict)?);
        encode_step(call.inner.report(verdict), duration_ns)
    })
}

/// Reads the id of the running attempt, or returns `HALFOPEN_NONE` if no attempt is running.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_call_get_attempt_id(
    call: Option<&halfopen_call>,
    out: Option<&mut MaybeUninit<halfopen_attempt_id>>,
) -> halfopen_status {
    catch_panic(|| {
        let (call, out) = (require_non_null(call)?, require_non_null(out)?);
        out.write(call.inner.get_running_attempt().ok_or(HALFOPEN_NONE)?.id.into());
        Ok(())
    })
}

/// `halfopen_call_report` for one attempt, so that a late result is not attributed to a later
/// attempt. Returns `HALFOPEN_NONE`, and changes nothing, if `attempt_id` is not running.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_call_report_attempt(
    call: Option<&mut halfopen_call>,
    attempt_id: halfopen_attempt_id,
    verdict: halfopen_verdict,
    duration_ns: Option<&mut MaybeUninit<u64>>,
) -> halfopen_status {
    catch_panic(|| {
        let (call, verdict) = (require_non_null(call)?, decode_verdict(verdict)?);
        let step = call.inner.report_attempt(attempt_id.into(), verdict).ok_or(HALFOPEN_NONE)?;
        encode_step(step, duration_ns)
    })
}

/// Declares that the running attempt's response has started and its verdict follows later, as for a
/// gRPC stream. This releases its bulkhead slot, removes its timeout, and disables retries.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_call_commit(call: Option<&mut halfopen_call>) -> halfopen_status {
    catch_panic(|| require_non_null(call).map(|call| call.inner.commit()))
}

/// Continues after a `HALFOPEN_STEP_SLEEP` or `HALFOPEN_STEP_QUEUE`, and returns the next step.
/// After any other step, it returns that step again.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_call_resume(
    call: Option<&mut halfopen_call>,
    duration_ns: Option<&mut MaybeUninit<u64>>,
) -> halfopen_status {
    catch_panic(|| encode_step(require_non_null(call)?.inner.step(), duration_ns))
}

/// Blocks this thread for a `HALFOPEN_STEP_SLEEP` or `HALFOPEN_STEP_QUEUE`, and then resumes. No
/// other `halfopen_call_` function blocks.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_call_wait(
    call: Option<&mut halfopen_call>,
    duration_ns: Option<&mut MaybeUninit<u64>>,
) -> halfopen_status {
    catch_panic(|| {
        let call = &mut require_non_null(call)?.inner;
        let step = call.get_last_step().unwrap_or_else(|| call.step());
        encode_step(call.wait(step), duration_ns)
    })
}

/// The non-blocking way to wait after a `HALFOPEN_STEP_QUEUE`. Returns `HALFOPEN_OK` if the call
/// can resume now. Otherwise returns `HALFOPEN_NONE`, and pushes a `HALFOPEN_NOTICE_WAKE` with
/// `token` to `queue` when the call is granted a slot. It replaces the call's previous queue and
/// token.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_call_watch_with_queue(
    call: Option<&halfopen_call>,
    queue: Option<&halfopen_queue>,
    token: u64,
) -> halfopen_status {
    catch_panic(|| {
        let waker = require_non_null(queue)?.create_sender(token).into_waker();
        require_non_null(call)?.inner.poll_turn(&waker).is_ready().ok_or(HALFOPEN_NONE)
    })
}

/// `halfopen_call_watch_with_queue` with the policy's built-in queue, which
/// `halfopen_policy_next_wake` reads.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_call_watch(call: Option<&halfopen_call>, token: u64) -> halfopen_status {
    halfopen_call_watch_with_queue(call, call.map(|call| call.policy.get_wake_queue()), token)
}

/// Reads why the call returned `HALFOPEN_STEP_STOPPED`, or returns `HALFOPEN_NONE` if it has not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_call_stopped(
    call: Option<&halfopen_call>,
    out: *mut halfopen_stopped,
) -> halfopen_status {
    catch_panic(|| {
        // SAFETY: the header requires a correct `size`.
        let out = unsafe { Output::new(out) }?;
        out.write(require_non_null(call)?.inner.get_stopped().ok_or(HALFOPEN_NONE)?.into());
        Ok(())
    })
}

/// Cancels a call, and returns `HALFOPEN_STEP_STOPPED`. `halfopen_call_stopped` then reports
/// whether anything was sent. The breaker records a running attempt as ignored. A call that has
/// already finished is unchanged, and returns its last step.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_call_cancel(call: Option<&mut halfopen_call>) -> halfopen_status {
    catch_panic(|| encode_step(require_non_null(call)?.inner.cancel(), None))
}

/// Like `halfopen_call_cancel`, for a caller that cannot distinguish cancellation from an outer
/// timeout: an attempt that has been running for `hung_after` is recorded as a failure.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_call_give_up(call: Option<&mut halfopen_call>) -> halfopen_status {
    catch_panic(|| encode_step(require_non_null(call)?.inner.give_up(), None))
}

/// Frees a call at any step, and releases its bulkhead slot or queue position. An unreported
/// attempt that has been running for `hung_after` is recorded as a failure. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_call_end(call: Option<Box<halfopen_call>>) {
    try_run(|| drop(call));
}
