//! The bulkhead and the budget on OS threads.

use crate::fixture::{create_policy, get_bulkhead_counts, run_until_stopped, start_call};
use halfopen::{Guard, Priority, Step, Verdict};
use halfopen_test_support::SECOND;
use std::sync::Barrier;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Instant;

const THREAD_COUNT: u64 = 8;
const CALLS_PER_THREAD: u64 = 2000;

/// Runs `call` `CALLS_PER_THREAD` times on each of `THREAD_COUNT` threads.
fn call_concurrently(call: impl Fn(&mut fastrand::Rng) + Sync) {
    let (start, call) = (&Barrier::new(THREAD_COUNT as usize), &call);
    thread::scope(|scope| {
        for seed in 0..THREAD_COUNT {
            scope.spawn(move || {
                let mut rng = fastrand::Rng::with_seed(seed);
                start.wait();
                (0..CALLS_PER_THREAD).for_each(|_| call(&mut rng));
            });
        }
    });
}

#[test]
fn bulkhead_enforces_its_limit_wakes_every_waiter_and_leaks_no_slot() {
    for (limit, queue_capacity) in [(1, THREAD_COUNT), (3, THREAD_COUNT), (2, 2), (2, 0)] {
        let (policy, _) = create_policy(&format!(
            "bulkhead={limit} bulkhead_queue={queue_capacity} bulkhead_wait=1m"
        ));
        let (active_count, served_count) = (AtomicU64::new(0), AtomicU64::new(0));
        // Holding every slot makes the queue fill at least once, under any thread schedule.
        let mut slot_holders = Vec::from_iter((0..limit).map(|_| start_call(&policy)));
        let call = |rng: &mut fastrand::Rng| {
            let priority = [Priority::Low, Priority::Normal, Priority::High][rng.usize(..3)];
            let mut call = policy.request().priority(priority).begin();
            let (first, start) = (call.step(), Instant::now());
            if rng.u8(..8) == 0 {
                return;
            }
            let step = call.wait(first);
            assert!(start.elapsed() < 60 * SECOND, "a wake-up was lost");
            if let Step::Attempt(_) = step {
                assert!(
                    active_count.fetch_add(1, SeqCst) < limit,
                    "more than {limit} active attempts"
                );
                if rng.u8(..64) == 0 {
                    thread::yield_now();
                }
                active_count.fetch_sub(1, SeqCst);
                served_count.fetch_add(1, SeqCst);
                assert_eq!(call.report(Verdict::SUCCESS), Step::Done);
            }
        };
        thread::scope(|scope| {
            let callers = scope.spawn(|| call_concurrently(call));
            while get_bulkhead_counts(&policy)[2] < queue_capacity && !callers.is_finished() {
                thread::yield_now();
            }
            slot_holders.clear();
        });
        let snapshot = policy.snapshot();
        let stopped: u64 = Guard::ALL.map(|guard| snapshot.stopped(guard)).iter().sum();
        assert_eq!(
            (get_bulkhead_counts(&policy), snapshot.answered),
            ([0; 3], served_count.into_inner())
        );
        assert_eq!(snapshot.answered + stopped, THREAD_COUNT * CALLS_PER_THREAD + limit);
    }
}

#[test]
fn concurrent_retries_never_exceed_the_budget() {
    let (policy, _) = create_policy("only=retry attempts=1000");
    call_concurrently(|_| _ = run_until_stopped(start_call(&policy), Verdict::FAILURE));
    // A race may leave credit unspent, but never loses it, so one more call spends the remainder.
    run_until_stopped(start_call(&policy), Verdict::FAILURE);
    assert_eq!(policy.snapshot().retries, THREAD_COUNT * CALLS_PER_THREAD / 10 + 10);
}
