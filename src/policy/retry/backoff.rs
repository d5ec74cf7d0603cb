//! Exponential backoff with jitter.

use crate::config::{Jitter, PolicySettings};
use std::time::Duration;

/// The sleep before the retry numbered `retry_index` from 0. `random` is in `0.0..1.0`.
pub(crate) fn compute_backoff(
    settings: &PolicySettings,
    retry_index: u32,
    random: f64,
) -> Duration {
    // After 64 doublings even 1 ns exceeds any cap, and the product still fits in 128 bits.
    let uncapped_ns = settings.retry_base.as_nanos() << retry_index.min(64);
    let backoff = Duration::from_nanos(uncapped_ns.min(settings.retry_cap.as_nanos()) as u64);
    match settings.retry_jitter {
        Jitter::Full => backoff.mul_f64(random),
        Jitter::Equal => backoff.mul_f64(0.5 + random / 2.0),
        Jitter::None => backoff,
    }
}
