//! The state that a policy's handles and calls share.

use super::admission::Bulkhead;
use super::counters::PolicyCounters;
use super::retry::RetryBudget;
use crate::assembly::create_breaker;
use crate::breaker::Breaker;
use crate::clock::Clock;
use crate::config::PolicySettings;
use crate::keyed::{KeyListeners, KeyedBreaker};
use crate::sync::{AtomicRng, VersionedCell};
use crossbeam_utils::CachePadded;
use std::sync::{Arc, OnceLock};

#[derive(Debug)]
pub(super) struct PolicyInner {
    pub settings: VersionedCell<PolicySettings>,
    pub breaker: Breaker,
    /// Created on first use.
    pub keys: OnceLock<KeyedBreaker>,
    /// The listeners of `keys`, which can be subscribed before it is created.
    pub key_listeners: Arc<KeyListeners>,
    seed: Option<u64>,
    pub clock: Clock,
    pub counters: PolicyCounters,
    pub bulkhead: CachePadded<Bulkhead>,
    pub budget: RetryBudget,
    pub rng: CachePadded<AtomicRng>,
}

impl PolicyInner {
    pub fn new(settings: PolicySettings, clock: Clock, seed: Option<u64>) -> Arc<Self> {
        clock.calibrate_stopwatch();
        Arc::new(Self {
            breaker: create_breaker(settings.breaker.clone(), clock.clone(), seed),
            settings: VersionedCell::new(settings),
            keys: OnceLock::new(),
            key_listeners: Arc::default(),
            seed,
            clock,
            counters: PolicyCounters::new(),
            bulkhead: CachePadded::new(Bulkhead::new()),
            budget: RetryBudget::new(),
            rng: CachePadded::new(AtomicRng::new(seed.map(|seed| !seed))),
        })
    }

    /// The current limit, which applies to waiters regardless of the settings they began with.
    #[inline]
    pub fn load_bulkhead_limit(&self) -> u64 {
        self.settings.get().bulkhead.unwrap_or(u64::MAX)
    }

    #[inline]
    pub fn get_or_create_keys(&self) -> &KeyedBreaker {
        self.keys.get().unwrap_or_else(|| self.create_keys())
    }

    #[cold]
    fn create_keys(&self) -> &KeyedBreaker {
        // Without the lock, a concurrent reload could miss the keys and leave them on old settings.
        self.settings.read_locked(|settings| {
            self.keys.get_or_init(|| {
                let (clock, listeners) = (self.clock.clone(), self.key_listeners.clone());
                KeyedBreaker::from_settings(&settings.keys, clock, self.seed, listeners)
            })
        })
    }
}
