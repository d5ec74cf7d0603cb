//! Workloads whose loops are in `from_c.c`.

#![allow(unsafe_code, reason = "calls C functions")]

use crate::harness::Workload;
use std::ffi::{CStr, c_char};

#[repr(C)]
struct OpaqueHandle([u8; 0]);

unsafe extern "C" {
    fn bench_create_breaker(name: *const c_char, value: *const c_char) -> &'static OpaqueHandle;
    safe fn bench_run_breaker_calls(breaker: &OpaqueHandle, call_count: u64) -> u64;
    safe fn bench_create_policy() -> &'static OpaqueHandle;
    safe fn bench_run_policy_calls(policy: &OpaqueHandle, call_count: u64) -> u64;
}

/// Successful calls on a breaker whose setting `name` is `value`.
pub fn create_breaker_workload(name: &CStr, value: &CStr) -> Workload {
    // SAFETY: both strings are NUL-terminated, and the breaker is never freed.
    let breaker = unsafe { bench_create_breaker(name.as_ptr(), value.as_ptr()) };
    Box::new(move |call_count| assert_eq!(bench_run_breaker_calls(breaker, call_count), call_count))
}

/// Successful calls through a policy with default settings.
pub fn create_policy_workload() -> Workload {
    let policy = bench_create_policy();
    Box::new(move |call_count| assert_eq!(bench_run_policy_calls(policy, call_count), call_count))
}
