//! `KeyedBreaker`'s public API. `HALFOPEN_SOAK=1` selects the full iteration counts.

mod differential;
mod eviction;
mod fixture;
mod keys;
mod memory;
mod parent;
mod threads;

#[global_allocator]
static ALLOCATOR: halfopen_test_support::CountingAllocator =
    halfopen_test_support::CountingAllocator;
