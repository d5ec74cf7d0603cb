//! Lookup, insertion and reload of keys.

use super::entry::{EntryRef, KeyStorage, OVERFLOW_INDEX, allocate_words};
use super::evictor::Evictor;
use super::hash_table::HashTable;
use super::hashed_key::{HashedKey, is_inline_key};
use crate::breaker::{BreakerStorage, PackedState, migrate_window};
use crate::clock::Clock;
use crate::config::KeySettings;
use crate::keyed::source::KeyListeners;
use crate::sync::{Atomic, Mutex, lock};
use crossbeam_utils::CachePadded;
use std::fmt;
use std::sync::Arc;

/// An entry, and a state in which it belonged to the key that was looked up.
type Found<'a> = (EntryRef<'a>, PackedState);

pub(crate) struct KeyMap {
    pub storage: KeyStorage,
    table: HashTable,
    /// Keys occupy the indexes `1..=key_count`.
    key_count: Atomic,
    /// Locked to insert, evict or reload.
    writer: CachePadded<Mutex<WriterState>>,
    pub eviction_count: CachePadded<Atomic>,
    pub overflow_call_count: CachePadded<Atomic>,
}

struct WriterState {
    max_keys: usize,
    evictor: Evictor,
}

impl WriterState {
    fn new(settings: &KeySettings) -> Self {
        Self { max_keys: settings.max_keys as usize, evictor: Evictor::new(settings.key_idle) }
    }
}

impl KeyMap {
    pub fn new(
        settings: &KeySettings,
        clock: Clock,
        seed: Option<u64>,
        listeners: Arc<KeyListeners>,
    ) -> Self {
        let map = Self {
            storage: KeyStorage::new(settings.per_key.clone(), clock, seed, listeners),
            table: HashTable::default(),
            key_count: Atomic::new(0),
            writer: Mutex::new(WriterState::new(settings)).into(),
            eviction_count: Atomic::new(0).into(),
            overflow_call_count: Atomic::new(0).into(),
        };
        map.storage.create_entry(OVERFLOW_INDEX);
        map
    }

    pub fn count_keys(&self) -> usize {
        self.key_count.load() as usize
    }

    /// Every entry, starting with the overflow breaker's.
    pub fn iter_entries(&self) -> impl Iterator<Item = EntryRef<'_>> {
        (OVERFLOW_INDEX..=self.count_keys()).map(|index| self.storage.get_entry(index))
    }

    /// The breaker for a call: the key's own, inserted if necessary, or else the overflow breaker.
    #[inline(always)]
    pub fn route_call(&self, key: &str) -> Found<'_> {
        // Long keys take the out-of-line path, so that this one is specialized for inline keys.
        let found = if is_inline_key(key) { self.find_hashed(&self.hash_key(key)) } else { None };
        found.unwrap_or_else(|| {
            let (EntryRef { entry, index, .. }, state) = self.route_call_slow(key);
            (EntryRef { storage: &self.storage, entry, index }, state)
        })
    }

    #[inline(never)]
    fn route_call_slow(&self, key: &str) -> Found<'_> {
        let found = self.find_hashed(&self.hash_key(key));
        found.or_else(|| self.get_or_insert_key(key).ok()).unwrap_or_else(|| {
            self.overflow_call_count.fetch_add(1);
            let overflow = self.storage.get_entry(OVERFLOW_INDEX);
            (overflow, overflow.load_state())
        })
    }

    /// Takes no lock, and therefore may miss a key during another key's insertion or eviction.
    #[inline(always)]
    pub fn find_lock_free(&self, key: &str) -> Option<Found<'_>> {
        if is_inline_key(key) {
            return self.find_hashed(&self.hash_key(key));
        }
        let (index, state) = self.find_long_key(key)?;
        Some((self.storage.try_get_entry(index)?, state))
    }

    #[inline(never)]
    fn find_long_key(&self, key: &str) -> Option<(usize, PackedState)> {
        self.find_hashed(&self.hash_key(key)).map(|(entry, state)| (entry.index, state))
    }

    /// The key's entry, if it has one. A miss is confirmed under the lock.
    pub fn find_key(&self, key: &str) -> Option<EntryRef<'_>> {
        let key = self.hash_key(key);
        let find_locked = || {
            let _guard = lock(&self.writer);
            self.find_hashed(&key)
        };
        self.find_hashed(&key).or_else(find_locked).map(|(entry, _)| entry)
    }

    /// The key's entry, inserted if necessary. It cannot be evicted for the next `key_idle`.
    pub fn get_or_insert_key(&self, key: &str) -> Result<Found<'_>, TooManyKeys> {
        let key = self.hash_key(key);
        let mut writer = lock(&self.writer);
        let found = self.find_hashed(&key).or_else(|| self.try_insert_key(&mut writer, &key));
        found.inspect(|(entry, _)| _ = entry.mark_used()).ok_or(TooManyKeys(writer.max_keys))
    }

    /// Applies `settings` to every key. Runs `before_unlock` while insertions are still blocked.
    pub fn apply_settings<R>(
        &self,
        settings: &KeySettings,
        before_unlock: impl FnOnce() -> R,
    ) -> R {
        if settings.per_key.slow_after.is_some() {
            self.storage.clock.calibrate_stopwatch();
        }
        let mut writer = lock(&self.writer);
        *writer = WriterState::new(settings);
        let configuration = &self.storage.configuration;
        configuration.update(|versions| {
            let successor =
                configuration.get().create_successor(settings.per_key.clone(), versions);
            for entry in self.iter_entries() {
                allocate_words(&successor, entry.index);
                migrate_window(&entry, &successor);
            }
            successor
        });
        before_unlock()
    }

    #[inline(always)]
    fn hash_key<'a>(&self, key: &'a str) -> HashedKey<'a> {
        self.storage.hasher.hash_key(key)
    }

    #[inline(always)]
    fn find_hashed(&self, key: &HashedKey<'_>) -> Option<Found<'_>> {
        self.table.find_map(
            key.get_hash(),
            #[inline(always)]
            |index| {
                let entry = self.storage.try_get_entry(index)?;
                // Loaded first, because eviction hides the key before it starts a new generation.
                let state = entry.load_state();
                entry.entry.key.matches(key).then_some((entry, state))
            },
        )
    }

    fn try_insert_key(&self, writer: &mut WriterState, key: &HashedKey<'_>) -> Option<Found<'_>> {
        let key_count = self.count_keys();
        let load_hash = |index| self.storage.get_entry(index).entry.key.load_hash();
        let entry = if key_count < writer.max_keys {
            self.table.reserve_one(key_count, load_hash);
            self.storage.create_entry(key_count + 1)
        } else {
            let entry = writer.evictor.evict_key(&self.storage, key_count)?;
            self.table.remove(entry.index, load_hash);
            self.eviction_count.fetch_add(1);
            entry
        };
        self.storage.hasher.write_key(entry.index, &entry.entry.key, key);
        self.key_count.store(key_count.max(entry.index) as u64);
        self.table.insert(key.get_hash(), entry.index);
        Some((entry, entry.load_state()))
    }
}

/// A key could not be controlled, because it has no breaker and `max_keys` is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooManyKeys(usize);

impl fmt::Display for TooManyKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "key limit reached: max_keys={} and no key is evictable", self.0)
    }
}

impl std::error::Error for TooManyKeys {}
