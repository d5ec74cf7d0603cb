//! One successful call through retry, bulkhead and breaker, on a policy that all threads share.

use crate::from_c;
use crate::harness::{Suite, Workload};
use halfopen::Policy;
use std::future::ready;
use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Waker};
use std::thread;
use std::time::Duration;
use tower::{Layer, Service, ServiceExt, service_fn};
use tower_resilience_bulkhead::BulkheadLayer;
use tower_resilience_circuitbreaker::CircuitBreakerLayer;
use tower_resilience_retry::RetryLayer;
use tower_resilience_timelimiter::TimeLimiterLayer;

const MAX_ATTEMPTS: u32 = 3;
const BULKHEAD_LIMIT: u32 = 1024;
/// The default of the `timeout` setting.
pub const TIMEOUT: Duration = Duration::from_secs(10);

fn handle_request(request: u64) -> Result<u64, ()> {
    Ok(black_box(request))
}

/// Polls `future` without parking, with a timer driver for this thread only. That favours the peer,
/// whose threads would otherwise park on its lock for microseconds at a time.
pub fn block_on(future: impl Future<Output = ()>) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let (_runtime_guard, mut future) = (runtime.enter(), pin!(future));
    while future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
        thread::yield_now();
    }
}

fn create_policy(timeout: Option<Duration>) -> Policy {
    Policy::builder()
        .attempts(MAX_ATTEMPTS)
        .bulkhead(BULKHEAD_LIMIT)
        .timeout(timeout)
        .build()
        .unwrap()
}

fn create_async_workload(policy: Policy) -> Workload {
    Box::new(move |call_count| {
        block_on(async {
            for index in 0..call_count {
                let request = policy.request().idempotent(true);
                assert!(request.call_async(|_| ready(handle_request(index))).await.is_ok());
            }
        });
    })
}

fn create_blocking_workload(policy: Policy) -> Workload {
    Box::new(move |call_count| {
        for index in 0..call_count {
            assert!(policy.request().idempotent(true).call(|_| handle_request(index)).is_ok());
        }
    })
}

/// Successful calls through tower-resilience's equivalent of a policy.
pub fn create_tower_stack_workload(timeout: Option<Duration>) -> Workload {
    let service = service_fn(|request| ready(handle_request(request)));
    match timeout {
        None => create_layered_workload(service),
        Some(timeout) => {
            let time_limiter = TimeLimiterLayer::builder().timeout_duration(timeout).build();
            create_layered_workload(time_limiter.layer(service))
        }
    }
}

/// tower-resilience's breaker, with a window of 100 calls and an optional slow-call rule.
pub fn create_tower_breaker(slow_after: Option<Duration>) -> CircuitBreakerLayer {
    let builder = CircuitBreakerLayer::builder().sliding_window_size(100);
    let builder = slow_after.into_iter().fold(builder, |builder, threshold| {
        builder.slow_call_duration_threshold(threshold).slow_call_rate_threshold(0.5)
    });
    builder.build().unwrap()
}

/// Successful calls through tower-resilience's breaker only.
pub fn create_tower_breaker_workload(slow_after: Option<Duration>) -> Workload {
    let breaker = create_tower_breaker(slow_after);
    create_service_workload(breaker.layer(service_fn(|request| ready(handle_request(request)))))
}

/// Wraps `service` in tower-resilience's retry, bulkhead and breaker, in the same order as a policy.
fn create_layered_workload<S>(service: S) -> Workload
where
    S: Service<u64, Response = u64, Error: Send, Future: Send> + Clone + Send + Sync + 'static,
{
    let bulkhead =
        BulkheadLayer::builder().max_concurrent_calls(BULKHEAD_LIMIT as usize).reject_when_full();
    let retry = RetryLayer::builder().max_attempts(MAX_ATTEMPTS as usize).build();
    let service = bulkhead.build().unwrap().layer(create_tower_breaker(None).layer(service));
    create_service_workload(retry.layer(service))
}

fn create_service_workload(service: impl Service<u64> + Clone + Sync + 'static) -> Workload {
    Box::new(move |call_count| {
        let mut service = service.clone();
        block_on(async {
            for index in 0..call_count {
                let Ok(service) = service.ready().await else { panic!("poll_ready failed") };
                assert!(service.call(index).await.is_ok());
            }
        });
    })
}

pub fn run_cases(suite: &mut Suite) {
    // tower-resilience has no blocking API, so both drivers are compared with its async stack.
    let drivers = [
        ("stack", create_async_workload as fn(_) -> _),
        ("stack-blocking", create_blocking_workload),
    ];
    for (driver, create_workload) in drivers {
        for (load_name, timeout) in [("healthy", None), ("healthy-timeout", Some(TIMEOUT))] {
            for thread_count in [1, 2] {
                let peers = vec![("tower-resilience", create_tower_stack_workload(timeout))];
                let case = format!("policy/{driver}/{load_name}");
                suite.run_case(&case, thread_count, create_workload(create_policy(timeout)), peers);
            }
        }
    }
    for thread_count in [1, 2] {
        let peers = vec![("tower-resilience", create_tower_stack_workload(Some(TIMEOUT)))];
        suite.run_case(
            "policy/stack/from-c",
            thread_count,
            from_c::create_policy_workload(),
            peers,
        );
    }
}
