//! `Registry`: adding and finding entries, and forwarding their events.

use super::name::{NameError, validate_name};
use crate::breaker::metrics::TransitionStats;
use crate::breaker::{Breaker, Event};
use crate::clock::{Clock, ManualClock};
use crate::config::find_closest_name;
use crate::events::{Listeners, Subscription};
use crate::keyed::{KeyedBreaker, Source};
use crate::policy::Policy;
use crate::policy::metrics::RetryRatioTracker;
use crate::sync::{Mutex, lock};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// A service's policies, by name. Clones are handles to the same registry.
///
/// Look up a policy once and keep it: a reload updates it in place.
///
/// ```
/// use halfopen::{Policy, Registry};
///
/// let registry = Registry::new();
/// registry.add_policy("fraud", &Policy::default())?;
/// registry.policy("fraud")?.breaker().force_open();
///
/// let page = registry.metrics().to_string();
/// assert!(page.contains(r#"halfopen_breaker_state{name="fraud",state="forced_open"} 1"#));
/// # Ok::<(), halfopen::NameError>(())
/// ```
#[derive(Clone, Default)]
pub struct Registry {
    pub(super) inner: Arc<RegistryInner>,
}

#[derive(Default)]
pub(super) struct RegistryInner {
    pub contents: Mutex<Contents>,
    pub clock: Clock,
    listeners: Arc<RegistryListeners>,
    /// The registry's own listeners on its entries, which may outlive it.
    subscriptions: Mutex<Vec<Subscription>>,
}

impl Drop for RegistryInner {
    fn drop(&mut self) {
        std::mem::take(&mut *lock(&self.subscriptions))
            .into_iter()
            .for_each(Subscription::unsubscribe);
    }
}

type RegistryListeners = Listeners<dyn Fn(&str, Option<Source<'_>>, &Event) + Send + Sync>;

#[derive(Clone, Default)]
pub(super) struct Contents {
    pub entries: BTreeMap<Arc<str>, Entry>,
    pub load_stats: LoadStats,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub component: Component,
    pub transition_stats: Arc<TransitionStats>,
    pub retry_ratio: Arc<RetryRatioTracker>,
    /// The value of `LoadStats::accepted_count` when a file last contained this entry.
    pub last_load: Option<u64>,
}

#[derive(Clone)]
pub(super) enum Component {
    Policy(Policy),
    Breaker(Breaker),
    Keyed(KeyedBreaker),
}

/// The results of loading config files.
#[derive(Clone, Default)]
pub(super) struct LoadStats {
    /// The version of the last accepted file.
    pub version: Option<String>,
    pub accepted_count: u64,
    pub refused_count: u64,
    pub is_last_refused: bool,
}

impl Entry {
    pub fn as_policy(&self) -> Option<&Policy> {
        if let Component::Policy(policy) = &self.component { Some(policy) } else { None }
    }
}

impl Contents {
    fn iter_policy_names(&self) -> impl Iterator<Item = &str> {
        self.entries
            .iter()
            .filter(|(_, entry)| entry.as_policy().is_some())
            .map(|(name, _)| &**name)
    }
}

impl Registry {
    /// Creates an empty registry.
    pub fn new() -> Self {
        Self::default()
    }

    /// Creates an empty registry. The policies of its config files use `clock`.
    pub fn with_clock(clock: &ManualClock) -> Self {
        let mut inner = RegistryInner::default();
        inner.clock = Clock::Manual(clock.clone());
        Self { inner: Arc::new(inner) }
    }

    /// Adds a policy that was created in code. A config file that contains `name` replaces its settings.
    pub fn add_policy(&self, name: &str, policy: &Policy) -> Result<(), NameError> {
        self.insert_entry(&mut lock(&self.inner.contents), name, Component::Policy(policy.clone()))
    }

    /// Adds a standalone breaker, for its events and metrics.
    pub fn add_breaker(&self, name: &str, breaker: &Breaker) -> Result<(), NameError> {
        self.insert_entry(
            &mut lock(&self.inner.contents),
            name,
            Component::Breaker(breaker.clone()),
        )
    }

    /// Adds a keyed breaker, for its events and metrics.
    pub fn add_keyed(&self, name: &str, keyed: &KeyedBreaker) -> Result<(), NameError> {
        self.insert_entry(&mut lock(&self.inner.contents), name, Component::Keyed(keyed.clone()))
    }

    /// Returns the policy called `name`.
    pub fn policy(&self, name: &str) -> Result<Policy, NameError> {
        let contents = lock(&self.inner.contents);
        contents.entries.get(name).and_then(Entry::as_policy).cloned().ok_or_else(|| {
            NameError(match find_closest_name(name, contents.iter_policy_names()) {
                None => format!("no policy is named {name:?}: the registry has none"),
                Some(closest) => format!("no policy is named {name:?}; did you mean {closest:?}?"),
            })
        })
    }

    /// The sorted names that [`policy`](Self::policy) accepts.
    pub fn list_policies(&self) -> Vec<String> {
        lock(&self.inner.contents).iter_policy_names().map(str::to_owned).collect()
    }

    /// [`Breaker::on_event`] for every current and future entry. `listener` also receives the entry's
    /// name, and the source if the event is from a [`KeyedBreaker`].
    pub fn on_event(
        &self,
        listener: impl Fn(&str, Option<Source<'_>>, &Event) + Send + Sync + 'static,
    ) -> Subscription {
        self.inner.listeners.subscribe(Box::new(listener))
    }

    pub(super) fn insert_entry(
        &self,
        contents: &mut Contents,
        name: &str,
        component: Component,
    ) -> Result<(), NameError> {
        validate_name(name)?;
        if contents.entries.contains_key(name) {
            return Err(NameError(format!("the name {name:?} is taken")));
        }
        let entry = Entry {
            component,
            transition_stats: Arc::new(TransitionStats::new()),
            retry_ratio: Arc::new(RetryRatioTracker::new()),
            last_load: None,
        };
        let name = Arc::from(name);
        self.forward_events(&name, &entry);
        contents.entries.insert(name, entry);
        Ok(())
    }

    fn forward_events(&self, name: &Arc<str>, entry: &Entry) {
        let (name, listeners) = (Arc::clone(name), Arc::clone(&self.inner.listeners));
        let dispatch_event = move |source: Option<Source<'_>>, event: &Event| {
            listeners.dispatch(|listener| listener(&name, source, event));
        };
        let (stats, dispatch_key_event) =
            (Arc::clone(&entry.transition_stats), dispatch_event.clone());
        let key_listener =
            move |source: Source<'_>, event: &Event| dispatch_key_event(Some(source), event);
        let breaker_listener = move |event: &Event| {
            stats.handle_event(event);
            dispatch_event(None, event);
        };
        let mut subscriptions = lock(&self.inner.subscriptions);
        match &entry.component {
            Component::Breaker(breaker) => subscriptions.push(breaker.on_event(breaker_listener)),
            Component::Keyed(keyed) => subscriptions.push(keyed.on_event(key_listener)),
            Component::Policy(policy) => subscriptions.extend([
                policy.breaker().on_event(breaker_listener),
                policy.get_key_listeners().subscribe(Box::new(key_listener)),
            ]),
        }
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(lock(&self.inner.contents).entries.keys()).finish()
    }
}
