//! Presets a breaker's clock, generation and counters, so that a short history wraps them around.
//! This is the only part of the property test that accesses private state.

use super::settings::choose_one;
use crate::breaker::{BreakerStorage, Counter, Phase, StateWord};
use crate::clock::Time;
use crate::{Breaker, Rejections, Totals};
use fastrand::Rng;
use std::sync::Arc;
use std::time::Duration;

/// The widths of a generation: in a state word with a deadline, a `TaggedDeadline`, any other
/// state word, and an event.
pub const GENERATION_BITS: [u32; 4] = [12, 20, 53, 64];
/// The widths at which a `u32`, `i64` or `u64` counter would wrap.
pub const COUNTER_BITS: [u32; 3] = [32, 63, 64];
/// The widths at which an `i32`, `u32` or 40-bit time in milliseconds would wrap.
pub const CLOCK_BITS: [u32; 3] = [31, 32, 40];

/// Returns `Time::MAX` minus the maximum open duration.
pub fn get_max_time() -> Duration {
    Time::MAX.duration_since(Time::ZERO) - Duration::from_secs(30 * 24 * 3600)
}

/// Returns zero, or a time up to 200 `time_unit`s before a wrap-around or the maximum time.
pub fn choose_start_time(rng: &mut Rng, time_unit: Duration) -> Duration {
    let wrap_time = Duration::from_millis(1 << choose_one(rng, &CLOCK_BITS));
    choose_one(rng, &[Duration::ZERO, wrap_time, wrap_time, get_max_time()])
        .saturating_sub(time_unit * rng.u32(..200))
}

/// Sets the generation and every counter to just below a wrap-around. Returns the new totals.
pub fn preset_counters(breaker: &mut Breaker, rng: &mut Rng) -> Totals {
    let mut choose_value_near_wrap =
        |widths| (u64::MAX >> (64 - choose_one(rng, widths))) - rng.u64(1..20);
    let generation = choose_value_near_wrap(&GENERATION_BITS);
    let storage = Arc::get_mut(&mut breaker.storage).expect("the breaker has one handle");
    storage.admission.state = StateWord::new(generation);

    let failures = choose_value_near_wrap(&COUNTER_BITS);
    storage.get_counters().failures.store(failures);
    if storage.load_configuration().settings.slow_after.is_some() {
        storage.get_counters().slow.store(choose_value_near_wrap(&COUNTER_BITS));
    }
    let mut preset_counter = |counter| {
        let value = choose_value_near_wrap(&COUNTER_BITS);
        storage.striped_counters.add(counter, value);
        value
    };
    preset_counter(Counter::Traffic);
    let totals = Totals {
        successes: preset_counter(Counter::Successes),
        failures,
        ignored: preset_counter(Counter::Ignored),
        rejected: Rejections {
            open: preset_counter(Counter::RejectedOpen),
            probing: preset_counter(Counter::RejectedProbing),
            ramping: preset_counter(Counter::RejectedRamping),
            forced: preset_counter(Counter::RejectedForced),
        },
        transitions: generation + 1,
    };
    // The window must start from the new counter values.
    breaker.reset();
    totals
}

/// Opens the breaker with an expired deadline, as if `failed_rounds` probe rounds had failed.
pub fn preset_failed_rounds(breaker: &Breaker, failed_rounds: u8) {
    let (state, deadline) = (&breaker.storage.admission.state, breaker.storage.get_clock().now());
    state
        .try_transition(state.load(), Phase::Open { deadline, failed_rounds })
        .expect("no concurrent transition");
}
