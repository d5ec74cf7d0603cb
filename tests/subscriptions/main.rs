//! B12: `Subscription`, on each type that has `on_event`.

mod fixture;
mod registry_drop;
mod unsubscribe;

#[global_allocator]
static ALLOCATOR: halfopen_test_support::CountingAllocator =
    halfopen_test_support::CountingAllocator;
