//! The manual clock.

use crate::boundary::{catch_panic, require_non_null, to_nanoseconds};
use crate::status::halfopen_status;
use std::time::Duration;

/// A clock that advances only through `halfopen_clock_advance`, so that tests need not sleep.
pub struct halfopen_clock(pub(crate) ho::ManualClock);

/// Creates a clock at time zero.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_clock_new() -> Box<halfopen_clock> {
    Box::new(halfopen_clock(ho::ManualClock::new()))
}

/// Advances the clock by `duration_ns`.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_clock_advance(
    clock: Option<&halfopen_clock>,
    duration_ns: u64,
) -> halfopen_status {
    let duration = Duration::from_nanos(duration_ns);
    catch_panic(|| require_non_null(clock).map(|clock| clock.0.advance(duration)))
}

/// Returns the time since the clock's zero, or zero for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_clock_elapsed_ns(clock: Option<&halfopen_clock>) -> u64 {
    to_nanoseconds(clock.map(|clock| clock.0.elapsed()))
}

/// Frees a clock. Breakers that use it keep reading its last time. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_clock_free(clock: Option<Box<halfopen_clock>>) {
    drop(clock);
}
