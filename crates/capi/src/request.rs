//! The options of one call through a policy.

use crate::boundary::{AbiResult, read_key};
use crate::growable::{impl_growable, read_input};
use crate::status::HALFOPEN_ERROR_ARGUMENT;
use ho::Priority;
use std::ffi::c_char;
use std::time::Duration;

/// A call's priority for load shedding and in the bulkhead's queue.
pub type halfopen_priority = u32;
/// Shed when the bulkhead's utilization reaches `shed_normal`. By default it is never shed.
pub const HALFOPEN_PRIORITY_NORMAL: halfopen_priority = 0;
/// Shed when the bulkhead's utilization reaches `shed_low`.
pub const HALFOPEN_PRIORITY_LOW: halfopen_priority = 1;
/// Never shed, and first in the queue.
pub const HALFOPEN_PRIORITY_HIGH: halfopen_priority = 2;

/// Indexed by `halfopen_priority`.
pub(crate) const PRIORITIES: [Priority; 3] = [Priority::Normal, Priority::Low, Priority::High];

/// A request flag: the call is safe to repeat. Only such calls are retried.
pub const HALFOPEN_IDEMPOTENT: u32 = 1;
/// A request flag: a server is handling this request. Only the bulkhead and shedding apply.
pub const HALFOPEN_INBOUND: u32 = 2;

/// The options of one call. Zero is the default of every field except `size`.
#[repr(C)]
pub struct halfopen_request {
    /// Set this to `sizeof(halfopen_request)`.
    pub size: u32,
    /// A bitwise OR of `HALFOPEN_IDEMPOTENT` and `HALFOPEN_INBOUND`, or zero.
    pub flags: u32,
    /// The call's priority.
    pub priority: halfopen_priority,
    /// The remaining time until the caller's deadline: zero for none, negative if it has expired.
    pub within_ns: i64,
    /// The key whose breaker the call uses, or NULL for the policy's breaker. It is copied.
    pub key_data: *const c_char,
    /// The key's length in bytes.
    pub key_len: usize,
}

impl_growable!(halfopen_request, key_len);

/// `options` must be NULL, for the defaults, or have a correct `size` and `key_len`.
#[inline(always)]
pub(crate) unsafe fn read_request(
    options: *const halfopen_request,
    policy: &ho::Policy,
) -> AbiResult<ho::Request<'_>> {
    // SAFETY: the caller's guarantee is the same.
    let Some(options) = (unsafe { read_input(options) })? else { return Ok(policy.request()) };
    let halfopen_request { flags, priority, within_ns, key_data, key_len, .. } = options;
    let has_known_flags = flags & !(HALFOPEN_IDEMPOTENT | HALFOPEN_INBOUND) == 0;
    let priority = PRIORITIES.get(priority as usize).filter(|_| has_known_flags);
    let priority = *priority.ok_or(HALFOPEN_ERROR_ARGUMENT)?;
    let remaining = (within_ns != 0).then(|| Duration::from_nanos(within_ns.max(0) as u64));
    let request = policy.request().idempotent(flags & HALFOPEN_IDEMPOTENT != 0);
    let mut request = request.priority(priority).within(remaining);
    if !key_data.is_null() {
        // SAFETY: the caller guarantees a correct `key_len`.
        request = request.key(unsafe { read_key(key_data, key_len) }?.into_owned());
    }
    Ok(if flags & HALFOPEN_INBOUND != 0 { request.inbound() } else { request })
}
