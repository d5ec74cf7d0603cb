//! A global allocator that counts allocations per modelled thread.

use crate::thread;
use std::alloc::{GlobalAlloc, Layout, System};

struct CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

// SAFETY: every request is forwarded unchanged to `System`.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        thread::update_state(|state| state.cost.allocations += 1);
        // SAFETY: `System::alloc` has the same preconditions as this method.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `alloc` obtained `pointer` from `System`, with this `layout`.
        unsafe { System.dealloc(pointer, layout) }
    }
}
