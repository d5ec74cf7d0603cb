//! The history of a simulation's counters, in constant memory.

use super::counters::{Counter, Counters};
use super::time::{Nanos, SECOND};

const MAX_SAMPLES: usize = 400;
/// Smoothing merges intervals until they average this many calls, or `MIN_SAMPLES` remain.
const MIN_CALLS_PER_INTERVAL: f64 = 15.0;
const MIN_SAMPLES: usize = 50;

/// Samples of the counters at a fixed interval from time zero. The interval doubles whenever the
/// sample count exceeds `MAX_SAMPLES`.
#[derive(Clone)]
pub struct Timeline {
    pub interval: Nanos,
    samples: Vec<Counters>,
}

impl Timeline {
    pub(super) fn new() -> Self {
        Self { interval: SECOND / 8, samples: vec![Counters::default()] }
    }

    pub(super) fn get_next_sample_time(&self) -> Nanos {
        self.interval * self.samples.len() as Nanos
    }

    pub(super) fn add_sample(&mut self, totals: Counters) {
        self.samples.push(totals);
        if self.samples.len() > MAX_SAMPLES {
            self.double_interval();
        }
    }

    /// Returns a copy that ends with `totals`, downsampled to reduce the noise of low traffic.
    pub(super) fn to_smoothed(&self, totals: Counters) -> Self {
        let mut timeline = self.clone();
        while timeline.samples.len() > MIN_SAMPLES
            && totals[Counter::Calls] < MIN_CALLS_PER_INTERVAL * timeline.samples.len() as f64
        {
            timeline.double_interval();
        }
        // A final interval of less than half the length is noisy, so it joins the previous one.
        let last_sample_time = timeline.get_next_sample_time() - timeline.interval;
        let end_time = totals[Counter::ElapsedNanos] as Nanos;
        if last_sample_time > 0 && end_time < last_sample_time + timeline.interval / 2 {
            timeline.samples.pop();
        }
        timeline.samples.push(totals);
        timeline
    }

    fn double_interval(&mut self) {
        self.samples = self.samples.iter().copied().step_by(2).collect();
        self.interval *= 2;
    }

    /// Returns the last sample taken at or before `time`.
    pub fn get_sample_at(&self, time: Nanos) -> &Counters {
        &self.samples[((time / self.interval) as usize).min(self.samples.len() - 1)]
    }

    /// Returns the increase of the counters in each interval.
    pub fn iter_deltas(&self) -> impl Iterator<Item = Counters> {
        self.samples.array_windows().map(|[start, end]| end.compute_delta(start))
    }
}
