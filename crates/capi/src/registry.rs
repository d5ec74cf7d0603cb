//! The registry handle: named policies from a file or from code.

use crate::boundary::{
    catch_panic, lock_mutex, read_str, require_non_null, run_with_error_output, try_run,
};
use crate::breaker::halfopen_breaker;
use crate::clock::halfopen_clock;
use crate::keyed::halfopen_keyed;
use crate::list::halfopen_list;
use crate::notice::Notice;
use crate::policy::halfopen_policy;
use crate::status::{halfopen_error, halfopen_status};
use crate::subscription::*;
use std::collections::HashMap;
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex};

/// A service's policies by name, with their combined events and metrics.
pub struct halfopen_registry {
    pub(crate) inner: ho::Registry,
    watch: Mutex<Option<ho::Watch>>,
    /// Shared with the watch thread.
    subscriptions: Arc<Subscriptions>,
    /// The borrowed handles that `halfopen_registry_policy` returns. Their addresses are stable.
    policy_handles: Mutex<HashMap<String, Arc<halfopen_policy>>>,
}

impl halfopen_registry {
    fn replace_watch(&self, watch: Option<ho::Watch>) {
        let previous = std::mem::replace(&mut *lock_mutex(&self.watch), watch);
        // Joins the thread, whose callbacks may call the registry, so the lock must be released.
        drop(previous);
    }

    fn shut_down(&self) {
        self.replace_watch(None);
        self.subscriptions.remove_all();
        let policies: Vec<_> = lock_mutex(&self.policy_handles).values().cloned().collect();
        policies.iter().for_each(|policy| policy.end_subscriptions());
    }
}

impl Publisher for halfopen_registry {
    fn get_subscriptions(&self) -> &Subscriptions {
        &self.subscriptions
    }

    fn add_listener(&self, sink: Arc<Sink>) -> ho::Subscription {
        self.inner.on_event(move |name, source, event| {
            sink.deliver(Notice::from_event(name, source, event));
        })
    }
}

/// Creates an empty registry. Policies from its files use `clock`, or the system clock if it is
/// NULL.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_registry_new(clock: Option<&halfopen_clock>) -> Box<halfopen_registry> {
    let inner = clock.map_or_else(ho::Registry::new, |clock| ho::Registry::with_clock(&clock.0));
    let (watch, subscriptions, policy_handles) = Default::default();
    Box::new(halfopen_registry { inner, watch, subscriptions, policy_handles })
}

/// Stops any watch, ends the subscriptions, and frees the registry and the handles that were
/// borrowed from it. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_registry_free(registry: Option<Box<halfopen_registry>>) {
    try_run(|| registry.map(|registry| registry.shut_down()));
}

/// Applies a TOML file, without blocking calls. A file with any error changes nothing, and `error`,
/// which may be NULL, names the file, line and setting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_registry_load(
    registry: Option<&halfopen_registry>,
    path: *const c_char,
    error: Option<&mut MaybeUninit<halfopen_error>>,
) -> halfopen_status {
    run_with_error_output(error, || {
        // SAFETY: the header requires NUL-terminated strings.
        Ok(require_non_null(registry)?.inner.load(unsafe { read_str(path) }?)?)
    })
}

/// Like `halfopen_registry_load`, for the contents of a file. Error messages call it `file_name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_registry_load_text(
    registry: Option<&halfopen_registry>,
    file_name: *const c_char,
    toml: *const c_char,
    error: Option<&mut MaybeUninit<halfopen_error>>,
) -> halfopen_status {
    run_with_error_output(error, || {
        let registry = require_non_null(registry)?;
        // SAFETY: the header requires NUL-terminated strings.
        let (file_name, toml) = unsafe { (read_str(file_name)?, read_str(toml)?) };
        Ok(registry.inner.load_text(file_name, toml)?)
    })
}

/// Loads a file, and starts a thread that reloads it within a second of each change, including
/// through a symlink. Each reload sends subscribers a `HALFOPEN_NOTICE_LOADED`. An invalid file
/// sends a `HALFOPEN_NOTICE_REFUSED`, and the last valid settings remain in effect.
///
/// On success it replaces any previous watch. A NULL `path` only stops the previous watch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_registry_watch(
    registry: Option<&halfopen_registry>,
    path: *const c_char,
    error: Option<&mut MaybeUninit<halfopen_error>>,
) -> halfopen_status {
    run_with_error_output(error, || {
        let registry = require_non_null(registry)?;
        let subscriptions = Arc::clone(&registry.subscriptions);
        // SAFETY: the header requires NUL-terminated strings.
        let path = (!path.is_null()).then(|| unsafe { read_str(path) }).transpose()?;
        let watch = path.map(|path| {
            registry
                .inner
                .watch(path, move |load| subscriptions.broadcast(&Notice::from_load(load)))
        });
        registry.replace_watch(watch.transpose()?);
        Ok(())
    })
}

/// Looks up a policy by name. The handle is borrowed: it is freed with the registry. A reload
/// updates the policy in place.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_registry_policy(
    registry: Option<&halfopen_registry>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<*const halfopen_policy>>,
    error: Option<&mut MaybeUninit<halfopen_error>>,
) -> halfopen_status {
    run_with_error_output(error, || {
        let out = require_non_null(out)?.write(std::ptr::null());
        // SAFETY: the header requires NUL-terminated strings.
        let (registry, name) = (require_non_null(registry)?, unsafe { read_str(name) }?);
        let mut handles = lock_mutex(&registry.policy_handles);
        let policy = registry.inner.policy(name)?;
        let create_handle = || Arc::new(halfopen_policy::new(policy));
        *out = Arc::as_ptr(handles.entry(name.to_owned()).or_insert_with(create_handle));
        Ok(())
    })
}

/// Lists the names of the registry's policies, in sorted order. On an error, `*out` is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_registry_list_policies(
    registry: Option<&halfopen_registry>,
    out: Option<&mut MaybeUninit<Option<Box<halfopen_list>>>>,
) -> halfopen_status {
    catch_panic(|| {
        let out = require_non_null(out)?.write(None);
        let names = require_non_null(registry)?.inner.list_policies();
        *out = Some(Box::new(halfopen_list { names, snapshots: Vec::new() }));
        Ok(())
    })
}

/// Registers a policy that was created in code. The caller still owns `policy`, and may free it at
/// any time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_registry_add_policy(
    registry: Option<&halfopen_registry>,
    name: *const c_char,
    policy: Option<&halfopen_policy>,
    error: Option<&mut MaybeUninit<halfopen_error>>,
) -> halfopen_status {
    run_with_error_output(error, || {
        // SAFETY: the header requires NUL-terminated strings.
        let (registry, name) = (require_non_null(registry)?, unsafe { read_str(name) }?);
        let policy = require_non_null(policy)?;
        let mut handles = lock_mutex(&registry.policy_handles);
        registry.inner.add_policy(name, &policy.inner)?;
        handles.insert(name.to_owned(), Arc::new(policy.create_alias()));
        Ok(())
    })
}

/// Registers a standalone breaker, for its events and metrics. The caller still owns `breaker`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_registry_add_breaker(
    registry: Option<&halfopen_registry>,
    name: *const c_char,
    breaker: Option<&halfopen_breaker>,
    error: Option<&mut MaybeUninit<halfopen_error>>,
) -> halfopen_status {
    run_with_error_output(error, || {
        // SAFETY: the header requires NUL-terminated strings.
        let (registry, name) = (require_non_null(registry)?, unsafe { read_str(name) }?);
        Ok(registry.inner.add_breaker(name, &require_non_null(breaker)?.inner)?)
    })
}

/// `halfopen_registry_add_breaker` for a standalone keyed breaker.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_registry_add_keyed(
    registry: Option<&halfopen_registry>,
    name: *const c_char,
    keyed: Option<&halfopen_keyed>,
    error: Option<&mut MaybeUninit<halfopen_error>>,
) -> halfopen_status {
    run_with_error_output(error, || {
        // SAFETY: the header requires NUL-terminated strings.
        let (registry, name) = (require_non_null(registry)?, unsafe { read_str(name) }?);
        Ok(registry.inner.add_keyed(name, &require_non_null(keyed)?.inner)?)
    })
}

/// `halfopen_breaker_subscribe` for every breaker that is registered now or later. The subscriber
/// also receives the notices of `halfopen_registry_watch`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_registry_subscribe(
    registry: Option<&halfopen_registry>,
    subscriber: *const halfopen_subscriber,
    out: Option<&mut MaybeUninit<halfopen_subscription>>,
) -> halfopen_status {
    // SAFETY: the header requires a correct `size` and valid pointers.
    unsafe { add_subscription(registry, subscriber, out) }
}

/// `halfopen_breaker_unsubscribe` for a registry.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_registry_unsubscribe(
    registry: Option<&halfopen_registry>,
    subscription: halfopen_subscription,
) -> halfopen_status {
    remove_subscription(registry, subscription)
}
