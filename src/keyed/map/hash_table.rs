//! Maps a key's hash to its entry's index, with linear probing. It allows concurrent readers and
//! one writer.
//!
//! Results are only hints: a reader verifies each against the entry, and confirms a miss under the
//! writer's lock. No decision depends on these atomics, so they are not modelled.

use crate::config::MAX_KEYS;
use crate::sync::INDEX_BITS;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

/// A slot holds an entry's index in these bits, and the top bits of its hash in the rest.
const INDEX_MASK: u32 = (1 << INDEX_BITS) - 1;
/// Index 0 is the overflow breaker, which has no key.
const EMPTY: u32 = 0;
const _: () = assert!(MAX_KEYS <= INDEX_MASK as u64);

/// At most half full. Smaller arrays are kept after growth, because readers may still use them.
#[derive(Default)]
pub(super) struct HashTable {
    /// The base-2 logarithm of the current capacity, which indexes `arrays`.
    capacity_log2: AtomicUsize,
    arrays: [OnceLock<Box<[AtomicU32]>>; INDEX_BITS as usize + 2],
}

impl HashTable {
    /// Calls `verify` with each index whose key may have this `hash`, until it returns `Some`.
    #[inline(always)]
    pub fn find_map<T>(&self, hash: u32, verify: impl Fn(usize) -> Option<T>) -> Option<T> {
        for (_, slot) in iter_probe_sequence(self.load_slots(), hash) {
            if (slot ^ hash) & !INDEX_MASK == 0
                && let Some(found) = verify(decode_index(slot))
            {
                return Some(found);
            }
        }
        None
    }

    /// Ensures capacity for one more key than the indexes `1..=key_count`.
    pub fn reserve_one(&self, key_count: usize, load_hash: impl Fn(usize) -> u32) {
        let capacity = (2 * (key_count + 1)).next_power_of_two().max(256);
        if capacity > self.load_slots().len() {
            let slots: Box<[_]> = (0..capacity).map(|_| AtomicU32::new(EMPTY)).collect();
            (1..=key_count).for_each(|index| insert_into(&slots, load_hash(index), index));
            let capacity_log2 = capacity.ilog2() as usize;
            self.arrays[capacity_log2].get_or_init(|| slots);
            self.capacity_log2.store(capacity_log2, Release);
        }
    }

    pub fn insert(&self, hash: u32, index: usize) {
        insert_into(self.load_slots(), hash, index);
    }

    /// Uses backward-shift deletion, so that evictions do not lengthen probe sequences.
    pub fn remove(&self, index: usize, load_hash: impl Fn(usize) -> u32) {
        let slots = self.load_slots();
        let mut sequence = iter_probe_sequence(slots, load_hash(index));
        let Some((mut gap, _)) = sequence.find(|&(_, slot)| decode_index(slot) == index) else {
            return;
        };
        for (position, slot) in sequence {
            let measure_distance = |from: usize| position.wrapping_sub(from) & (slots.len() - 1);
            if measure_distance(load_hash(decode_index(slot)) as usize) >= measure_distance(gap) {
                slots[gap].store(slot, Release);
                gap = position;
            }
        }
        slots[gap].store(EMPTY, Release);
    }

    #[inline(always)]
    fn load_slots(&self) -> &[AtomicU32] {
        self.arrays[self.capacity_log2.load(Acquire)].get().map_or(&[], |slots| slots)
    }
}

#[inline(always)]
fn decode_index(slot: u32) -> usize {
    (slot & INDEX_MASK) as usize
}

/// The positions and values of the slots from `hash` up to the first empty one.
#[inline(always)]
fn iter_probe_sequence(slots: &[AtomicU32], hash: u32) -> impl Iterator<Item = (usize, u32)> {
    (0..slots.len()).map_while(move |offset| {
        let position = (hash as usize).wrapping_add(offset) & (slots.len() - 1);
        Some((position, slots[position].load(Acquire))).filter(|&(_, slot)| slot != EMPTY)
    })
}

fn insert_into(slots: &[AtomicU32], hash: u32, index: usize) {
    let position = (hash as usize).wrapping_add(iter_probe_sequence(slots, hash).count());
    slots[position & (slots.len() - 1)].store(hash & !INDEX_MASK | index as u32, Release);
}
