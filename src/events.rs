//! Event listeners and their subscriptions. Breakers, keyed breakers and registries all use these.
//!
//! Dispatch runs inside a guarded call, so it is wait-free and does not allocate. Listeners occupy
//! the slots of an append-only list, and a removed listener's slot is reused.

#![allow(unsafe_code, reason = "a slot's state word guards its listener")]

use crate::sync::ListenerAtomic;
use std::cell::UnsafeCell;
use std::fmt;
use std::panic::{AssertUnwindSafe, RefUnwindSafe, UnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::{Arc, OnceLock, Weak};

/// A listener's registration, returned by `on_event`. Dropping it leaves the listener subscribed.
pub struct Subscription(Weak<dyn RemoveListener>);

impl Subscription {
    /// Removes the listener. It may be called from any thread, or from the listener itself.
    ///
    /// No later event reaches the listener. This does not wait for a dispatch that is in progress:
    /// the listener is dropped when the last one returns.
    pub fn unsubscribe(self) {
        if let Some(slot) = self.0.upgrade() {
            slot.remove_listener();
        }
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").finish_non_exhaustive()
    }
}

// No user code runs while a slot is partly updated.
impl UnwindSafe for Subscription {}
impl RefUnwindSafe for Subscription {}

/// A list of listeners of the closure type `L`.
pub(crate) struct Listeners<L: ?Sized>(OnceLock<Box<Node<L>>>);

struct Node<L: ?Sized> {
    slot: Arc<Slot<L>>,
    next: Listeners<L>,
}

impl<L: ?Sized + Send + Sync + 'static> Listeners<L> {
    pub fn subscribe(&self, mut listener: Box<L>) -> Subscription {
        let mut list = self;
        loop {
            let create_node = || Box::new(Node { slot: Slot::new(), next: Self::default() });
            let Node { slot, next } = &**list.0.get_or_init(create_node);
            match slot.try_insert(listener) {
                Ok(()) => return Subscription(Arc::<Slot<L>>::downgrade(slot)),
                Err(rejected) => (listener, list) = (rejected, next),
            }
        }
    }

    /// Calls `invoke` with each listener.
    pub fn dispatch(&self, invoke: impl Fn(&L)) {
        let mut list = self;
        while let Some(node) = list.0.get() {
            node.slot.dispatch(&invoke);
            list = &node.next;
        }
    }
}

impl<L: ?Sized> Default for Listeners<L> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<L: ?Sized> Drop for Listeners<L> {
    // Iterative, because dropping a long list recursively could overflow the stack.
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some(mut node) = next {
            next = node.next.0.take();
        }
    }
}

impl<L: ?Sized> fmt::Debug for Listeners<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listeners").finish_non_exhaustive()
    }
}

// A slot's state is its phase plus the number of threads that are inside `dispatch`. The phases are
// EMPTY -> LOCKED -> ACTIVE -> REMOVED -> LOCKED -> EMPTY.
const EMPTY: u64 = 0;
/// One thread is writing the listener. Entered only when no thread is inside `dispatch`.
const LOCKED: u64 = 1 << 61;
/// A thread that enters `dispatch` in this phase may read the listener until it leaves.
const ACTIVE: u64 = 1 << 62;
/// The last thread to leave `dispatch` drops the listener.
const REMOVED: u64 = 1 << 63;

struct Slot<L: ?Sized> {
    state: ListenerAtomic,
    listener: UnsafeCell<Option<Box<L>>>,
}

// SAFETY: `listener` is written only in the `LOCKED` phase, which excludes readers and writers.
unsafe impl<L: ?Sized + Send + Sync> Sync for Slot<L> {}

impl<L: ?Sized> Slot<L> {
    fn new() -> Arc<Self> {
        Arc::new(Self { state: ListenerAtomic::new(EMPTY), listener: UnsafeCell::new(None) })
    }

    /// Stores `listener`, or returns it if the slot is in use.
    fn try_insert(&self, listener: Box<L>) -> Result<(), Box<L>> {
        if !self.try_lock(EMPTY) {
            return Err(listener);
        }
        // SAFETY: this thread holds the `LOCKED` phase.
        unsafe { *self.listener.get() = Some(listener) };
        self.change_phase(LOCKED, ACTIVE);
        Ok(())
    }

    fn dispatch(&self, invoke: &impl Fn(&L)) {
        if self.state.load(Acquire) & ACTIVE == 0 {
            return;
        }
        if self.state.fetch_add(1, AcqRel) & ACTIVE != 0 {
            // SAFETY: this thread entered in the `ACTIVE` phase, and its count prevents `LOCKED`.
            let listener = unsafe { (*self.listener.get()).as_deref() };
            ignore_panic(|| listener.into_iter().for_each(invoke));
        }
        if self.state.fetch_sub(1, AcqRel) == REMOVED + 1 {
            self.try_drop_listener();
        }
    }

    /// Does nothing if a thread is inside `dispatch`: that thread tries again when it leaves.
    #[cold]
    fn try_drop_listener(&self) {
        if self.try_lock(REMOVED) {
            // SAFETY: this thread holds the `LOCKED` phase.
            let listener = unsafe { (*self.listener.get()).take() };
            self.change_phase(LOCKED, EMPTY);
            ignore_panic(|| drop(listener));
        }
    }

    fn try_lock(&self, phase: u64) -> bool {
        self.state.compare_exchange(phase, LOCKED, AcqRel, Acquire).is_ok()
    }

    /// Adds instead of storing, to preserve the thread count.
    fn change_phase(&self, from: u64, to: u64) {
        self.state.fetch_add(to.wrapping_sub(from), AcqRel);
    }
}

/// Erases a slot's listener type.
trait RemoveListener: Send + Sync {
    /// Must be called at most once for each inserted listener.
    fn remove_listener(&self);
}

impl<L: ?Sized + Send + Sync> RemoveListener for Slot<L> {
    fn remove_listener(&self) {
        self.change_phase(ACTIVE, REMOVED);
        self.try_drop_listener();
    }
}

/// Runs user code whose panic must not affect the caller. The panic hook still reports it.
pub(crate) fn ignore_panic(run: impl FnOnce()) {
    let _ = catch_unwind(AssertUnwindSafe(run));
}
