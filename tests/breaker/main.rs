//! `Breaker`'s public API, where the scenarios in `ffi-tests` cannot express the behaviour.
//!
//! Labels such as B1 and C2 refer to the rules in `docs/behaviour.md`.

mod allocation;
mod builder;
mod calls;
mod fixture;
mod futures;
mod jitter_and_ramp;
mod listeners;
mod many_transitions;
mod messages;
mod real_clock;
mod reload;
mod traffic;

#[global_allocator]
static ALLOCATOR: halfopen_test_support::CountingAllocator =
    halfopen_test_support::CountingAllocator;
