//! For bindings in which a call into C costs more than a complete successful call.
//!
//! The core returns a decision together with the conditions under which it stays valid. A binding
//! caches and repeats that decision, and contains no rule of its own.

use crate::boundary::{catch_panic, read_key, require_non_null, to_nanoseconds};
use crate::breaker::halfopen_breaker;
use crate::growable::{Growable, Output, impl_growable};
use crate::keyed::halfopen_keyed;
use crate::keyed_permit::halfopen_keyed_permit;
use crate::queue::halfopen_queue_get_pending;
use crate::status::{HALFOPEN_NONE, HALFOPEN_OK, HALFOPEN_REJECTED_OPEN, halfopen_status};
use ho::ffi;
use std::ffi::c_char;

/// The value of `holds_for_ns` in a `halfopen_shortcut` that has no time limit.
pub const HALFOPEN_FOREVER: u64 = 0xFFFF_FFFF_FFFF_FFFF;

/// For bindings: the addresses of a breaker's words. Access them atomically, until it is freed.
#[repr(C)]
pub struct halfopen_shared {
    /// Set this to `sizeof(halfopen_shared)`.
    pub size: u32,
    /// The number of counter stripes: a power of two. Any thread may increment any stripe.
    pub lane_count: u32,
    /// The distance in bytes between consecutive stripes.
    pub lane_stride: u64,
    /// The first stripe, which is an array of counters.
    pub lanes: *mut u64,
    /// The state word.
    pub state: *const u64,
    /// The fast-path word.
    pub gate: *const u64,
    /// The manual clock's word, or NULL.
    pub clock: *const u64,
    /// `halfopen_queue_get_pending` of the queue that `halfopen_next_event` reads.
    pub events: *const u64,
    /// The validation tag of the permits that a binding creates from a `halfopen_shortcut`.
    pub seal: u64,
}

impl_growable!(halfopen_shared, seal);

/// For bindings: a cacheable decision. It is valid while `*state`, `*gate` and (if `check_clock`)
/// `*clock` of `halfopen_shared` have these values, and `holds_for_ns` has not elapsed.
///
/// An arriving call increments the counter `on_arrival` of any stripe, and gets `status`. If that
/// is `HALFOPEN_OK`, its permit is `{state, 0, 0, seal}`. A success whose permit has this `state`
/// increments the counter `on_success`. Every other operation must call the library.
#[repr(C)]
pub struct halfopen_shortcut {
    /// Set this to `sizeof(halfopen_shortcut)`.
    pub size: u32,
    /// `HALFOPEN_OK` or `HALFOPEN_REJECTED_OPEN`.
    pub status: halfopen_status,
    /// The value of the state word.
    pub state: u64,
    /// The value of the fast-path word.
    pub gate: u64,
    /// The value of the manual clock.
    pub clock: u64,
    /// In real time, or `HALFOPEN_FOREVER`. It includes a 50 ms margin for a late timer.
    pub holds_for_ns: u64,
    /// 1 if `clock` must be checked, and otherwise 0.
    pub check_clock: u32,
    /// The index of a counter in a stripe, or -1 for none.
    pub on_arrival: i32,
    /// The index of a counter in a stripe, or -1 if a success must call the library.
    pub on_success: i32,
}

impl_growable!(halfopen_shortcut, on_success);

/// For bindings: reads the addresses that a `halfopen_shortcut` refers to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_share(
    breaker: Option<&halfopen_breaker>,
    out: *mut halfopen_shared,
) -> halfopen_status {
    catch_panic(|| {
        // SAFETY: the header requires a correct `size`.
        let (out, breaker) = (unsafe { Output::new(out) }?, require_non_null(breaker)?);
        let words = ffi::get_shared_words(&breaker.inner);
        out.write(halfopen_shared {
            size: halfopen_shared::SIZE,
            lane_count: words.stripe_count as u32,
            lane_stride: words.stripe_stride as u64,
            lanes: words.stripes,
            state: words.state,
            gate: words.fast_path,
            clock: words.clock.unwrap_or(std::ptr::null()),
            events: halfopen_queue_get_pending(Some(&breaker.subscriptions.builtin_queue)),
            seal: breaker.validator.common_tag,
        });
        Ok(())
    })
}

/// For bindings: reads the current cacheable decision, or returns `HALFOPEN_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_find_shortcut(
    breaker: Option<&halfopen_breaker>,
    out: *mut halfopen_shortcut,
) -> halfopen_status {
    catch_panic(|| {
        // SAFETY: the header requires a correct `size`.
        let (out, breaker) = (unsafe { Output::new(out) }?, require_non_null(breaker)?);
        let path = ffi::find_fast_path(&breaker.inner).ok_or(HALFOPEN_NONE)?;
        out.write(halfopen_shortcut {
            size: halfopen_shortcut::SIZE,
            status: if path.admits { HALFOPEN_OK } else { HALFOPEN_REJECTED_OPEN },
            state: path.state,
            gate: path.fast_path_bits,
            clock: path.clock.unwrap_or(0),
            holds_for_ns: path.valid_for.map_or(HALFOPEN_FOREVER, |ttl| to_nanoseconds(Some(ttl))),
            check_clock: path.clock.is_some().into(),
            on_arrival: path.on_arrival.map_or(-1, |counter| counter as i32),
            on_success: if path.admits { path.on_success as i32 } else { -1 },
        });
        Ok(())
    })
}

/// For bindings: a word to load atomically, and its expected value.
#[repr(C)]
pub struct halfopen_condition {
    /// The address of the word.
    pub word: *const u64,
    /// The expected value.
    pub value: u64,
}

/// For bindings: a cacheable decision for one key. It is valid while every condition is true and
/// `holds_for_ns` has not elapsed. Its pointers are valid until the keyed breaker is freed.
///
/// An arriving call atomically increments `*on_arrival`, and gets a copy of `permit`. A success
/// with that permit increments `*on_success`. Every other operation must call the library.
#[repr(C)]
pub struct halfopen_keyed_shortcut {
    /// Set this to `sizeof(halfopen_keyed_shortcut)`.
    pub size: u32,
    /// 1 if the decision does not depend on time, so that a success may ignore `holds_for_ns`.
    pub timeless: u32,
    /// The conditions on the key's state word, its fast-path word and any manual clock.
    pub conditions: [halfopen_condition; 3],
    /// In real time. It is at most 100 ms, so that a key in use is not evicted as idle.
    pub holds_for_ns: u64,
    /// The counter of arriving calls, or NULL for none.
    pub on_arrival: *mut u64,
    /// The counter of successes.
    pub on_success: *mut u64,
    /// The permit for each call.
    pub permit: halfopen_keyed_permit,
}

impl_growable!(halfopen_keyed_shortcut, permit);

/// For bindings: reads the current cacheable decision for a key, or returns `HALFOPEN_NONE`. It
/// counts as a use of the key, and so postpones eviction.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_keyed_find_shortcut(
    keyed: Option<&halfopen_keyed>,
    key_data: *const c_char,
    key_len: usize,
    out: *mut halfopen_keyed_shortcut,
) -> halfopen_status {
    catch_panic(|| {
        // SAFETY: the header requires a correct `size` and `key_len`.
        let (out, key) = unsafe { (Output::new(out)?, read_key(key_data, key_len)?) };
        let keyed = require_non_null(keyed)?;
        let path = ffi::find_key_fast_path(&keyed.inner, &key).ok_or(HALFOPEN_NONE)?;
        out.write(halfopen_keyed_shortcut {
            size: halfopen_keyed_shortcut::SIZE,
            timeless: path.is_time_independent.into(),
            conditions: path.conditions.map(|(word, value)| halfopen_condition { word, value }),
            holds_for_ns: to_nanoseconds(Some(path.valid_for)),
            on_arrival: path.on_arrival.unwrap_or(std::ptr::null_mut()),
            on_success: path.on_success,
            permit: halfopen_keyed_permit::encode(keyed, path.permit),
        });
        Ok(())
    })
}

/// For bindings: returns a breaker's approximate memory usage in bytes, for a garbage collector's
/// accounting. Returns zero for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_footprint(breaker: Option<&halfopen_breaker>) -> u64 {
    breaker.map_or(0, |breaker| {
        (size_of_val(breaker) + ffi::estimate_memory_usage(&breaker.inner)) as u64
    })
}
