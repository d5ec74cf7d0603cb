//! Counters with one stripe per thread, so that increments do not contend for a cache line.

use super::Atomic;
use super::thread_index::{self, OWNED_STRIPES, SHARED_STRIPES};
use crossbeam_utils::CachePadded;

const STRIPE_COUNT: usize = OWNED_STRIPES + SHARED_STRIPES;
const OWNED_MASK: u64 = (1 << OWNED_STRIPES) - 1;
const SHARED_MASK: u64 = ((1 << SHARED_STRIPES) - 1) << OWNED_STRIPES;

/// `N` wrapping counters, addressed by index.
#[derive(Debug)]
pub(crate) struct StripedCounters<const N: usize> {
    /// One bit for each stripe that has been written. Sums skip the other stripes.
    used_mask: CachePadded<Atomic>,
    stripes: [CachePadded<[Atomic; N]>; STRIPE_COUNT],
}

/// The memory layout of the shared stripes.
pub(crate) struct StripeLayout {
    pub first: *mut u64,
    pub count: usize,
    pub stride_bytes: usize,
}

impl<const N: usize> StripedCounters<N> {
    #[inline(always)]
    pub fn new() -> Self {
        let stripe = |_| CachePadded::new(std::array::from_fn(|_| Atomic::new(0)));
        Self { used_mask: CachePadded::new(Atomic::new(0)), stripes: std::array::from_fn(stripe) }
    }

    #[inline(always)]
    pub fn increment(&self, counter: impl Into<usize>) {
        self.add(counter, 1);
    }

    #[inline(always)]
    pub fn add(&self, counter: impl Into<usize>, amount: u64) {
        let (stripe, counter) = (thread_index::get_current(), counter.into());
        if (self.used_mask.load() & OWNED_MASK) >> stripe & 1 == 1 {
            self.stripes[stripe % OWNED_STRIPES][counter].add_as_owner(amount);
        } else {
            self.add_to_new_or_shared_stripe(counter, amount);
        }
    }

    #[cold]
    fn add_to_new_or_shared_stripe(&self, counter: usize, amount: u64) {
        let stripe = thread_index::get_or_assign();
        if self.used_mask.load() >> stripe & 1 == 0 {
            self.used_mask.set_bits(1 << stripe);
        }
        let cell = &self.stripes[stripe][counter];
        if stripe < OWNED_STRIPES {
            cell.add_as_owner(amount);
        } else {
            cell.fetch_add(amount);
        }
    }

    #[inline]
    pub fn sum(&self, counter: impl Into<usize>) -> u64 {
        let counter = counter.into();
        self.iter_used().fold(0, |sum, stripe| sum.wrapping_add(stripe[counter].load()))
    }

    /// Sums every counter in one pass, so that each stripe's cache line is transferred once.
    pub fn sum_all(&self) -> [u64; N] {
        let mut sums = [0_u64; N];
        for stripe in self.iter_used() {
            for (sum, cell) in sums.iter_mut().zip(stripe) {
                *sum = sum.wrapping_add(cell.load());
            }
        }
        sums
    }

    #[inline]
    fn iter_used(&self) -> impl Iterator<Item = &[Atomic; N]> {
        let mut remaining_mask = self.used_mask.load();
        std::iter::from_fn(move || {
            let stripe = self.stripes.get(remaining_mask.trailing_zeros() as usize)?;
            remaining_mask &= remaining_mask - 1;
            Some(&**stripe)
        })
    }

    /// Marks the shared stripes as used, so that a binding can add to them directly.
    pub fn expose_shared_stripes(&self) -> StripeLayout {
        self.used_mask.set_bits(SHARED_MASK);
        StripeLayout {
            first: self.stripes[OWNED_STRIPES..].as_ptr().cast_mut().cast(),
            count: SHARED_STRIPES,
            stride_bytes: size_of_val(&self.stripes[0]),
        }
    }
}

/// `to - from` for a wrapping counter. Zero if a racing thread loaded `from` after `to`.
#[inline]
pub(crate) fn compute_counter_delta(from: u64, to: u64) -> u64 {
    to.wrapping_sub(from).cast_signed().max(0).cast_unsigned()
}
