//! The atomic word.
//!
//! Loads are `Acquire`, stores are `Release` and read-modify-writes are `AcqRel`. Every operation is
//! wait-free: `fetch_max` and `try_update` are omitted because they are CAS loops on x86-64.

use portable_atomic::AtomicU64;
use portable_atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

// portable-atomic would otherwise fall back to a lock.
const _: () = assert!(AtomicU64::is_always_lock_free());

/// A 64-bit word shared between threads.
#[derive(Debug)]
#[repr(transparent)]
pub(crate) struct Atomic(AtomicU64);

impl Atomic {
    pub fn new(value: u64) -> Self {
        Self(AtomicU64::new(value))
    }

    #[inline]
    pub fn load(&self) -> u64 {
        self.0.load(Acquire)
    }

    #[inline]
    pub fn store(&self, value: u64) {
        self.0.store(value, Release);
    }

    /// A store that continues the release sequence of the word's earlier writers.
    pub fn swap(&self, value: u64) {
        self.0.swap(value, AcqRel);
    }

    /// Adds with wrap-around, and returns the previous value.
    #[inline]
    pub fn fetch_add(&self, amount: u64) -> u64 {
        self.0.fetch_add(amount, AcqRel)
    }

    /// Subtracts with wrap-around, and returns the previous value.
    #[inline]
    pub fn fetch_sub(&self, amount: u64) -> u64 {
        self.fetch_add(amount.wrapping_neg())
    }

    /// Adds to a word that no other thread writes, without a locked instruction.
    #[inline]
    pub fn add_as_owner(&self, amount: u64) {
        // Relaxed: the last write was by this thread, or happened before it got its thread index.
        self.store(self.0.load(Relaxed).wrapping_add(amount));
    }

    /// Sets bits. Returning the previous value would make this a CAS loop on x86-64.
    pub fn set_bits(&self, bits: u64) {
        self.0.fetch_or(bits, AcqRel);
    }

    /// One strong compare-and-swap. The error is the value that the word held.
    #[inline]
    pub fn compare_exchange(&self, expected: u64, new: u64) -> Result<(), u64> {
        self.0.compare_exchange(expected, new, AcqRel, Acquire).map(drop)
    }

    /// `try_update` with at most two compare-and-swaps. Returns whether the word was updated.
    ///
    /// `update` must return `None` once the epoch it writes for (a generation or a bucket rotation)
    /// has ended. Two tries then suffice: preempted writers from earlier epochs all expect this
    /// epoch's initial value, so at most one of them succeeds, and a thread that beats the second
    /// try is performing the same update.
    pub fn try_update_twice(&self, update: impl Fn(u64) -> Option<u64>) -> bool {
        let mut current = self.load();
        for _ in 0..2 {
            match update(current).map(|new| self.compare_exchange(current, new)) {
                None => return false,
                Some(Ok(())) => return true,
                Some(Err(actual)) => current = actual,
            }
        }
        false
    }

    /// The word's address, for bindings that access it directly.
    pub fn as_ptr(&self) -> *mut u64 {
        std::ptr::from_ref(self).cast_mut().cast()
    }
}

/// A `SeqCst` fence: of two threads that each write, fence and read, at least one sees both writes.
#[inline]
pub(crate) fn fence() {
    portable_atomic::fence(SeqCst);
}
