//! The storage of one key's breaker: its own entry, and the parts that all keys share.
//!
//! Entries are never freed. An evicted key's entry is reused in a new generation, so a permit needs
//! no reference count: one that outlives its key is recorded as a late result.

use super::hashed_key::{KeyHasher, StoredKey};
use crate::breaker::{
    AdmissionState, BreakerStorage, Configuration, Counter, CounterStore, Counters, Event, Outcome,
    PackedState, RawPermit, Rejected, StateMachine, StripedCallCounters, WordArray, fast_path,
};
use crate::clock::{Clock, Precision, Time};
use crate::config::BreakerSettings;
use crate::keyed::raw_permit::{RawKeyedPermit, RawParentPermit};
use crate::keyed::source::{KeyListeners, Source};
use crate::sync::{Atomic, AtomicRng, SegmentedArray, VersionedCell};
use crossbeam_utils::CachePadded;
use std::sync::Arc;

/// The index of the breaker that keys beyond `max_keys` share.
pub(crate) const OVERFLOW_INDEX: usize = 0;

pub(super) type KeyArray = Arc<SegmentedArray<Atomic>>;

impl WordArray for KeyArray {
    const IS_COMPACT: bool = true;

    fn new(words_per_breaker: usize) -> Self {
        Arc::new(SegmentedArray::new(words_per_breaker))
    }

    #[inline]
    fn get_words(&self, breaker_index: usize) -> &[Atomic] {
        self.get(breaker_index).expect("a configuration's arrays grow before the entries do")
    }
}

/// One key's own words. The counters survive eviction, so their sums are the totals of all keys.
#[derive(Debug)]
#[repr(C, align(128))]
pub(crate) struct Entry {
    admission: AdmissionState,
    last_used_ns: Atomic,
    pub(super) key: StoredKey,
    // These are in the second cache line, so that counting does not slow other threads' lookups.
    pub successes: Atomic,
    pub traffic: Atomic,
    pub failures: Atomic,
    slow: Atomic,
    /// When the parent may next sample this key, tagged with the parent's state.
    pub next_sample: Atomic,
}

impl Entry {
    fn new() -> Self {
        let [last_used_ns, successes, traffic, failures, slow, next_sample] =
            [0; 6].map(Atomic::new);
        let (admission, key) = (AdmissionState::new(), StoredKey::new());
        Self { admission, last_used_ns, key, successes, traffic, failures, slow, next_sample }
    }

    #[inline(always)]
    pub(super) fn load_last_used(&self) -> Time {
        Time::from_nanos(self.last_used_ns.load())
    }
}

/// The entries, and everything that their breakers share.
pub(crate) struct KeyStorage {
    entries: SegmentedArray<Entry>,
    pub(super) hasher: KeyHasher,
    pub configuration: VersionedCell<Configuration<KeyArray>>,
    pub clock: Clock,
    pub listeners: Arc<KeyListeners>,
    /// The counters that no trip rule reads.
    pub striped_counters: StripedCallCounters,
    pub transition_count: CachePadded<Atomic>,
    rng: CachePadded<AtomicRng>,
}

impl KeyStorage {
    pub(super) fn new(
        settings: BreakerSettings,
        clock: Clock,
        seed: Option<u64>,
        listeners: Arc<KeyListeners>,
    ) -> Self {
        Self {
            entries: SegmentedArray::new(1),
            // Hashes are predictable only in tests, which use a manual clock.
            hasher: KeyHasher::new(seed.filter(|_| matches!(clock, Clock::Manual(_)))),
            configuration: VersionedCell::new(Configuration::new(settings)),
            clock,
            listeners,
            striped_counters: StripedCallCounters::new(),
            transition_count: Atomic::new(0).into(),
            rng: AtomicRng::new(seed).into(),
        }
    }

    /// `index` may be any number.
    #[inline(always)]
    pub fn try_get_entry(&self, index: usize) -> Option<EntryRef<'_>> {
        Some(EntryRef { storage: self, entry: self.entries.get(index)?.first()?, index })
    }

    /// `index` must have been passed to `create_entry`.
    pub fn get_entry(&self, index: usize) -> EntryRef<'_> {
        self.try_get_entry(index).expect("every index up to the key count has an entry")
    }

    pub(super) fn create_entry(&self, index: usize) -> EntryRef<'_> {
        let configuration = self.configuration.get();
        allocate_words(configuration, index);
        self.entries.ensure_page(index, Entry::new);
        let entry = self.get_entry(index);
        entry.get_window(configuration).initialize();
        entry
    }
}

/// Allocates the words that the entry at `index` needs in `configuration`.
pub(super) fn allocate_words(configuration: &Configuration<KeyArray>, index: usize) {
    configuration.iter_arrays().for_each(|array| array.ensure_page(index, || Atomic::new(0)));
}

/// One key's breaker.
#[derive(Clone, Copy)]
pub(crate) struct EntryRef<'a> {
    pub(super) storage: &'a KeyStorage,
    pub entry: &'a Entry,
    pub index: usize,
}

impl EntryRef<'_> {
    /// Postpones eviction, and returns the coarse time.
    #[inline(always)]
    pub fn mark_used(&self) -> Time {
        let now = self.storage.clock.read_time(Precision::Coarse);
        // Skipping an equal value keeps the first cache line shared between threads.
        if self.entry.load_last_used() != now {
            self.entry.last_used_ns.store(now.as_nanos());
        }
        now
    }

    /// Asks the key's own breaker, which the caller found in `state`.
    #[inline(always)]
    pub fn try_acquire(&self, state: PackedState, now: Time) -> Result<RawKeyedPermit, Rejected> {
        fast_path::try_acquire(self, state, Some(now)).map(|permit| self.wrap_permit(permit))
    }

    /// Counts the parent's rejection, regardless of the key's own state.
    pub fn reject_call(&self, rejected: Rejected) -> Result<RawKeyedPermit, Rejected> {
        StateMachine::new(self).reject_call(rejected).map(|permit| self.wrap_permit(permit))
    }

    #[inline(always)]
    pub fn wrap_permit(&self, key_permit: RawPermit) -> RawKeyedPermit {
        let parent_permit = RawParentPermit::default();
        RawKeyedPermit { key_index: self.index as u64, key_permit, parent_permit }
    }

    /// The key's text, or `None` if the entry was reused during the read.
    pub fn try_read_key(&self) -> Option<String> {
        self.storage.hasher.try_read_key(self.index, &self.entry.key)
    }

    /// Only the counters that trip rules read are stored per key.
    #[inline(always)]
    fn get_own_counter(&self, counter: Counter) -> Option<&Atomic> {
        match counter {
            Counter::Successes => Some(&self.entry.successes),
            Counter::Traffic => Some(&self.entry.traffic),
            _ => None,
        }
    }
}

impl CounterStore for EntryRef<'_> {
    #[inline(always)]
    fn add(&self, counter: Counter, amount: u64) {
        match self.get_own_counter(counter) {
            Some(own) => _ = own.fetch_add(amount),
            None => self.storage.striped_counters.add(counter, amount),
        }
    }

    #[inline(always)]
    fn sum(&self, counter: Counter) -> u64 {
        match self.get_own_counter(counter) {
            Some(own) => own.load(),
            None => self.storage.striped_counters.sum(counter),
        }
    }
}

impl BreakerStorage for EntryRef<'_> {
    type Array = KeyArray;

    #[inline(always)]
    fn get_admission_state(&self) -> &AdmissionState {
        &self.entry.admission
    }

    #[inline(always)]
    fn get_counters(&self) -> Counters<'_, Self> {
        Counters { store: self, failures: &self.entry.failures, slow: &self.entry.slow }
    }

    #[inline(always)]
    fn get_clock(&self) -> &Clock {
        &self.storage.clock
    }

    #[inline(always)]
    fn get_rng(&self) -> &AtomicRng {
        &self.storage.rng
    }

    #[inline(always)]
    fn load_configuration(&self) -> &Configuration<KeyArray> {
        self.storage.configuration.get()
    }

    #[inline(always)]
    fn get_index(&self) -> usize {
        self.index
    }

    fn dispatch_event(&self, event: &Event) {
        self.storage.transition_count.fetch_add(1);
        self.storage.listeners.dispatch(|listener| match self.index {
            OVERFLOW_INDEX => listener(Source::Overflow, event),
            index => {
                listener(Source::Key(&self.storage.hasher.read_key(index, &self.entry.key)), event)
            }
        });
    }

    #[inline(never)]
    fn acquire_slow(&self, state: PackedState) -> Result<RawPermit, Rejected> {
        StateMachine::new(self).try_acquire(state)
    }

    #[inline(never)]
    fn record_slow(&self, state: u64, started: u64, lease: u64, outcome: Outcome) {
        // A long call may cause a transition, whose event needs the key not to be evicted.
        self.mark_used();
        StateMachine::new(self).record_outcome(RawPermit { state, started, lease }, outcome);
    }
}
