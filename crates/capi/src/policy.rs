//! The policy handle: lifecycle, components and counters.

use crate::boundary::{catch_panic, require_non_null, run_with_error_output, try_run};
use crate::breaker::halfopen_breaker;
use crate::clock::halfopen_clock;
use crate::config::halfopen_config;
use crate::growable::{Growable, Output, impl_growable};
use crate::keyed::halfopen_keyed;
use crate::queue::halfopen_queue;
use crate::status::{HALFOPEN_NONE, halfopen_error, halfopen_status};
use crate::stopped::halfopen_guard;
use ho::Guard;
use std::mem::MaybeUninit;
use std::sync::{Arc, LazyLock, OnceLock};

/// The resilience layers for one dependency: a deadline, load shedding, a bulkhead, a breaker, a
/// timeout, and retries under a budget.
pub struct halfopen_policy {
    pub(crate) inner: ho::Policy,
    breaker: halfopen_breaker,
    keys: OnceLock<Box<halfopen_keyed>>,
    wake_queue: Arc<LazyLock<halfopen_queue>>,
}

impl halfopen_policy {
    pub(crate) fn new(inner: ho::Policy) -> Self {
        let breaker = halfopen_breaker::new(inner.breaker().clone());
        Self { inner, breaker, keys: OnceLock::new(), wake_queue: Arc::default() }
    }

    /// Creates a second handle to the same policy. They share the wake queue, because a call
    /// through either can grant a slot to a waiter of the other.
    pub(crate) fn create_alias(&self) -> Self {
        Self { wake_queue: Arc::clone(&self.wake_queue), ..Self::new(self.inner.clone()) }
    }

    pub(crate) fn get_wake_queue(&self) -> &halfopen_queue {
        &self.wake_queue
    }

    pub(crate) fn end_subscriptions(&self) {
        self.breaker.subscriptions.remove_all();
        if let Some(keys) = self.keys.get() {
            keys.end_subscriptions();
        }
    }
}

/// `halfopen_breaker_new` for a policy.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_policy_new(
    config: Option<&halfopen_config>,
    clock: Option<&halfopen_clock>,
    out: Option<&mut MaybeUninit<Option<Box<halfopen_policy>>>>,
    error: Option<&mut MaybeUninit<halfopen_error>>,
) -> halfopen_status {
    run_with_error_output(error, || {
        let out = require_non_null(out)?.write(None);
        let builder = require_non_null(config)?.create_builder::<ho::Policy>(clock);
        *out = Some(Box::new(halfopen_policy::new(builder.build()?)));
        Ok(())
    })
}

/// `halfopen_breaker_reload` for a policy.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_policy_reload(
    policy: Option<&halfopen_policy>,
    config: Option<&halfopen_config>,
    error: Option<&mut MaybeUninit<halfopen_error>>,
) -> halfopen_status {
    run_with_error_output(error, || {
        Ok(require_non_null(policy)?.inner.reload(require_non_null(config)?.0.clone())?)
    })
}

/// Ends the subscriptions of the policy's breaker and keys, and frees the policy. End its calls
/// first. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_policy_free(policy: Option<Box<halfopen_policy>>) {
    try_run(|| policy.map(|policy| policy.end_subscriptions()));
}

/// Returns the policy's breaker, for snapshots, manual control and subscriptions. The handle is
/// borrowed: it is freed with the policy. Returns NULL for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_policy_breaker(
    policy: Option<&halfopen_policy>,
) -> Option<&halfopen_breaker> {
    policy.map(|policy| &policy.breaker)
}

/// Like `halfopen_policy_breaker`, for the keyed breaker that calls with a key use.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_policy_keys(
    policy: Option<&halfopen_policy>,
) -> Option<&halfopen_keyed> {
    let policy = policy?;
    let create_handle = || Box::new(halfopen_keyed::new(policy.inner.keys().clone()));
    try_run(|| &**policy.keys.get_or_init(create_handle))
}

/// A policy's gauges and lifetime totals.
#[repr(C)]
pub struct halfopen_policy_snapshot {
    /// Set this to `sizeof(halfopen_policy_snapshot)`.
    pub size: u32,
    /// The number of bulkhead slots, or 0 if the bulkhead is off.
    pub bulkhead_limit: u32,
    /// The number of slots in use.
    pub bulkhead_active: u64,
    /// The number of calls that are waiting for a slot.
    pub bulkhead_queued: u64,
    /// The number of running attempts.
    pub in_flight: u64,
    /// Total first attempts.
    pub first_attempts: u64,
    /// Total retry attempts.
    pub retries: u64,
    /// Total attempts that timed out.
    pub timeouts: u64,
    /// Total calls that ended with `HALFOPEN_STEP_DONE`.
    pub answered: u64,
    /// Total calls that ended with `HALFOPEN_STEP_STOPPED`, indexed by `halfopen_guard`. The array
    /// never grows: `halfopen_policy_get_stopped_count` also reads guards that are added later.
    pub stopped: [u64; 8],
}

impl_growable!(halfopen_policy_snapshot, stopped);

/// Reads a policy's counters, without blocking calls.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_policy_take_snapshot(
    policy: Option<&halfopen_policy>,
    out: *mut halfopen_policy_snapshot,
) -> halfopen_status {
    catch_panic(|| {
        // SAFETY: the header requires a correct `size`.
        let out = unsafe { Output::new(out) }?;
        let snapshot = require_non_null(policy)?.inner.snapshot();
        out.write(halfopen_policy_snapshot {
            size: halfopen_policy_snapshot::SIZE,
            bulkhead_limit: snapshot.bulkhead_limit.unwrap_or(0) as u32,
            bulkhead_active: snapshot.bulkhead_active,
            bulkhead_queued: snapshot.bulkhead_queued,
            in_flight: snapshot.in_flight,
            first_attempts: snapshot.first_attempts,
            retries: snapshot.retries,
            timeouts: snapshot.timeouts,
            answered: snapshot.answered,
            stopped: std::array::from_fn(|index| snapshot.stopped(Guard::ALL[index])),
        });
        Ok(())
    })
}

/// Reads the total calls that `guard` stopped, or returns `HALFOPEN_NONE` for an unknown `guard`.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_policy_get_stopped_count(
    policy: Option<&halfopen_policy>,
    guard: halfopen_guard,
    out: Option<&mut MaybeUninit<u64>>,
) -> halfopen_status {
    catch_panic(|| {
        let (policy, out) = (require_non_null(policy)?, require_non_null(out)?);
        let guard = *Guard::ALL.get(guard as usize).ok_or(HALFOPEN_NONE)?;
        out.write(policy.inner.snapshot().stopped(guard));
        Ok(())
    })
}
