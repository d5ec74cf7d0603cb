//! Drives a policy's `Call` and unwraps its `Step`s.

use halfopen::{Attempt, Call, Request, Step, Stopped, Verdict};
use std::time::Duration;

/// Unwraps `Step::Attempt`.
#[track_caller]
pub fn expect_attempt(step: Step) -> Attempt {
    let Step::Attempt(attempt) = step else { panic!("expected Step::Attempt, got {step:?}") };
    attempt
}

/// Unwraps `Step::Sleep`.
#[track_caller]
pub fn expect_sleep(step: Step) -> Duration {
    let Step::Sleep(duration) = step else { panic!("expected Step::Sleep, got {step:?}") };
    duration
}

/// Unwraps `Step::Stopped`.
#[track_caller]
pub fn expect_stopped(step: Step) -> Stopped {
    let Step::Stopped(stopped) = step else { panic!("expected Step::Stopped, got {step:?}") };
    stopped
}

/// Begins a call and starts its first attempt. Panics if the call is queued or rejected.
#[track_caller]
pub fn start_attempt(request: Request<'_>) -> Call<'_> {
    let mut call = request.begin();
    expect_attempt(call.step());
    call
}

/// Reports `verdict` for every attempt, skipping the backoff sleeps, and returns the first step
/// that is not an attempt.
pub fn run_attempts(mut call: Call<'_>, verdict: Verdict) -> Step {
    loop {
        match call.step() {
            Step::Attempt(_) => _ = call.report(verdict),
            step => return step,
        }
    }
}
