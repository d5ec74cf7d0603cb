//! Helpers for the bulkhead and retry budget models.

use crate::fixture::parse_config;
use crate::interference::Schedule;
use halfopen::{ManualClock, Policy};
use model_atomic::measure_cost;

/// The breaker is forced closed, so that it takes a constant number of steps per call.
pub fn create_policy(settings: &str, clock: &ManualClock) -> Policy {
    let config = parse_config(&format!("window=1calls timeout=off {settings}"));
    let policy = Policy::builder().config(config).clock(clock).seed(0).build().unwrap();
    policy.breaker().force_closed();
    policy
}

/// Returns the number of steps that `operation` takes while `interferer` runs on `schedule`.
pub fn count_steps(schedule: Schedule, interferer: impl Fn(), operation: impl FnOnce()) -> u64 {
    let ((), cost) = schedule.interleave(interferer, || measure_cost(200, operation));
    assert_eq!(cost.allocations, 0, "P5: an operation allocated");
    cost.steps
}

/// Returns the schedules to pass to [`count_steps`]. A stride of 1000 interferes only once.
pub fn enumerate_schedules() -> impl Iterator<Item = Schedule> {
    Schedule::enumerate(60, &[1, 2, 3, 5, 1000])
}
