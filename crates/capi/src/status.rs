//! Status codes and error messages.

use std::ffi::{CStr, c_char};

/// Zero for success, negative for an error, and positive for any other result.
pub type halfopen_status = i32;

/// The function succeeded, or the call is admitted.
pub const HALFOPEN_OK: halfopen_status = 0;
/// The breaker is open. `halfopen_retry_after_ns` returns the remaining wait.
pub const HALFOPEN_REJECTED_OPEN: halfopen_status = 1;
/// The breaker is half-open, and no probe slot is free.
pub const HALFOPEN_REJECTED_PROBING: halfopen_status = 2;
/// The breaker closed recently, and admits only a share of calls until its `ramp` ends.
pub const HALFOPEN_REJECTED_RAMPING: halfopen_status = 3;
/// The breaker is forced open.
pub const HALFOPEN_REJECTED_FORCED: halfopen_status = 4;
/// Run an attempt with the step's duration as its timeout (zero for none), then report it.
pub const HALFOPEN_STEP_ATTEMPT: halfopen_status = 10;
/// Discard the last result, sleep for the step's duration, then resume.
pub const HALFOPEN_STEP_SLEEP: halfopen_status = 11;
/// Wait for a bulkhead slot for at most the step's duration, then resume.
pub const HALFOPEN_STEP_QUEUE: halfopen_status = 12;
/// The call is complete: its result is the last attempt's result.
pub const HALFOPEN_STEP_DONE: halfopen_status = 13;
/// The call ended without a usable result. `halfopen_call_stopped` reports why.
pub const HALFOPEN_STEP_STOPPED: halfopen_status = 14;
/// The requested item does not exist, or the queue is empty.
pub const HALFOPEN_NONE: halfopen_status = 100;
/// A required pointer is NULL.
pub const HALFOPEN_ERROR_NULL: halfopen_status = -1;
/// An argument is invalid: for example an unknown constant, or a struct whose `size` is too small.
pub const HALFOPEN_ERROR_ARGUMENT: halfopen_status = -2;
/// A string is not valid UTF-8.
pub const HALFOPEN_ERROR_UTF8: halfopen_status = -3;
/// A setting or a config file is invalid. The `halfopen_error` has the details.
pub const HALFOPEN_ERROR_CONFIG: halfopen_status = -4;
/// The permit is already recorded, or was not issued by this breaker.
pub const HALFOPEN_ERROR_PERMIT: halfopen_status = -5;
/// The library caught a panic. This is a bug in the library.
pub const HALFOPEN_ERROR_INTERNAL: halfopen_status = -6;
/// A name is unknown, already registered or invalid. The `halfopen_error` has the details.
pub const HALFOPEN_ERROR_NAME: halfopen_status = -7;
/// The key has no breaker, `max_keys` is reached, and no key is evictable.
pub const HALFOPEN_ERROR_FULL: halfopen_status = -8;

/// A buffer for an error message.
#[repr(C)]
pub struct halfopen_error {
    /// Written whenever the function that received this struct returns an error.
    pub message: [c_char; 512],
}

/// Returns a description of `status`. The string is static, and never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_status_text(status: halfopen_status) -> *const c_char {
    describe_status(status).as_ptr()
}

pub(crate) fn describe_status(status: halfopen_status) -> &'static CStr {
    match status {
        HALFOPEN_OK => c"ok",
        HALFOPEN_REJECTED_OPEN => c"the circuit breaker is open",
        HALFOPEN_REJECTED_PROBING => c"the circuit breaker is probing",
        HALFOPEN_REJECTED_RAMPING => c"the circuit breaker is ramping",
        HALFOPEN_REJECTED_FORCED => c"the circuit breaker is forced open",
        HALFOPEN_STEP_ATTEMPT => c"run an attempt",
        HALFOPEN_STEP_SLEEP => c"sleep before a retry",
        HALFOPEN_STEP_QUEUE => c"wait for a bulkhead slot",
        HALFOPEN_STEP_DONE => c"the call is complete",
        HALFOPEN_STEP_STOPPED => c"the call ended without a usable result",
        HALFOPEN_NONE => c"no such item",
        HALFOPEN_ERROR_NULL => c"a required pointer is NULL",
        HALFOPEN_ERROR_ARGUMENT => c"an invalid argument, or a struct whose size is not set",
        HALFOPEN_ERROR_UTF8 => c"a string is not valid UTF-8",
        HALFOPEN_ERROR_CONFIG => c"a setting is invalid",
        HALFOPEN_ERROR_PERMIT => c"the permit is already recorded, or belongs to another breaker",
        HALFOPEN_ERROR_INTERNAL => c"an internal error",
        HALFOPEN_ERROR_NAME => c"a name is unknown, already registered or invalid",
        HALFOPEN_ERROR_FULL => c"key limit reached: raise max_keys, or retry when a key is idle",
        _ => c"an unknown status",
    }
}
