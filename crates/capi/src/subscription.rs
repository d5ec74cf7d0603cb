//! Subscriptions: the one mechanism through which breakers, keyed breakers and registries deliver
//! notices. Each subscription is a listener of its own in the core, so a transition takes no lock.

use crate::boundary::{AbiResult, OutParameter, catch_panic, lock_mutex, require_non_null};
use crate::callback_guard::CallbackGuard;
use crate::growable::{impl_growable, read_input};
use crate::notice::{Notice, halfopen_notice};
use crate::queue::{Sender, halfopen_queue};
use crate::status::{HALFOPEN_ERROR_ARGUMENT, HALFOPEN_NONE, halfopen_status};
use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::sync::{Arc, LazyLock, Mutex, Once};

/// Identifies a subscription. It is never zero, is never reused, and owns no memory.
pub type halfopen_subscription = u64;

/// Receives a notice, which is valid until the callback returns.
///
/// It runs inside the library call that caused the notice, or on the library's cluster or watch
/// thread, and so may run on several threads at once. It may call the library, but must not free
/// the object that it is subscribed to, throw or `longjmp`.
pub type halfopen_callback =
    Option<unsafe extern "C" fn(notice: *const halfopen_notice, context: *mut c_void)>;

/// The destination of a subscription's notices. Set exactly one of `callback` and `queue`.
#[repr(C)]
pub struct halfopen_subscriber {
    /// Set this to `sizeof(halfopen_subscriber)`.
    pub size: u32,
    /// The function to call with each notice, or NULL.
    pub callback: halfopen_callback,
    /// Passed to `callback` unchanged. It may be NULL.
    pub context: *mut c_void,
    /// The queue to push each notice to, or NULL.
    pub queue: *const halfopen_queue,
    /// Any value. It is copied to each notice, to identify the subscription in a shared queue.
    pub token: u64,
}

impl_growable!(halfopen_subscriber, token);

/// The destination of one subscription's notices.
pub(crate) enum Sink {
    Callback(CallbackGuard, Box<dyn Fn(&Notice) + Send + Sync>),
    Queue(Sender),
}

impl Sink {
    /// `callback` receives `context` on any thread: the header makes C responsible for that.
    pub fn from_callback(
        context: *mut c_void,
        callback: impl Fn(&Notice, *mut c_void) + Send + Sync + 'static,
    ) -> Self {
        // `AtomicPtr` only makes the pointer `Send` and `Sync`.
        let context = AtomicPtr::new(context);
        let callback = move |notice: &Notice| callback(notice, context.load(Relaxed));
        Self::Callback(CallbackGuard::default(), Box::new(callback))
    }

    /// `subscriber` must be NULL or have a correct `size` and valid members.
    unsafe fn from_subscriber(subscriber: *const halfopen_subscriber) -> AbiResult<Self> {
        // SAFETY: the caller's guarantee is the same.
        let halfopen_subscriber { callback, context, queue, token, .. } =
            require_non_null(unsafe { read_input(subscriber) }?)?;
        // SAFETY: the caller guarantees that `queue` is NULL or valid.
        match (callback, unsafe { queue.as_ref() }) {
            (Some(callback), None) => Ok(Self::from_callback(context, move |notice, context| {
                // SAFETY: the caller supplied `callback` and `context` for this use.
                unsafe { callback(&notice.encode(token), context) }
            })),
            (None, Some(queue)) => Ok(Self::Queue(queue.create_sender(token))),
            _ => Err(HALFOPEN_ERROR_ARGUMENT),
        }
    }

    pub fn deliver(&self, notice: Notice) {
        match self {
            Self::Callback(guard, callback) => guard.invoke(|| callback(&notice)),
            Self::Queue(sender) => sender.push(notice),
        }
    }

    fn is_running(&self) -> bool {
        matches!(self, Self::Callback(guard, _) if guard.count_invocations() > 0)
    }
}

struct Entry {
    id: halfopen_subscription,
    sink: Arc<Sink>,
    /// `None` once unsubscribed. The entry remains while its callback is running, so that freeing
    /// the handle still waits for a callback that unsubscribed itself.
    listener: Option<ho::Subscription>,
}

impl Entry {
    /// May wait for a callback that calls the library, so no lock may be held.
    fn end(self) {
        if let Some(listener) = self.listener {
            listener.unsubscribe();
        }
        if let Sink::Callback(guard, _) = &*self.sink {
            guard.disable_and_wait();
        }
    }
}

/// The subscriptions of one handle.
#[derive(Default)]
pub(crate) struct Subscriptions {
    entries: Mutex<Vec<Entry>>,
    /// The queue of the functions in `builtin_events`. Most handles never allocate it.
    pub builtin_queue: LazyLock<halfopen_queue>,
    pub builtin_queue_subscribed: Once,
}

impl Subscriptions {
    /// Ends one subscription, or returns `HALFOPEN_NONE` if it is not active.
    pub fn remove(&self, id: halfopen_subscription) -> AbiResult {
        let removed = {
            let mut entries = lock_mutex(&self.entries);
            let entry = entries.iter_mut().find(|entry| entry.id == id).ok_or(HALFOPEN_NONE)?;
            Entry { id, sink: Arc::clone(&entry.sink), listener: entry.listener.take() }
        };
        let was_active = removed.listener.is_some();
        removed.end();
        lock_mutex(&self.entries)
            .retain(|entry| entry.listener.is_some() || entry.sink.is_running());
        was_active.ok_or(HALFOPEN_NONE)
    }

    /// Ends every subscription, including any that a running callback adds meanwhile.
    pub fn remove_all(&self) {
        std::iter::from_fn(|| lock_mutex(&self.entries).pop()).for_each(Entry::end);
    }

    /// Delivers a notice that does not come from a listener in the core. Takes a lock.
    pub fn broadcast(&self, notice: &Notice) {
        let get_active_sink = |entry: &Entry| entry.listener.is_some().then(|| entry.sink.clone());
        let sinks: Vec<_> = lock_mutex(&self.entries).iter().filter_map(get_active_sink).collect();
        sinks.iter().for_each(|sink| sink.deliver(notice.clone()));
    }
}

/// A handle that has subscriptions.
pub(crate) trait Publisher {
    fn get_subscriptions(&self) -> &Subscriptions;

    /// Adds a listener to the core object that forwards its events to `sink`.
    fn add_listener(&self, sink: Arc<Sink>) -> ho::Subscription;

    fn subscribe(&self, sink: Sink, out: OutParameter<'_, halfopen_subscription>) {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let (id, sink) = (NEXT_ID.fetch_add(1, Relaxed), Arc::new(sink));
        // The callback may unsubscribe itself on another thread as soon as the listener is added,
        // so `out` is written first, and the lock is held until the entry exists.
        if let Some(out) = out {
            out.write(id);
        }
        let mut entries = lock_mutex(&self.get_subscriptions().entries);
        entries.push(Entry { id, listener: Some(self.add_listener(Arc::clone(&sink))), sink });
    }
}

/// The body of each exported `_subscribe` function.
///
/// `subscriber` must be NULL or have a correct `size` and valid members.
pub(crate) unsafe fn add_subscription(
    handle: Option<&impl Publisher>,
    subscriber: *const halfopen_subscriber,
    out: OutParameter<'_, halfopen_subscription>,
) -> halfopen_status {
    catch_panic(|| {
        // SAFETY: the caller's guarantee is the same.
        require_non_null(handle)?.subscribe(unsafe { Sink::from_subscriber(subscriber) }?, out);
        Ok(())
    })
}

/// The body of each exported `_unsubscribe` function.
pub(crate) fn remove_subscription(
    handle: Option<&impl Publisher>,
    id: halfopen_subscription,
) -> halfopen_status {
    catch_panic(|| require_non_null(handle)?.get_subscriptions().remove(id))
}
