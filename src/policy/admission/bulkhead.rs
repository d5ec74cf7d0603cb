//! The bulkhead: a limit on attempts in flight, and a queue for callers over the limit.
//!
//! Acquiring and releasing a slot are wait-free while the queue is empty. One word counts both the
//! active slots and the waiters, so a release learns atomically whether it must wake a waiter.

use super::priority::Priority;
use crate::sync::{Atomic, Mutex, lock};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::task::{Poll, Waker};

/// The low half of `counts` is the active slots, and the high half is the waiters.
const ONE_WAITER: u64 = 1 << 32;

/// Orders waiters by descending priority, then by arrival.
pub(crate) type QueuePosition = (Reverse<Priority>, u64);

#[derive(Debug, Default)]
struct Queue {
    arrival_count: u64,
    /// A waiter is removed when it is given a slot.
    waiters: BTreeMap<QueuePosition, Waker>,
}

#[derive(Debug)]
pub(crate) struct Bulkhead {
    counts: Atomic,
    queue: Mutex<Queue>,
}

pub(crate) struct BulkheadCounts {
    pub active: u64,
    pub queued: u64,
}

impl Bulkhead {
    pub fn new() -> Self {
        Self { counts: Atomic::new(0), queue: Mutex::default() }
    }

    /// Takes a slot if fewer than `threshold` are active and the queue is empty.
    ///
    /// A caller that loses a race briefly holds an extra slot. That can reject another caller at
    /// the limit, but never admits one over it.
    #[inline]
    pub fn try_acquire_slot(&self, threshold: u64, limit: u64) -> bool {
        // Any waiter makes the word larger than any threshold.
        if self.counts.load() >= threshold {
            return false;
        }
        let is_acquired = self.counts.fetch_add(1) < threshold;
        if !is_acquired {
            self.release_slot(limit);
        }
        is_acquired
    }

    #[inline]
    pub fn release_slot(&self, limit: u64) {
        if self.counts.fetch_sub(1) >= ONE_WAITER {
            self.wake_waiters(limit);
        }
    }

    /// Adds a waiter, unless the queue already has `capacity` waiters.
    pub fn try_enqueue(
        &self,
        priority: Priority,
        capacity: u64,
        limit: u64,
    ) -> Option<QueuePosition> {
        // A full queue rejects without taking the lock.
        if self.load_counts().queued >= capacity {
            return None;
        }
        let mut queue = lock(&self.queue);
        if queue.waiters.len() as u64 >= capacity {
            return None;
        }
        queue.arrival_count += 1;
        let position = (Reverse(priority), queue.arrival_count);
        queue.waiters.insert(position, Waker::noop().clone());
        self.counts.fetch_add(ONE_WAITER);
        drop(queue);
        // A slot that was released before this waiter was counted did not wake it.
        self.wake_waiters(limit);
        Some(position)
    }

    /// Ready once the waiter has been given a slot.
    pub fn poll_slot(&self, position: QueuePosition, waker: &Waker) -> Poll<()> {
        lock(&self.queue).waiters.get_mut(&position).map_or(Poll::Ready(()), |registered| {
            registered.clone_from(waker);
            Poll::Pending
        })
    }

    /// Removes a waiter, and returns whether it had been given a slot.
    pub fn remove_waiter(&self, position: QueuePosition) -> bool {
        let mut queue = lock(&self.queue);
        let was_waiting = queue.waiters.remove(&position).is_some();
        if was_waiting {
            self.counts.fetch_sub(ONE_WAITER);
        }
        !was_waiting
    }

    /// Gives free slots to the first waiters.
    #[cold]
    pub fn wake_waiters(&self, limit: u64) {
        while let Some(waker) = self.admit_first_waiter(limit) {
            waker.wake();
        }
    }

    fn admit_first_waiter(&self, limit: u64) -> Option<Waker> {
        let mut queue = lock(&self.queue);
        let first = queue.waiters.first_entry()?;
        // While there is a waiter, no new caller keeps a slot, and every release comes here.
        (self.load_counts().active < limit).then(|| {
            self.counts.fetch_sub(ONE_WAITER - 1);
            first.remove()
        })
    }

    pub fn load_counts(&self) -> BulkheadCounts {
        let counts = self.counts.load();
        BulkheadCounts { active: counts % ONE_WAITER, queued: counts / ONE_WAITER }
    }
}
