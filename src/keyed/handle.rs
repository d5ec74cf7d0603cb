//! `KeyedBreaker`: reloading, subscribing and manual control.

use super::admission::KeyedInner;
use super::map::TooManyKeys;
use super::source::{KeyListeners, Source};
use crate::breaker::{Breaker, Cause, Event, Phase, StateMachine};
use crate::clock::Clock;
use crate::config::{Config, ConfigError, KeySettings};
use crate::events::Subscription;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::time::Duration;

/// A circuit breaker for each tenant, host or route, created on its first call. Clones are handles
/// to the same breakers.
///
/// ```
/// use halfopen::{KeyedBreaker, State};
///
/// let tenants = KeyedBreaker::builder().consecutive_failures(1).build()?;
/// let _ = tenants.call("acme", || "not a number".parse::<u32>());
/// assert_eq!(tenants.state("acme"), Some(State::Open));
/// assert_eq!(tenants.call("globex", || "42".parse::<u32>()), Ok(42));
/// # Ok::<(), halfopen::ConfigError>(())
/// ```
///
/// At `max_keys`, a new key evicts an idle one. If no key is idle, it uses a shared overflow breaker.
#[derive(Clone)]
pub struct KeyedBreaker {
    pub(crate) inner: Arc<KeyedInner>,
}

impl KeyedBreaker {
    pub(crate) fn from_settings(
        settings: &KeySettings,
        clock: Clock,
        seed: Option<u64>,
        listeners: Arc<KeyListeners>,
    ) -> Self {
        Self { inner: Arc::new(KeyedInner::new(settings, clock, seed, listeners)) }
    }

    /// [`Breaker::reload`] for every key. Lowering `max_keys` below the key count evicts no key.
    pub fn reload(&self, config: Config) -> Result<(), ConfigError> {
        if let Some(disabled_parent) = self.inner.apply_settings(&KeySettings::new(&config)?) {
            disabled_parent.reset();
        }
        Ok(())
    }

    /// [`Breaker::on_event`] for every key, the overflow breaker and the parent. A key's `sequence`
    /// increases until it is evicted, but need not start at 1. Eviction produces no event.
    pub fn on_event(
        &self,
        listener: impl Fn(Source<'_>, &Event) + Send + Sync + 'static,
    ) -> Subscription {
        self.inner.map.storage.listeners.subscribe(Box::new(listener))
    }

    /// The parent, if `parent_keys` is set, for reading and manual control. Its calls are one sample
    /// per key per window.
    pub fn parent(&self) -> Option<&Breaker> {
        self.inner.get_enabled_parent()
    }

    /// [`Breaker::trip`] for `key`.
    pub fn trip(&self, key: &str, wait: Duration) -> Result<(), TooManyKeys> {
        let (entry, _) = self.inner.map.get_or_insert_key(key)?;
        StateMachine::new(&entry).trip(wait);
        Ok(())
    }

    /// [`Breaker::force_open`] for `key`, which is not evicted until it is reset.
    pub fn force_open(&self, key: &str) -> Result<(), TooManyKeys> {
        self.force_phase(key, Phase::ForcedOpen)
    }

    /// [`Breaker::force_closed`] for `key`, which then bypasses the parent, and is not evicted until
    /// it is reset.
    pub fn force_closed(&self, key: &str) -> Result<(), TooManyKeys> {
        self.force_phase(key, Phase::ForcedClosed)
    }

    /// [`Breaker::reset`] for `key`, if it has a breaker.
    pub fn reset(&self, key: &str) {
        let map = &self.inner.map;
        // The second lookup protects the entry from eviction.
        if map.find_key(key).is_some()
            && let Ok((entry, _)) = map.get_or_insert_key(key)
        {
            StateMachine::new(&entry).reset(Cause::Reset);
        }
    }

    fn force_phase(&self, key: &str, forced: Phase) -> Result<(), TooManyKeys> {
        let (entry, _) = self.inner.map.get_or_insert_key(key)?;
        StateMachine::new(&entry).force_phase(forced, Cause::Forced);
        Ok(())
    }
}

impl fmt::Debug for KeyedBreaker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key_count = self.inner.map.count_keys();
        f.debug_struct("KeyedBreaker").field("keys", &key_count).finish_non_exhaustive()
    }
}

// No user code runs during a partial update.
impl UnwindSafe for KeyedBreaker {}
impl RefUnwindSafe for KeyedBreaker {}
