//! The hot-path functions with every argument and result in registers, for runtimes such as the JVM
//! that must allocate to pass an output pointer.
//!
//! The caller passes the part of the output that it expects. If that is right, the rest fits in the
//! return value. Otherwise the whole output is returned on the heap.

use crate::breaker::halfopen_breaker;
use crate::call::{
    halfopen_call, halfopen_call_begin, halfopen_call_end, halfopen_call_report,
    halfopen_call_resume,
};
use crate::permit::{halfopen_outcome, halfopen_permit, halfopen_record, halfopen_try_acquire};
use crate::policy::halfopen_policy;
use crate::request::{halfopen_priority, halfopen_request};
use crate::status::*;
use crate::verdict::halfopen_verdict;
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// For bindings: a value above `HALFOPEN_VALUE_ERROR` is defined by the function that returns it. A
/// value below it is the negated address of `HALFOPEN_VALUE_WORD_COUNT` words, to read and then pass
/// to `halfopen_value_free_words`.
pub type halfopen_value_result = i64;
/// A NULL or invalid argument, or an internal error.
pub const HALFOPEN_VALUE_ERROR: halfopen_value_result = -255;
/// The number of `uint64_t` words that a `halfopen_value_result` points to.
pub const HALFOPEN_VALUE_WORD_COUNT: usize = 4;

/// For bindings: a step's duration in nanoseconds, shifted left by `HALFOPEN_VALUE_STEP_BITS`, plus
/// its `HALFOPEN_STEP_` status. The duration saturates at 36 years.
pub type halfopen_value_step = u64;
/// The number of low bits that hold a step's status.
pub const HALFOPEN_VALUE_STEP_BITS: u32 = 4;
/// The step for a NULL or invalid argument, or an internal error.
pub const HALFOPEN_VALUE_STEP_ERROR: halfopen_value_step = 15;

type Words = [u64; HALFOPEN_VALUE_WORD_COUNT];

#[cold]
fn box_words(words: Words) -> halfopen_value_result {
    -(Box::into_raw(Box::new(words)).expose_provenance() as i64)
}

/// Calls a function that returns a step's status and writes its duration.
#[inline(always)]
fn encode_step(
    get_step: impl FnOnce(Option<&mut MaybeUninit<u64>>) -> halfopen_status,
) -> halfopen_value_step {
    let mut duration_ns = MaybeUninit::new(0);
    let status = get_step(Some(&mut duration_ns));
    if status < HALFOPEN_STEP_ATTEMPT {
        return HALFOPEN_VALUE_STEP_ERROR;
    }
    // SAFETY: initialized above.
    let duration_ns = unsafe { duration_ns.assume_init() };
    (duration_ns.min(u64::MAX >> HALFOPEN_VALUE_STEP_BITS) << HALFOPEN_VALUE_STEP_BITS)
        | status as u64
}

/// For bindings: frees the words of a `halfopen_value_result`, given their address. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_value_free_words(words: *mut u64) {
    if !words.is_null() {
        // SAFETY: the header requires a pointer from `box_words`, freed only once.
        drop(unsafe { Box::from_raw(words.cast::<Words>()) });
    }
}

/// For bindings: `halfopen_try_acquire`. A result of zero or more means that the permit is
/// `{expected_state, result, 0, expected_seal}`. A rejection returns its negated status. Any other
/// permit is returned as words.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_value_acquire(
    breaker: Option<&halfopen_breaker>,
    expected_state: u64,
    expected_seal: u64,
) -> halfopen_value_result {
    let mut permit = MaybeUninit::uninit();
    match halfopen_try_acquire(breaker, Some(&mut permit)) {
        HALFOPEN_OK => {
            // SAFETY: `HALFOPEN_OK` means that the permit was written.
            let halfopen_permit { state, started, lease, seal } = unsafe { permit.assume_init() };
            let is_expected = state == expected_state && seal == expected_seal && lease == 0;
            match i64::try_from(started) {
                Ok(started) if is_expected => started,
                _ => box_words([state, started, lease, seal]),
            }
        }
        rejection @ 1.. => -i64::from(rejection),
        _ => HALFOPEN_VALUE_ERROR,
    }
}

/// For bindings: `halfopen_record` for the permit `{state, started, 0, seal}`.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_value_record(
    breaker: Option<&halfopen_breaker>,
    state: u64,
    started: u64,
    seal: u64,
    outcome: halfopen_outcome,
) -> halfopen_status {
    halfopen_record(breaker, Some(&mut halfopen_permit { state, started, lease: 0, seal }), outcome)
}

/// For bindings: `halfopen_call_begin` with the fields of a `halfopen_request`. If the first step is
/// `expected_step`, returns the call's address. Otherwise returns words: the address, then the step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_value_call_begin(
    policy: Option<&'static halfopen_policy>,
    flags: u32,
    priority: halfopen_priority,
    within_ns: i64,
    expected_step: halfopen_value_step,
    key_data: *const c_char,
    key_len: usize,
) -> halfopen_value_result {
    let size = size_of::<halfopen_request>() as u32;
    let request = halfopen_request { size, flags, priority, within_ns, key_data, key_len };
    let mut call = MaybeUninit::new(None);
    // SAFETY: `size` is correct, and the header requires a correct `key_len`.
    let step = encode_step(|duration_ns| unsafe {
        halfopen_call_begin(policy, &request, Some(&mut call), duration_ns)
    });
    // SAFETY: initialized above.
    let Some(call) = (unsafe { call.assume_init() }) else { return HALFOPEN_VALUE_ERROR };
    let address = Box::into_raw(call).expose_provenance() as u64;
    if step == expected_step { address as i64 } else { box_words([address, step, 0, 0]) }
}

/// For bindings: `halfopen_call_report`. If the step is `HALFOPEN_STEP_DONE`, it also frees the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_value_call_report(
    call: *mut halfopen_call,
    verdict: halfopen_verdict,
) -> halfopen_value_step {
    // SAFETY: the header requires NULL or a call that no other thread is using.
    let step = encode_step(|out| halfopen_call_report(unsafe { call.as_mut() }, verdict, out));
    if step == HALFOPEN_STEP_DONE as u64 {
        // SAFETY: a NULL call is an error, so this is the `Box` from `halfopen_call_begin`.
        halfopen_call_end(Some(unsafe { Box::from_raw(call) }));
    }
    step
}

/// For bindings: `halfopen_call_resume`.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_value_call_resume(
    call: Option<&mut halfopen_call>,
) -> halfopen_value_step {
    encode_step(|duration_ns| halfopen_call_resume(call, duration_ns))
}

/// For bindings: reads the cheapest monotonic clock, whose epoch is unspecified. Each `holds_for_ns`
/// already allows for its lag.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_value_get_coarse_time_ns() -> u64 {
    ho::ffi::read_coarse_clock_ns()
}
