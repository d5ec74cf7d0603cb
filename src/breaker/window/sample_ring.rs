//! A ring buffer with one sample for each recent failure (or slow call).
//!
//! If the sample is the success count at that failure, "did `k` of the last `n` calls fail?" is one
//! subtraction, and successes write nothing.
//!
//! Entries have no tag. A sample is loaded before its failure gets a sequence number, and samples
//! only increase. So a missing entry, or one overwritten by a preempted thread, makes its failure
//! look older than it is. That can delay a trip by one failure, but cannot cause one.

use crate::sync::{Atomic, compute_counter_delta};

/// Extra entries, so that racing failures do not overwrite a sample that an evaluation needs.
pub(super) const SPARE_ENTRIES: u64 = 64;

/// A view of one ring. A ring with no entries stores nothing.
#[derive(Clone, Copy)]
pub(super) struct SampleRing<'a> {
    pub entries: &'a [Atomic],
    /// Assigns the sequence numbers.
    pub counter: &'a Atomic,
}

impl SampleRing<'_> {
    /// Copies the newest samples of `source`.
    pub fn copy_from(self, source: Self) {
        let (total, copy_count) =
            (self.counter.load(), self.entries.len().min(source.entries.len()));
        // Oldest first, because a sequence number that wraps below zero may alias a real one.
        for sequence in (1..=copy_count as u64).rev().map(|age| total.wrapping_sub(age)) {
            self.write_sample(sequence, source.get_entry(sequence).map_or(0, Atomic::load));
        }
    }

    #[inline]
    pub fn write_sample(self, sequence: u64, sample: u64) {
        if let Some(entry) = self.get_entry(sequence) {
            entry.store(sample);
        }
    }

    /// Whether the `k`th newest of the first `total` samples is at most `max_delta` below `current`.
    #[inline]
    pub fn is_within(self, total: u64, k: u64, current: u64, max_delta: u64) -> bool {
        let sequence = total.wrapping_sub(k);
        let is_recent = |entry: &Atomic| compute_counter_delta(entry.load(), current) <= max_delta;
        self.get_entry(sequence).is_some_and(is_recent)
            // Otherwise a later sample may have replaced the entry, and its writer evaluates instead.
            && compute_counter_delta(sequence, self.counter.load()) <= self.entries.len() as u64
    }

    /// Whether at least `k` of the last `n` calls have a sample. `total` calls have one, and
    /// `other_count` do not.
    #[inline]
    pub fn has_among_last(self, total: u64, other_count: u64, k: u64, n: u64) -> bool {
        self.is_within(total, k, other_count, n - k)
    }

    /// How many of the last `n` calls have a sample, up to `max_count`.
    pub fn count_among_last(self, total: u64, other_count: u64, max_count: u64, n: u64) -> u64 {
        let is_in_window = |k| self.has_among_last(total, other_count, k, n);
        let (mut count, max_count) = (0, max_count.min(n));
        // A stale entry can end a binary search early, so search again from any match just beyond.
        while let Some(start) =
            (count + 1..=max_count.min(count + SPARE_ENTRIES)).rev().find(|&k| is_in_window(k))
        {
            let mut end = max_count + 1;
            count = start;
            while count + 1 < end {
                let middle = count.midpoint(end);
                *(if is_in_window(middle) { &mut count } else { &mut end }) = middle;
            }
        }
        count
    }

    #[inline]
    fn get_entry(&self, sequence: u64) -> Option<&Atomic> {
        let length = self.entries.len() as u64;
        let mask = length.wrapping_sub(1);
        // A power-of-two length avoids the division.
        self.entries
            .get(if length & mask == 0 { sequence & mask } else { sequence % length } as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stale_entries_do_not_lower_the_count() {
        const FAILURES: u64 = 1000;
        let (entries, counter) = ([0; 1024].map(Atomic::new), Atomic::new(FAILURES));
        let ring = SampleRing { entries: &entries, counter: &counter };
        for stale_count in [0, 1, SPARE_ENTRIES - 1] {
            for first in FAILURES - 399..FAILURES - stale_count {
                // Every second call failed, so 400 of the last 800 did.
                (0..FAILURES).for_each(|sequence| ring.write_sample(sequence, sequence + 1));
                (first..first + stale_count).for_each(|sequence| ring.write_sample(sequence, 0));
                let count = ring.count_among_last(FAILURES, FAILURES, FAILURES, 800);
                assert_eq!(count, 400, "{stale_count} stale entries from {first}");
            }
        }
    }
}
