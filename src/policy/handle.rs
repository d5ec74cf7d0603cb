//! `Policy`: reloading and reading a policy.

use super::inner::PolicyInner;
use super::snapshot::PolicySnapshot;
use crate::assembly::{reload_breaker, resolve_config};
use crate::breaker::Breaker;
use crate::clock::Clock;
use crate::config::{Config, ConfigError, PolicySettings};
use crate::keyed::{KeyListeners, KeyedBreaker};
use std::fmt;
use std::sync::Arc;

/// Guards one dependency with a deadline, load shedding, a bulkhead, a breaker, a timeout and
/// budgeted retries. Clones are handles to the same policy.
///
/// ```
/// use halfopen::{Fallback, Policy};
/// use std::time::Duration;
///
/// let fraud = Policy::builder().timeout(Duration::from_millis(150)).attempts(2).build()?;
/// let score = fraud
///     .request()
///     .idempotent(true)
///     .call(|_attempt| Err::<u32, _>("connection reset"))
///     .fallback(|stopped| (stopped.attempts == 2).then_some(50));
/// assert_eq!(score, Ok(50));
/// # Ok::<(), halfopen::ConfigError>(())
/// ```
#[derive(Clone)]
pub struct Policy {
    pub(super) inner: Arc<PolicyInner>,
}

impl Policy {
    pub(crate) fn from_settings(settings: PolicySettings, clock: Clock, seed: Option<u64>) -> Self {
        Self { inner: PolicyInner::new(settings, clock, seed) }
    }

    /// Validates `config` for use in this process.
    pub(crate) fn resolve_settings(mut config: Config) -> Result<PolicySettings, ConfigError> {
        resolve_config(&mut config)?;
        PolicySettings::new(&config)
    }

    /// Replaces all the settings, as [`Breaker::reload`] does. An error changes nothing.
    ///
    /// A call in progress keeps its timeouts and its number of attempts. A smaller bulkhead revokes
    /// no slot, and admits nothing until it is below the new limit.
    pub fn reload(&self, config: Config) -> Result<(), ConfigError> {
        let finish_reload = self.apply_settings(Self::resolve_settings(config)?);
        finish_reload();
        Ok(())
    }

    /// Returns the final step, which runs listeners and wakers. Call it while holding no lock.
    pub(crate) fn apply_settings(&self, settings: PolicySettings) -> impl FnOnce() + use<> {
        let (inner, mut disabled_parent) = (Arc::clone(&self.inner), None);
        // Inside the update, so that concurrent reloads leave all components on the same version.
        inner.settings.update(|_| {
            reload_breaker(&inner.breaker, settings.breaker.clone());
            disabled_parent =
                inner.keys.get().and_then(|keys| keys.inner.apply_settings(&settings.keys));
            settings
        });
        move || {
            disabled_parent.iter().for_each(Breaker::reset);
            inner.bulkhead.wake_waiters(inner.load_bulkhead_limit());
        }
    }

    /// The breaker of calls without a key, for its state, events and manual control.
    pub fn breaker(&self) -> &Breaker {
        &self.inner.breaker
    }

    /// The breakers of calls that have a [key](crate::Request::key). Forcing the policy's own
    /// [`breaker`](Self::breaker) open or closed overrides all of them.
    #[inline]
    pub fn keys(&self) -> &KeyedBreaker {
        self.inner.get_or_create_keys()
    }

    /// Like `keys`, but does not create them.
    pub(crate) fn get_existing_keys(&self) -> Option<&KeyedBreaker> {
        self.inner.keys.get()
    }

    pub(crate) fn get_key_listeners(&self) -> &KeyListeners {
        &self.inner.key_listeners
    }

    /// Reads the policy's counts, without blocking any call.
    pub fn snapshot(&self) -> PolicySnapshot {
        let PolicyInner { counters, breaker, settings, bulkhead, .. } = &*self.inner;
        counters.take_snapshot(breaker.snapshot(), settings.get().bulkhead, bulkhead.load_counts())
    }
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Policy").field("breaker", self.breaker()).finish_non_exhaustive()
    }
}
