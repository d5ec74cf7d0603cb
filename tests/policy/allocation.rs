//! A call allocates only if it enters the bulkhead queue.

use crate::fixture::{create_builder, run_until_stopped, start_call};
use halfopen::{Guard, Policy, Priority, Verdict};
use halfopen_test_support::{count_allocations, expect_stopped};
use std::hint::black_box;

/// Counts the allocations of `operation`, after one call has initialized thread-local storage.
fn count_allocations_after_warmup(policy: &Policy, operation: impl FnOnce()) -> u64 {
    _ = start_call(policy).report(Verdict::SUCCESS);
    count_allocations(operation)
}

#[test]
fn successful_call_does_not_allocate() {
    let policy = create_builder("deadline=1h bulkhead_queue=10").build().unwrap();
    assert_eq!(count_allocations_after_warmup(&policy, || drop(black_box(Box::new(0)))), 1);
    let call = || assert_eq!(policy.request().idempotent(true).call(|_| Ok::<_, ()>(1)), Ok(1));
    assert_eq!(count_allocations_after_warmup(&policy, || (0..100).for_each(|_| call())), 0);
}

#[cfg(feature = "tokio")]
#[test]
fn successful_async_call_does_not_allocate() {
    let policy = Policy::default();
    let context = &mut std::task::Context::from_waker(std::task::Waker::noop());
    let call = std::pin::pin!(policy.request().call_async(|_| async { Ok::<_, ()>(()) }));
    assert_eq!(
        count_allocations_after_warmup(&policy, || assert!(call.poll(context).is_ready())),
        0
    );
}

#[test]
fn retries_and_rejections_do_not_allocate() {
    let policy = create_builder("bulkhead=1").build().unwrap();
    let retry_and_reject = || {
        assert_eq!(run_until_stopped(start_call(&policy), Verdict::FAILURE).attempts, 3);
        let _slot_holder = start_call(&policy);
        for (priority, guard) in
            [(Priority::Low, Guard::Shedding), (Priority::High, Guard::Bulkhead)]
        {
            assert_eq!(
                expect_stopped(policy.request().priority(priority).begin().step()).guard,
                guard
            );
        }
        black_box(policy.snapshot());
    };
    assert_eq!(count_allocations_after_warmup(&policy, retry_and_reject), 0);
}
