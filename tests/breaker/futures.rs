//! B1: async calls. Most are polled manually, which shows that they need no runtime.

use crate::fixture::{build_with_manual_clock, capture_events};
use halfopen::{Breaker, Builder, Error, Outcome, Percent, State};
use halfopen_test_support::{MILLISECOND, NANOSECOND, SECOND, get_outcome_totals, record_call};
use std::future::{pending, ready};
use std::panic::catch_unwind;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

fn poll_once<F: Future>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

fn never_complete() -> impl Future<Output = Result<(), ()>> {
    pending()
}

#[test]
fn async_call_returns_the_operation_result() {
    let breaker = Breaker::default();
    assert_eq!(poll_once(pin!(breaker.call_async(|| ready(Ok::<_, ()>(7))))), Poll::Ready(Ok(7)));
    assert_eq!(get_outcome_totals(&breaker), [1, 0, 0]);
    let (return_503, expected) = (|| ready(Err::<(), _>(503)), Poll::Ready(Err(Error::Inner(503))));
    assert_eq!(poll_once(pin!(breaker.call_async(return_503))), expected);
    assert_eq!(get_outcome_totals(&breaker), [1, 1, 0]);
    assert_eq!(
        poll_once(pin!(breaker.call_async_with(|_| Outcome::Ignored, return_503))),
        expected
    );
    assert_eq!(get_outcome_totals(&breaker), [1, 1, 1]);
}

#[test]
fn admission_and_operation_are_deferred_to_the_first_poll() {
    let breaker = Breaker::default();
    let panic_if_started = || -> std::future::Ready<Result<(), ()>> { panic!("started") };
    drop(breaker.call_async(panic_if_started));
    let call = pin!(breaker.call_async(panic_if_started));
    breaker.force_open();
    assert!(matches!(poll_once(call), Poll::Ready(Err(Error::Rejected(_)))));
    assert_eq!((get_outcome_totals(&breaker), breaker.snapshot().window.traffic), ([0, 0, 0], 0));
}

#[test]
fn dropped_future_is_ignored_before_hung_after_and_a_failure_afterwards() {
    let get_totals_after_drop = |builder: Builder, elapsed: Duration| {
        let (breaker, clock) = build_with_manual_clock(builder);
        clock.advance(SECOND * 60);
        let mut call = Box::pin(breaker.call_async(never_complete));
        assert!(poll_once(call.as_mut()).is_pending());
        clock.advance(elapsed);
        drop(call);
        get_outcome_totals(&breaker)
    };
    assert_eq!(
        get_totals_after_drop(Breaker::builder(), MILLISECOND * 100 - NANOSECOND),
        [0, 0, 1]
    );
    assert_eq!(get_totals_after_drop(Breaker::builder(), MILLISECOND * 100), [0, 1, 0]);
    assert_eq!(
        get_totals_after_drop(Breaker::builder().hung_after(SECOND), SECOND - NANOSECOND),
        [0, 0, 1]
    );
    assert_eq!(get_totals_after_drop(Breaker::builder().hung_after(SECOND), SECOND), [0, 1, 0]);
    let zero = Duration::ZERO;
    assert_eq!(get_totals_after_drop(Breaker::builder().hung_after(zero), zero), [0, 1, 0]);
}

#[test]
fn cancelled_probe_frees_its_slot() {
    let (breaker, clock) = build_with_manual_clock(Breaker::builder());
    breaker.trip(SECOND);
    clock.advance(SECOND);
    let mut probe = Box::pin(breaker.call_async(never_complete));
    assert!(poll_once(probe.as_mut()).is_pending());
    assert!(breaker.try_acquire().is_err());
    drop(probe);
    assert!(record_call(&breaker, Outcome::Success));
    assert_eq!(breaker.state(), State::Closed);
}

#[test]
fn panic_before_hung_after_records_a_failure() {
    async fn panic_on_poll() -> Result<(), ()> {
        panic!("in the call")
    }
    let (breaker, _clock) = build_with_manual_clock(Breaker::builder());
    let mut call = Box::pin(breaker.call_async(panic_on_poll));
    // Like a runtime, catch the panic first and drop the task afterwards.
    assert!(catch_unwind(std::panic::AssertUnwindSafe(|| poll_once(call.as_mut()))).is_err());
    drop(call);
    assert_eq!(get_outcome_totals(&breaker), [0, 1, 0]);
}

#[test]
fn slow_async_call_is_counted_as_slow() {
    let (breaker, clock) =
        build_with_manual_clock(Breaker::builder().slow_rate(Percent(50.0)).slow_after(SECOND));
    let slow_operation = || async {
        clock.advance(SECOND * 2);
        Ok::<_, ()>(())
    };
    assert!(poll_once(pin!(breaker.call_async(slow_operation))).is_ready());
    assert_eq!((get_outcome_totals(&breaker), breaker.snapshot().window.slow), ([1, 0, 0], 1));
}

/// `spawn` also checks that the future is `Send`.
#[test]
fn outer_timeout_on_a_hung_dependency_trips_a_default_breaker() {
    let breaker = Breaker::default();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let tasks = [(); 100].map(|()| {
        let breaker = breaker.clone();
        runtime.spawn(async move {
            tokio::time::timeout(MILLISECOND * 150, breaker.call_async(never_complete)).await
        })
    });
    let events = capture_events(&breaker);
    for task in tasks {
        assert!(matches!(runtime.block_on(task).unwrap(), Err(_) | Ok(Err(Error::Rejected(_)))));
    }
    assert_eq!(events.try_recv().unwrap().to, State::Open);
}
