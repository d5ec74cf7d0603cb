//! A window's kind, and the bucket boundaries of a time window.

use super::error::{ConfigError, ensure};
use super::types::Window;
use crate::clock::{Precision, Time};
use humantime::format_duration;
use std::time::Duration;

/// The `window` and `buckets` settings combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WindowKind {
    Count(u64),
    Time(BucketSchedule),
}

impl WindowKind {
    pub(super) fn new(window: Window, bucket_count: u64) -> Result<Self, ConfigError> {
        let duration = match window {
            Window::Calls(size) => return Ok(Self::Count(size)),
            Window::Time(duration) => duration,
        };
        let bucket_width = duration / bucket_count as u32;
        ensure(bucket_width >= Duration::from_millis(1), "buckets", || {
            let (max_buckets, duration) = (duration.as_millis(), format_duration(duration));
            format!("each needs 1ms, so a window of {duration} allows at most {max_buckets}")
        })?;
        let precision = Precision::for_duration(bucket_width);
        Ok(Self::Time(BucketSchedule { bucket_count, precision, window_ns: duration.as_nanos() }))
    }

    /// Zero for a count window.
    #[inline]
    pub fn get_bucket_count(&self) -> u64 {
        match self {
            Self::Count(_) => 0,
            Self::Time(schedule) => schedule.bucket_count,
        }
    }
}

/// Maps times to bucket numbers. Boundaries fall on whole milliseconds, and do not drift when
/// `bucket_count` does not divide the window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BucketSchedule {
    pub bucket_count: u64,
    pub precision: Precision,
    window_ns: u128,
}

impl BucketSchedule {
    pub fn compute_bucket(&self, time: Time) -> u64 {
        let time_ns = Time::from_millis(time.as_millis_floor()).as_nanos();
        (u128::from(time_ns) * u128::from(self.bucket_count) / self.window_ns) as u64
    }

    pub fn compute_bucket_end(&self, bucket: u64) -> Time {
        let end_ns = (u128::from(bucket + 1) * self.window_ns).div_ceil(self.bucket_count.into());
        Time::from_millis(Time::from_nanos(end_ns as u64).min(Time::MAX).as_millis_ceil())
    }
}
