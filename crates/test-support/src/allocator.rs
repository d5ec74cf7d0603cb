//! Per-thread heap accounting.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;
use std::thread::LocalKey;

/// The system allocator with per-thread counters. Install it with `#[global_allocator]`.
pub struct CountingAllocator;

thread_local! {
    static ALLOCATION_COUNT: Cell<i64> = const { Cell::new(0) };
    static LIVE_BYTES: Cell<i64> = const { Cell::new(0) };
}

#[allow(unsafe_code)]
// SAFETY: every request is forwarded to `System` unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATION_COUNT.set(ALLOCATION_COUNT.get() + 1);
        LIVE_BYTES.set(LIVE_BYTES.get() + layout.size() as i64);
        // SAFETY: `System` has the same preconditions as this function.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE_BYTES.set(LIVE_BYTES.get() - layout.size() as i64);
        // SAFETY: `alloc` obtained `block` from `System`, with this `layout`.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Returns the number of allocations that `operation` makes on the current thread.
#[track_caller]
pub fn count_allocations(operation: impl FnOnce()) -> u64 {
    measure_delta(&ALLOCATION_COUNT, operation).cast_unsigned()
}

/// Returns the bytes that `operation` allocates, minus those it frees, on the current thread.
#[track_caller]
pub fn measure_heap_growth(operation: impl FnOnce()) -> i64 {
    measure_delta(&LIVE_BYTES, operation)
}

#[track_caller]
fn measure_delta(counter: &'static LocalKey<Cell<i64>>, operation: impl FnOnce()) -> i64 {
    // Without this check, an assertion of zero allocations would pass with any allocator.
    drop(black_box(Box::new(0)));
    assert!(ALLOCATION_COUNT.get() > 0, "CountingAllocator is not the #[global_allocator]");
    let initial_value = counter.get();
    operation();
    counter.get() - initial_value
}
