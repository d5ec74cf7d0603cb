//! The breaker handle: lifecycle, manual control, snapshots and subscriptions.

use crate::boundary::{
    catch_panic, require_non_null, run_with_error_output, to_nanoseconds, try_run,
};
use crate::clock::halfopen_clock;
use crate::config::halfopen_config;
use crate::growable::Output;
use crate::notice::Notice;
use crate::permit_validator::PermitValidator;
use crate::snapshot::{encode_state, halfopen_snapshot, halfopen_state};
use crate::status::{halfopen_error, halfopen_status};
use crate::subscription::*;
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::Duration;

/// A circuit breaker.
pub struct halfopen_breaker {
    pub(crate) inner: ho::Breaker,
    pub(crate) validator: PermitValidator,
    pub(crate) subscriptions: Subscriptions,
}

impl halfopen_breaker {
    pub(crate) fn new(inner: ho::Breaker) -> Self {
        Self { inner, validator: PermitValidator::new(), subscriptions: Subscriptions::default() }
    }
}

impl Publisher for halfopen_breaker {
    fn get_subscriptions(&self) -> &Subscriptions {
        &self.subscriptions
    }

    fn add_listener(&self, sink: Arc<Sink>) -> ho::Subscription {
        self.inner.on_event(move |event| sink.deliver(Notice::from_event("", None, event)))
    }
}

/// Creates a breaker. If settings conflict, sets `*out` to NULL and names them in `error`.
///
/// `clock` is NULL for the system clock. `error` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_breaker_new(
    config: Option<&halfopen_config>,
    clock: Option<&halfopen_clock>,
    out: Option<&mut MaybeUninit<Option<Box<halfopen_breaker>>>>,
    error: Option<&mut MaybeUninit<halfopen_error>>,
) -> halfopen_status {
    run_with_error_output(error, || {
        let out = require_non_null(out)?.write(None);
        let builder = require_non_null(config)?.create_builder::<ho::Breaker>(clock);
        *out = Some(Box::new(halfopen_breaker::new(builder.build()?)));
        Ok(())
    })
}

/// Replaces all of a breaker's settings, without blocking calls. An error changes nothing.
///
/// The state, the open deadline, the totals, the subscriptions and every permit are preserved. So
/// is the window, unless its kind or size changes. `error` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_breaker_reload(
    breaker: Option<&halfopen_breaker>,
    config: Option<&halfopen_config>,
    error: Option<&mut MaybeUninit<halfopen_error>>,
) -> halfopen_status {
    run_with_error_output(error, || {
        Ok(require_non_null(breaker)?.inner.reload(require_non_null(config)?.0.clone())?)
    })
}

/// Ends the breaker's subscriptions, as `halfopen_breaker_unsubscribe` does, and frees it.
/// Unrecorded permits need no cleanup. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_breaker_free(breaker: Option<Box<halfopen_breaker>>) {
    try_run(|| breaker.map(|breaker| breaker.subscriptions.remove_all()));
}

/// Opens the breaker for `wait_ns`. It never shortens the current wait, and does not change a
/// forced state.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_trip(
    breaker: Option<&halfopen_breaker>,
    wait_ns: u64,
) -> halfopen_status {
    let wait = Duration::from_nanos(wait_ns);
    catch_panic(|| require_non_null(breaker).map(|breaker| breaker.inner.trip(wait)))
}

/// Rejects every call, until `halfopen_reset` or `halfopen_force_closed`.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_force_open(breaker: Option<&halfopen_breaker>) -> halfopen_status {
    catch_panic(|| require_non_null(breaker).map(|breaker| breaker.inner.force_open()))
}

/// Admits every call and disables the trip rules, until `halfopen_reset` or `halfopen_force_open`.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_force_closed(breaker: Option<&halfopen_breaker>) -> halfopen_status {
    catch_panic(|| require_non_null(breaker).map(|breaker| breaker.inner.force_closed()))
}

/// Closes the breaker, and clears its window and its count of failed probe rounds.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_reset(breaker: Option<&halfopen_breaker>) -> halfopen_status {
    catch_panic(|| require_non_null(breaker).map(|breaker| breaker.inner.reset()))
}

/// Reads the state, the window and the lifetime totals. It does not affect the breaker's decisions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_take_snapshot(
    breaker: Option<&halfopen_breaker>,
    out: *mut halfopen_snapshot,
) -> halfopen_status {
    catch_panic(|| {
        // SAFETY: the header requires a correct `size`.
        let out = unsafe { Output::new(out) }?;
        let ho::Snapshot { state, retry_after, window, totals, .. } =
            require_non_null(breaker)?.inner.snapshot();
        out.write(halfopen_snapshot::new(state, retry_after, window, totals));
        Ok(())
    })
}

/// Reads only the state, which is cheaper than a snapshot.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_get_state(
    breaker: Option<&halfopen_breaker>,
    out: Option<&mut MaybeUninit<halfopen_state>>,
) -> halfopen_status {
    catch_panic(|| {
        require_non_null(out)?.write(encode_state(require_non_null(breaker)?.inner.state()));
        Ok(())
    })
}

/// Returns the remaining time until probing. Returns zero unless the breaker is open, and for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_retry_after_ns(breaker: Option<&halfopen_breaker>) -> u64 {
    to_nanoseconds(breaker.and_then(|breaker| ho::ffi::get_retry_after(&breaker.inner)))
}

/// Delivers a `HALFOPEN_NOTICE_EVENT` to `subscriber` on every later transition, until the
/// subscription ends or the breaker is freed. Before the first notice, it writes the subscription
/// to `out`, which may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_breaker_subscribe(
    breaker: Option<&halfopen_breaker>,
    subscriber: *const halfopen_subscriber,
    out: Option<&mut MaybeUninit<halfopen_subscription>>,
) -> halfopen_status {
    // SAFETY: the header requires a correct `size` and valid pointers.
    unsafe { add_subscription(breaker, subscriber, out) }
}

/// Ends a subscription, or returns `HALFOPEN_NONE` if it is not an active subscription of
/// `breaker`.
///
/// For a callback, it waits for the invocations that are running on other threads, and none starts
/// afterwards, so the caller may then free the context. A callback may unsubscribe itself. Two
/// callbacks that unsubscribe each other concurrently deadlock.
///
/// For a queue, it does not wait. Queued notices remain, and a concurrent transition may add one.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_breaker_unsubscribe(
    breaker: Option<&halfopen_breaker>,
    subscription: halfopen_subscription,
) -> halfopen_status {
    remove_subscription(breaker, subscription)
}
