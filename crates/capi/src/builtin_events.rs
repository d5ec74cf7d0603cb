//! Shorthand for subscriptions that last until the handle is freed, using a queue that is built
//! into the handle.

use crate::boundary::{catch_panic, require_non_null};
use crate::breaker::halfopen_breaker;
use crate::event::halfopen_event;
use crate::growable::Output;
use crate::keyed::halfopen_keyed;
use crate::notice::{Notice, halfopen_notice};
use crate::policy::halfopen_policy;
use crate::queue::{halfopen_queue, halfopen_queue_get_pending, halfopen_queue_pop};
use crate::registry::halfopen_registry;
use crate::status::{HALFOPEN_NONE, halfopen_status};
use crate::subscription::{Publisher, Sink};
use std::ffi::c_void;
use std::mem::MaybeUninit;

fn get_builtin_queue(handle: &impl Publisher) -> &halfopen_queue {
    &handle.get_subscriptions().builtin_queue
}

fn subscribe_builtin_queue(handle: Option<&impl Publisher>) -> halfopen_status {
    catch_panic(|| {
        let handle = require_non_null(handle)?;
        handle.get_subscriptions().builtin_queue_subscribed.call_once(|| {
            handle.subscribe(Sink::Queue(get_builtin_queue(handle).create_sender(0)), None);
        });
        Ok(())
    })
}

/// Like `halfopen_callback`, but receives only the event.
pub type halfopen_listener =
    Option<unsafe extern "C" fn(event: *const halfopen_event, context: *mut c_void)>;

/// Calls `listener` on every later transition, until the breaker is freed. `context` is passed to
/// it unchanged, and may be NULL. Use `halfopen_breaker_subscribe` if you need to unsubscribe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_on_event(
    breaker: Option<&halfopen_breaker>,
    listener: halfopen_listener,
    context: *mut c_void,
) -> halfopen_status {
    catch_panic(|| {
        let (breaker, listener) = (require_non_null(breaker)?, require_non_null(listener)?);
        let sink = Sink::from_callback(context, move |notice, context| {
            if let Notice::Event { event, .. } = notice {
                // SAFETY: the caller supplied `listener` and `context` for this use.
                unsafe { listener(&event.into(), context) }
            }
        });
        breaker.subscribe(sink, None);
        Ok(())
    })
}

/// Subscribes the breaker's built-in queue, which `halfopen_next_event` reads. Idempotent.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_queue_events(breaker: Option<&halfopen_breaker>) -> halfopen_status {
    subscribe_builtin_queue(breaker)
}

/// Removes the oldest event from the breaker's built-in queue, or returns `HALFOPEN_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_next_event(
    breaker: Option<&halfopen_breaker>,
    out: *mut halfopen_event,
) -> halfopen_status {
    catch_panic(|| {
        // SAFETY: the header requires a correct `size`.
        let out = unsafe { Output::new(out) }?;
        let (_, notice) = get_builtin_queue(require_non_null(breaker)?).pop()?;
        let Notice::Event { event, .. } = &notice else { return Err(HALFOPEN_NONE) };
        out.write(event.into());
        Ok(())
    })
}

/// Subscribes the keyed breaker's built-in queue, which `halfopen_keyed_next_notice` reads.
/// Idempotent.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_keyed_queue_notices(keyed: Option<&halfopen_keyed>) -> halfopen_status {
    subscribe_builtin_queue(keyed)
}

/// `halfopen_queue_get_pending` for the keyed breaker's built-in queue.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_keyed_notices(keyed: Option<&halfopen_keyed>) -> *const u64 {
    halfopen_queue_get_pending(keyed.map(get_builtin_queue))
}

/// `halfopen_queue_pop` for the keyed breaker's built-in queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_keyed_next_notice(
    keyed: Option<&halfopen_keyed>,
    out: *mut halfopen_notice,
) -> halfopen_status {
    // SAFETY: the header requires a correct `size`.
    unsafe { halfopen_queue_pop(keyed.map(get_builtin_queue), out) }
}

/// Subscribes the registry's built-in queue, which `halfopen_registry_next_notice` reads.
/// Idempotent. The queue is unbounded, so poll it regularly.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_registry_queue_notices(
    registry: Option<&halfopen_registry>,
) -> halfopen_status {
    subscribe_builtin_queue(registry)
}

/// `halfopen_queue_pop` for the registry's built-in queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_registry_next_notice(
    registry: Option<&halfopen_registry>,
    out: *mut halfopen_notice,
) -> halfopen_status {
    // SAFETY: the header requires a correct `size`.
    unsafe { halfopen_queue_pop(registry.map(get_builtin_queue), out) }
}

/// `halfopen_queue_get_pending` for the policy's built-in queue, which `halfopen_call_watch` uses.
/// Any `halfopen_call_` function may push to that queue.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_policy_wakes(policy: Option<&halfopen_policy>) -> *const u64 {
    halfopen_queue_get_pending(policy.map(halfopen_policy::get_wake_queue))
}

/// Removes the oldest token from the policy's built-in queue, or returns `HALFOPEN_NONE`.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_policy_next_wake(
    policy: Option<&halfopen_policy>,
    token: Option<&mut MaybeUninit<u64>>,
) -> halfopen_status {
    catch_panic(|| {
        require_non_null(token)?.write(require_non_null(policy)?.get_wake_queue().pop()?.0);
        Ok(())
    })
}
