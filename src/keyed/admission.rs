//! Admits and records a call through its key's breaker and the parent.

use super::map::{EntryRef, KeyMap};
use super::parent::Parent;
use super::raw_permit::{RawKeyedPermit, RawParentPermit};
use super::source::KeyListeners;
use crate::breaker::{
    Breaker, BreakerStorage, Outcome, PackedState, RawPermit, Rejected, fast_path,
};
use crate::clock::Clock;
use crate::config::KeySettings;
use std::sync::{Arc, OnceLock};

/// The shared state of a keyed breaker.
pub(crate) struct KeyedInner {
    pub map: KeyMap,
    /// Created by the first settings that have `parent_keys`.
    parent: OnceLock<Parent>,
    seed: Option<u64>,
}

impl KeyedInner {
    pub(super) fn new(
        settings: &KeySettings,
        clock: Clock,
        seed: Option<u64>,
        listeners: Arc<KeyListeners>,
    ) -> Self {
        let map = KeyMap::new(settings, clock, seed, listeners);
        let inner = Self { map, parent: OnceLock::new(), seed };
        inner.apply_settings(settings);
        inner
    }

    /// Returns the parent's breaker if this disabled it. The caller resets it once it holds no lock.
    pub fn apply_settings(&self, settings: &KeySettings) -> Option<Breaker> {
        let storage = &self.map.storage;
        self.map.apply_settings(settings, || {
            if let Some(settings) = &settings.parent {
                let (clock, listeners) = (storage.clock.clone(), storage.listeners.clone());
                self.parent
                    .get_or_init(|| Parent::new(settings.clone(), clock, self.seed, listeners));
            }
            // Done after the parent exists, or a binding could cache a fast path that bypasses it.
            self.map.iter_entries().for_each(|key| key.get_admission_state().fast_path.disable());
            let parent = self.parent.get()?;
            let was_enabled = parent.is_enabled();
            parent.apply_settings(settings.parent.as_ref());
            (was_enabled && !parent.is_enabled()).then(|| parent.breaker.clone())
        })
    }

    pub(super) fn get_enabled_parent(&self) -> Option<&Breaker> {
        self.parent.get().filter(|parent| parent.is_enabled()).map(|parent| &parent.breaker)
    }

    /// Whether there is a parent, even a disabled one.
    pub fn has_parent(&self) -> bool {
        self.parent.get().is_some()
    }

    /// Routes a call to its key's breaker, and admits or rejects it.
    #[inline(always)]
    pub fn try_acquire(&self, key: &str) -> Result<(EntryRef<'_>, RawKeyedPermit), Rejected> {
        let (entry, state) = self.map.route_call(key);
        self.admit_call(
            entry,
            state,
            #[inline(always)]
            |result| Ok((entry, result?)),
        )
    }

    /// Admits or rejects a call that found its `entry` in `state`.
    ///
    /// Each branch passes its result to `complete`, because a merged result would go through memory.
    #[inline(always)]
    pub fn admit_call<T>(
        &self,
        entry: EntryRef<'_>,
        state: PackedState,
        complete: impl FnOnce(Result<RawKeyedPermit, Rejected>) -> T,
    ) -> T {
        let now = entry.mark_used();
        let Some(parent) = self.parent.get() else {
            return complete(entry.try_acquire(state, now));
        };
        complete(match parent.try_acquire(entry, state, now) {
            // Copying field by field keeps the other branch's permit in registers.
            Ok(RawKeyedPermit {
                key_permit: RawPermit { state, started, lease },
                parent_permit,
                ..
            }) => {
                let permit = entry.wrap_permit(RawPermit { state, started, lease });
                Ok(RawKeyedPermit { parent_permit: copy_fields(parent_permit), ..permit })
            }
            Err(rejected) => Err(rejected),
        })
    }

    /// Records a permit whose entry must be looked up again.
    #[inline(always)]
    pub fn record_by_index(&self, permit: RawKeyedPermit, outcome: Outcome) {
        if let Some(entry) = self.map.storage.try_get_entry(permit.key_index as usize) {
            self.record_outcome(entry, permit, outcome);
        }
    }

    #[inline(always)]
    pub(super) fn record_outcome(
        &self,
        entry: EntryRef<'_>,
        permit: RawKeyedPermit,
        outcome: Outcome,
    ) {
        fast_path::record_outcome(&entry, permit.key_permit, outcome);
        if permit.parent_permit.deadline != 0
            && let Some(parent) = self.parent.get()
        {
            parent.record_sample(entry, copy_fields(permit.parent_permit), outcome);
        }
    }
}

/// Keeps the compiler from placing the original in memory in order to pass it by pointer.
#[inline(always)]
fn copy_fields(permit: RawParentPermit) -> RawParentPermit {
    let RawParentPermit { state, lease, deadline, is_repeat } = permit;
    RawParentPermit { state, lease, deadline, is_repeat }
}
