//! Replaces `portable-atomic` in the build that the models test.
//!
//! A step is one atomic operation or fence. Inside [`explore_schedules`], loom schedules the steps
//! and chooses the value that each load returns. [`measure_cost`] counts steps, and
//! [`run_with_interference`] runs another thread between them; neither needs loom.

mod allocator;
mod atomic;
mod mutex;
mod schedule;
mod thread;
pub mod thread_index;

pub use atomic::{AtomicPtr, AtomicU64, fence};
pub use mutex::{Mutex, MutexGuard};
pub use schedule::{MemoryModel, explore_schedules, run_race};
pub use std::sync::atomic::Ordering;
pub use thread::{Cost, measure_cost, run_on_next_thread, run_with_interference};
