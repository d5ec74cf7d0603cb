//! Thread management for the stress tests.

use std::sync::{Barrier, Mutex, MutexGuard, PoisonError};
use std::thread;

/// Twice the 48 counter stripes of a breaker.
pub const THREAD_COUNT: u64 = 96;

/// Runs tests one at a time, so that each has every core and every exclusive counter stripe.
pub fn serialize_test() -> MutexGuard<'static, ()> {
    static TEST_LOCK: Mutex<()> = Mutex::new(());
    TEST_LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `worker(thread_index)` on `thread_count` new threads, and `coordinator` on this thread.
pub fn run_on_threads<T: Send>(
    thread_count: u64,
    worker: impl Fn(u64) -> T + Sync,
    coordinator: impl FnOnce(),
) -> Vec<T> {
    let worker = &worker;
    thread::scope(|scope| {
        let threads: Vec<_> =
            (0..thread_count).map(|index| scope.spawn(move || worker(index))).collect();
        coordinator();
        // ThreadSanitizer sees an explicit join, but not the implicit one at the end of a scope.
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Runs `worker` on `THREAD_COUNT` threads that are all alive at once, so some share a stripe.
pub fn run_oversubscribed<T: Send>(worker: impl Fn(u64) -> T + Sync) -> Vec<T> {
    let barrier = Barrier::new(THREAD_COUNT as usize);
    let run_between_barriers = |thread_index| {
        barrier.wait();
        let result = worker(thread_index);
        barrier.wait();
        result
    };
    run_on_threads(THREAD_COUNT, run_between_barriers, || {})
}
