//! The offsets of a window's buckets and sample rings within its words.

use super::buckets::Buckets;
use super::sample_ring::SPARE_ENTRIES;
use crate::config::{BreakerSettings, Rate, WindowKind};
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct WindowLayout {
    window_kind: WindowKind,
    buckets: Range<usize>,
    pub(super) failure_samples: Range<usize>,
    pub(super) slow_samples: Range<usize>,
    pub(super) failure_times: Range<usize>,
}

impl WindowLayout {
    /// A compact layout saves memory, at the cost of a division for each ring access.
    pub fn new(settings: &BreakerSettings, is_compact: bool) -> Self {
        let spare_count = if is_compact { SPARE_ENTRIES / 8 } else { SPARE_ENTRIES };
        // A count window trips at its rate's threshold, so a compact ring needs no more entries.
        let size_for_window = |rate: Option<Rate>| {
            let WindowKind::Count(size) = settings.window_kind else { return None };
            let rate = rate.filter(|_| is_compact);
            Some(rate.map_or(size, |rate| rate.compute_threshold(size)) + spare_count)
        };
        let size_for_consecutive = settings.consecutive_failures.map(|count| count + spare_count);
        // Failures rarely race at low traffic, so this rule needs only one spare entry.
        let size_for_quiet = (settings.failure_rate.zip(settings.quiet_calls))
            .map(|(rate, call_count)| rate.compute_threshold(call_count) + 1);

        let buckets = 0..Buckets::count_words(settings);
        let mut end = buckets.end;
        let mut append_ring = |size: Option<u64>| {
            let start = end;
            end +=
                size.map_or(0, |it| if is_compact { it } else { it.next_power_of_two() }) as usize;
            start..end
        };
        let size_for_failures = size_for_window(settings.failure_rate);
        Self {
            window_kind: settings.window_kind,
            buckets,
            failure_samples: append_ring(
                size_for_failures.max(size_for_consecutive).max(size_for_quiet),
            ),
            slow_samples: append_ring(settings.slow_after.and(size_for_window(settings.slow_rate))),
            failure_times: append_ring(settings.consecutive_within.and(size_for_consecutive)),
        }
    }

    pub fn count_words(&self) -> usize {
        self.failure_times.end
    }

    /// Whether this layout has the buckets of `required`, and rings that are at least as large.
    pub fn satisfies(&self, required: &Self) -> bool {
        (self.window_kind, &self.buckets) == (required.window_kind, &required.buckets)
            && self.failure_samples.len() >= required.failure_samples.len()
            && self.slow_samples.len() >= required.slow_samples.len()
            && self.failure_times.len() >= required.failure_times.len()
    }
}
