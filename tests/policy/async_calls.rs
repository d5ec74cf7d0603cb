//! The tokio driver. Its timers are real, so operations that must time out never complete.

use crate::fixture::{
    create_builder, create_policy, expect_stopped_error, get_breaker_totals, get_bulkhead_counts,
    start_call,
};
use halfopen::{Attempt, Guard, Policy, PolicyError, Verdict};
use halfopen_test_support::MILLISECOND;
use std::future::{Pending, pending};
use std::sync::Arc;
use std::time::Instant;
use tokio::task::{JoinHandle, yield_now};

fn block_on(test: impl Future<Output = ()>) {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(test);
}

fn never_complete(_: Attempt) -> Pending<Result<(), ()>> {
    pending()
}

/// Spawns a call and runs it until it is pending. This compiles only if the future is `Send`.
async fn spawn_call<F: Future<Output = Result<(), ()>> + Send + 'static>(
    policy: &Policy,
    operation: fn(Attempt) -> F,
) -> JoinHandle<Result<(), PolicyError<()>>> {
    let policy = policy.clone();
    let task =
        tokio::spawn(async move { policy.request().idempotent(true).call_async(operation).await });
    yield_now().await;
    task
}

#[test]
fn timed_out_attempt_is_dropped_before_the_retry() {
    block_on(async {
        let policy =
            create_builder("timeout=2ms retry_base=5ms retry_jitter=none").build().unwrap();
        let (ref_counter, start) = (Arc::new(()), Instant::now());
        let attempt = |attempt| {
            let ref_counter = ref_counter.clone();
            assert_eq!(Arc::strong_count(&ref_counter), 2);
            async move { (never_complete(attempt).await, drop(ref_counter)).0 }
        };
        let (stop, last_error) =
            expect_stopped_error(policy.request().idempotent(true).call_async(attempt).await);
        assert_eq!((stop.guard, stop.never_sent, last_error), (Guard::Timeout, false, None));
        assert_eq!(
            (get_breaker_totals(&policy), get_bulkhead_counts(&policy)),
            ([0, 3, 0], [0; 3])
        );
        assert!(start.elapsed() >= (3 * 2 + 5 + 10) * MILLISECOND);
    });
}

#[test]
fn deadline_cancels_an_attempt() {
    block_on(async {
        let policy = create_builder("timeout=off").build().unwrap();
        let call =
            policy.request().idempotent(true).within(5 * MILLISECOND).call_async(never_complete);
        assert_eq!(expect_stopped_error(call.await).0.guard, Guard::Deadline);
    });
}

#[test]
fn errors_are_classified() {
    block_on(async {
        let (policy, _) = create_policy("timeout=off retry_base=0s");
        let classify = |status: &u16| Verdict::http(*status, |_| None);
        let respond = |attempt: Attempt| async move {
            yield_now().await;
            Err::<(), _>([500, 429, 404][attempt.number as usize - 1])
        };
        let result = policy.request().idempotent(true).call_async_with(classify, respond).await;
        assert_eq!(
            (result, get_breaker_totals(&policy)),
            (Err(PolicyError::Inner(404)), [1, 1, 1])
        );
    });
}

#[test]
fn queued_task_is_woken_when_a_slot_is_free() {
    block_on(async {
        let (policy, _) = create_policy("bulkhead=1 bulkhead_queue=1 bulkhead_wait=1m");
        let (slot_holder, start) = (start_call(&policy), Instant::now());
        let waiter = spawn_call(&policy, |_| async { Ok(()) }).await;
        assert_eq!(get_bulkhead_counts(&policy), [1, 1, 1]);
        drop(slot_holder);
        assert_eq!(waiter.await.unwrap(), Ok(()));
        assert!(
            start.elapsed() < 60_000 * MILLISECOND,
            "the waiter was not woken before bulkhead_wait"
        );
    });
}

#[test]
fn queue_wait_times_out() {
    block_on(async {
        let (policy, _) = create_policy("bulkhead=1 bulkhead_queue=1 bulkhead_wait=2ms");
        let _slot_holder = start_call(&policy);
        assert_eq!(
            expect_stopped_error(policy.request().call_async(never_complete).await).0.guard,
            Guard::Bulkhead
        );
    });
}

#[test]
fn task_aborted_in_any_phase_releases_its_resources() {
    block_on(async {
        let (policy, _) = create_policy(
            "timeout=1h bulkhead=1 bulkhead_queue=1 bulkhead_wait=1h \
             retry_base=1h retry_jitter=none",
        );
        let sleeping = spawn_call(&policy, |_| async { Err(()) }).await;
        let (attempting, queued) =
            (spawn_call(&policy, never_complete).await, spawn_call(&policy, never_complete).await);
        assert_eq!(get_bulkhead_counts(&policy), [1, 1, 1]);
        for task in [sleeping, queued, attempting] {
            task.abort();
            assert!(task.await.unwrap_err().is_cancelled());
        }
        assert_eq!(
            (get_breaker_totals(&policy), get_bulkhead_counts(&policy)),
            ([0, 1, 1], [0; 3])
        );
        assert_eq!(policy.snapshot().stopped(Guard::Cancelled), 3);
    });
}

#[test]
fn panic_records_a_failure_and_frees_the_slot() {
    block_on(async {
        let (policy, _) = create_policy("");
        let panic_later = |_| async {
            yield_now().await;
            panic!("in the call")
        };
        assert!(spawn_call(&policy, panic_later).await.await.unwrap_err().is_panic());
        assert_eq!(
            (get_breaker_totals(&policy), get_bulkhead_counts(&policy)),
            ([0, 1, 0], [0; 3])
        );
    });
}
