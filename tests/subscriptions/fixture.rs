//! A common interface to the types that emit events, and a listener that counts them.

use halfopen::{Breaker, KeyedBreaker, Outcome, Policy, Registry, Subscription};
use halfopen_test_support::record_keyed_call;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub trait EventSource: Send + Sync + 'static {
    fn create() -> Self;
    fn subscribe(&self, listener: impl Fn() + Send + Sync + 'static) -> Subscription;
    /// Causes exactly one event, and dispatches it on this thread.
    fn emit_event(&self);
}

impl EventSource for Breaker {
    fn create() -> Self {
        Self::default()
    }

    fn subscribe(&self, listener: impl Fn() + Send + Sync + 'static) -> Subscription {
        self.on_event(move |_| listener())
    }

    fn emit_event(&self) {
        self.reset();
    }
}

impl EventSource for KeyedBreaker {
    fn create() -> Self {
        Self::default()
    }

    fn subscribe(&self, listener: impl Fn() + Send + Sync + 'static) -> Subscription {
        self.on_event(move |_, _| listener())
    }

    fn emit_event(&self) {
        // `reset` does nothing for a key that does not exist.
        record_keyed_call(self, "key", Outcome::Success);
        self.reset("key");
    }
}

impl EventSource for Registry {
    fn create() -> Self {
        let registry = Self::new();
        registry.add_policy("a", &Policy::default()).unwrap();
        registry
    }

    fn subscribe(&self, listener: impl Fn() + Send + Sync + 'static) -> Subscription {
        self.on_event(move |_, _, _| listener())
    }

    fn emit_event(&self) {
        self.policy("a").unwrap().breaker().reset();
    }
}

/// Observes the invocations and the lifetime of a listener.
#[derive(Default)]
pub struct ListenerSpy(Arc<AtomicU64>);

impl ListenerSpy {
    pub fn create_listener(&self) -> impl Fn() + Send + Sync + 'static + use<> {
        let event_count = Arc::clone(&self.0);
        move || _ = event_count.fetch_add(1, Relaxed)
    }

    pub fn get_event_count(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub fn is_listener_dropped(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}
