//! The keyed breaker handle: lifecycle, manual control, snapshots and subscriptions.

use crate::boundary::{catch_panic, read_key, require_non_null, run_with_error_output, try_run};
use crate::breaker::halfopen_breaker;
use crate::clock::halfopen_clock;
use crate::config::halfopen_config;
use crate::growable::{Growable, Output, impl_growable};
use crate::list::halfopen_list;
use crate::notice::Notice;
use crate::permit_validator::PermitValidator;
use crate::snapshot::{encode_state, halfopen_snapshot, halfopen_state};
use crate::status::*;
use crate::subscription::*;
use std::ffi::c_char;
use std::mem::{MaybeUninit, offset_of};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// One circuit breaker per key, such as a tenant, host or route, created on the key's first call.
///
/// A key is `key_len` arbitrary bytes at `key_data`, and need not be NUL-terminated.
pub struct halfopen_keyed {
    pub(crate) inner: ho::KeyedBreaker,
    pub(crate) validator: PermitValidator,
    subscriptions: Subscriptions,
    parent: OnceLock<Box<halfopen_breaker>>,
}

impl halfopen_keyed {
    pub(crate) fn new(inner: ho::KeyedBreaker) -> Self {
        let (subscriptions, parent) = Default::default();
        Self { inner, validator: PermitValidator::new(), subscriptions, parent }
    }

    pub(crate) fn end_subscriptions(&self) {
        self.subscriptions.remove_all();
        if let Some(parent) = self.parent.get() {
            parent.subscriptions.remove_all();
        }
    }
}

impl Publisher for halfopen_keyed {
    fn get_subscriptions(&self) -> &Subscriptions {
        &self.subscriptions
    }

    fn add_listener(&self, sink: Arc<Sink>) -> ho::Subscription {
        self.inner.on_event(move |source, event| {
            sink.deliver(Notice::from_event("", Some(source), event))
        })
    }
}

/// `halfopen_breaker_new` for a keyed breaker.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_keyed_new(
    config: Option<&halfopen_config>,
    clock: Option<&halfopen_clock>,
    out: Option<&mut MaybeUninit<Option<Box<halfopen_keyed>>>>,
    error: Option<&mut MaybeUninit<halfopen_error>>,
) -> halfopen_status {
    run_with_error_output(error, || {
        let out = require_non_null(out)?.write(None);
        let builder = require_non_null(config)?.create_builder::<ho::KeyedBreaker>(clock);
        *out = Some(Box::new(halfopen_keyed::new(builder.build()?)));
        Ok(())
    })
}

/// `halfopen_breaker_reload` for every key.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_keyed_reload(
    keyed: Option<&halfopen_keyed>,
    config: Option<&halfopen_config>,
    error: Option<&mut MaybeUninit<halfopen_error>>,
) -> halfopen_status {
    run_with_error_output(error, || {
        Ok(require_non_null(keyed)?.inner.reload(require_non_null(config)?.0.clone())?)
    })
}

/// Ends the subscriptions of a keyed breaker and its parent, and frees both. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_keyed_free(keyed: Option<Box<halfopen_keyed>>) {
    try_run(|| keyed.map(|keyed| keyed.end_subscriptions()));
}

/// Returns the parent breaker of the keys, for snapshots, manual control and subscriptions. The
/// handle is borrowed: it is freed with `keyed`. Returns NULL while `parent_keys` is off, and for
/// NULL.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_keyed_get_parent(
    keyed: Option<&halfopen_keyed>,
) -> Option<&halfopen_breaker> {
    let keyed = keyed?;
    let parent = keyed.inner.parent()?;
    Some(keyed.parent.get_or_init(|| Box::new(halfopen_breaker::new(parent.clone()))))
}

/// A manual control operation on the breaker of one key.
pub type halfopen_order = u32;
/// `halfopen_reset`.
pub const HALFOPEN_ORDER_RESET: halfopen_order = 0;
/// `halfopen_trip`.
pub const HALFOPEN_ORDER_TRIP: halfopen_order = 1;
/// `halfopen_force_open`. The key is not evicted until it is reset.
pub const HALFOPEN_ORDER_FORCE_OPEN: halfopen_order = 2;
/// `halfopen_force_closed`. The key is not evicted until it is reset.
pub const HALFOPEN_ORDER_FORCE_CLOSED: halfopen_order = 3;

/// Applies `order` to one key. Only `HALFOPEN_ORDER_TRIP` uses `wait_ns`. Returns
/// `HALFOPEN_ERROR_FULL` if the key has no breaker and `max_keys` prevents creating one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_keyed_control(
    keyed: Option<&halfopen_keyed>,
    key_data: *const c_char,
    key_len: usize,
    order: halfopen_order,
    wait_ns: u64,
) -> halfopen_status {
    catch_panic(|| {
        let keyed = &require_non_null(keyed)?.inner;
        // SAFETY: the header requires a correct `key_len`.
        let key = &*unsafe { read_key(key_data, key_len) }?;
        let result = match order {
            HALFOPEN_ORDER_RESET => {
                keyed.reset(key);
                Ok(())
            }
            HALFOPEN_ORDER_TRIP => keyed.trip(key, Duration::from_nanos(wait_ns)),
            HALFOPEN_ORDER_FORCE_OPEN => keyed.force_open(key),
            HALFOPEN_ORDER_FORCE_CLOSED => keyed.force_closed(key),
            _ => return Err(HALFOPEN_ERROR_ARGUMENT),
        };
        result.map_err(|_| HALFOPEN_ERROR_FULL)
    })
}

/// Reads one key's state and window, or returns `HALFOPEN_NONE` if the key has no breaker. The
/// lifetime totals are zero, because they are not counted per key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_keyed_take_key_snapshot(
    keyed: Option<&halfopen_keyed>,
    key_data: *const c_char,
    key_len: usize,
    out: *mut halfopen_snapshot,
) -> halfopen_status {
    catch_panic(|| {
        // SAFETY: the header requires a correct `size` and `key_len`.
        let (out, key) = unsafe { (Output::new(out)?, read_key(key_data, key_len)?) };
        out.write(require_non_null(keyed)?.inner.key_snapshot(&key).ok_or(HALFOPEN_NONE)?.into());
        Ok(())
    })
}

/// The aggregate counts of a keyed breaker. This struct grows only when `halfopen_snapshot` does.
#[repr(C)]
pub struct halfopen_keyed_snapshot {
    /// Set this to `sizeof(halfopen_keyed_snapshot)`.
    pub size: u32,
    /// The parent's state. Closed if there is no parent.
    pub parent: halfopen_state,
    /// The number of keys that have a breaker.
    pub keys: u64,
    /// The number of keys that are open, half-open or forced open.
    pub open_keys: u64,
    /// Total keys evicted.
    pub evictions: u64,
    /// Total calls that used the overflow breaker because `max_keys` was reached.
    pub overflow_calls: u64,
    /// The overflow breaker's state and window, with the lifetime totals of all keys.
    pub all: halfopen_snapshot,
}

impl_growable!(halfopen_keyed_snapshot, all.transitions);

/// Reads the aggregate counts, in time proportional to the number of keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_keyed_take_snapshot(
    keyed: Option<&halfopen_keyed>,
    out: *mut halfopen_keyed_snapshot,
) -> halfopen_status {
    catch_panic(|| {
        // SAFETY: the header requires a correct `size`.
        let out = unsafe { Output::new(out) }?;
        let keyed = &require_non_null(keyed)?.inner;
        let snapshot = keyed.snapshot();
        let ho::KeySnapshot { state, retry_after, window, .. } = snapshot.overflow;
        let mut all = halfopen_snapshot::new(state, retry_after, window, snapshot.totals);
        all.size = (out.get_size() - offset_of!(halfopen_keyed_snapshot, all)) as u32;
        out.write(halfopen_keyed_snapshot {
            size: halfopen_keyed_snapshot::SIZE,
            parent: encode_state(keyed.parent().map_or(ho::State::Closed, ho::Breaker::state)),
            keys: snapshot.keys,
            open_keys: snapshot.open_keys,
            evictions: snapshot.evictions,
            overflow_calls: snapshot.overflow_calls,
            all,
        });
        Ok(())
    })
}

/// Lists up to `limit` keys with their snapshots, non-closed keys first. A key of more than 200
/// bytes is truncated, and ends in a hash of the full key. On an error, `*out` is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_keyed_list_keys(
    keyed: Option<&halfopen_keyed>,
    limit: usize,
    out: Option<&mut MaybeUninit<Option<Box<halfopen_list>>>>,
) -> halfopen_status {
    catch_panic(|| {
        let out = require_non_null(out)?.write(None);
        let (names, snapshots) = require_non_null(keyed)?.inner.keys(limit).into_iter().unzip();
        *out = Some(Box::new(halfopen_list { names, snapshots }));
        Ok(())
    })
}

/// `halfopen_breaker_subscribe` for every key, the overflow breaker and the parent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_keyed_subscribe(
    keyed: Option<&halfopen_keyed>,
    subscriber: *const halfopen_subscriber,
    out: Option<&mut MaybeUninit<halfopen_subscription>>,
) -> halfopen_status {
    // SAFETY: the header requires a correct `size` and valid pointers.
    unsafe { add_subscription(keyed, subscriber, out) }
}

/// `halfopen_breaker_unsubscribe` for a keyed breaker.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_keyed_unsubscribe(
    keyed: Option<&halfopen_keyed>,
    subscription: halfopen_subscription,
) -> halfopen_status {
    remove_subscription(keyed, subscription)
}
