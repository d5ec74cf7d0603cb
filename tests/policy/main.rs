//! `Policy`'s public API. Most tests drive the `Call` state machine directly, on a manual clock.

mod allocation;
#[cfg(feature = "tokio")]
mod async_calls;
mod attempt_ids;
mod backoff;
mod blocking;
mod budget;
mod builder;
mod bulkhead;
mod deadlines;
mod fixture;
mod interactions;
mod invariants;
mod owned_calls;
mod retries;
mod threads;
mod verdicts;

#[global_allocator]
static ALLOCATOR: halfopen_test_support::CountingAllocator =
    halfopen_test_support::CountingAllocator;
