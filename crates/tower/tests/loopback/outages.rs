//! Retry amplification, isolation and recovery when a dependency fails.

use crate::fixtures::*;
use halfopen::{Builder, Guard, ManualClock, Policy, State, Stopped};
use halfopen_test_support::wait_until_async;
use http::{Request, StatusCode};
use std::future::pending;
use std::time::Duration;

/// Returns the number of requests per call at a server that fails 80% of requests.
async fn measure_amplification(policy: Builder<Policy>) -> f64 {
    const CALL_COUNT: usize = 1500;
    let (url, requests) = serve_http(|request_number, _| async move {
        let fails = fastrand::Rng::with_seed(request_number as u64).f64() < 0.8;
        if fails { StatusCode::INTERNAL_SERVER_ERROR } else { StatusCode::OK }
    })
    .await;
    // `retry_floor` accrues with time, so the clock is frozen.
    let policy = policy.attempts(4).failure_rate(None).clock(&ManualClock::new());
    let client = HttpClient::new(&policy.build().unwrap());
    for _ in 0..CALL_COUNT {
        client.send_get(&url).await.unwrap();
    }
    requests.get_count() as f64 / CALL_COUNT as f64
}

#[tokio::test]
async fn four_attempts_without_budget_nearly_triple_the_load() {
    let amplification = measure_amplification(configure_policy().retry_budget(None)).await;
    println!("amplification with no budget: {amplification:.3}x");
    assert!((amplification - 2.952).abs() < 0.1, "{amplification}");
}

#[tokio::test]
async fn default_budget_adds_ten_percent_load() {
    let amplification = measure_amplification(configure_policy()).await;
    println!("amplification with the default budget: {amplification:.3}x");
    assert!((1.09..=1.15).contains(&amplification), "{amplification}");
}

#[tokio::test]
async fn hung_dependency_fills_only_its_own_bulkhead() {
    let (hung_url, hung_requests) = serve_http(|_, _| pending::<()>()).await;
    let (healthy_url, _) = serve_http(|_, _| async {}).await;
    let [hung_policy, healthy_policy] =
        [(); 2].map(|()| configure_policy().bulkhead(4).build().unwrap());
    let hung_calls =
        [(); 4].map(|()| tokio::spawn(HttpClient::new(&hung_policy).send_get(&hung_url)));
    wait_until_async("four requests are in flight", || hung_requests.get_count() == 4).await;

    for _ in 0..30 {
        let stop =
            HttpClient::new(&hung_policy).send_get(&hung_url).await.unwrap_err().stopped().unwrap();
        assert_eq!((stop.guard, stop.never_sent), (Guard::Bulkhead, true));
        let response = HttpClient::new(&healthy_policy).send_get(&healthy_url).await.unwrap();
        assert_eq!(response.status(), 200);
    }
    assert_eq!((hung_requests.get_count(), hung_policy.breaker().state()), (4, State::Closed));

    hung_calls.iter().for_each(|call| call.abort());
    wait_until_async("all slots are released", || hung_policy.snapshot().bulkhead_active == 0)
        .await;
}

#[tokio::test]
async fn status_404_does_not_trip_and_closes_breaker_after_outage() {
    let (url, requests) = serve_http(|_, request| async move {
        if request.uri() == "/down" { StatusCode::BAD_GATEWAY } else { StatusCode::NOT_FOUND }
    })
    .await;
    let clock = ManualClock::new();
    let policy = configure_policy().clock(&clock).build().unwrap();
    let (client, get_state) = (HttpClient::new(&policy), || policy.breaker().state());
    for _ in 0..100 {
        assert_eq!(client.send_get(&url).await.unwrap().status(), 404);
    }
    assert_eq!((requests.get_count(), get_state()), (100, State::Closed));

    for _ in 0..200 {
        drop(client.send_get(&format!("{url}/down")).await);
    }
    let count_while_open = requests.get_count();
    assert_eq!(client.send_get(&url).await.unwrap_err().stopped().unwrap().guard, Guard::Breaker);
    assert_eq!((requests.get_count(), get_state()), (count_while_open, State::Open));

    clock.advance(Duration::from_secs(600));
    for _ in 0..20 {
        assert_eq!(client.send_get(&url).await.unwrap().status(), 404);
    }
    assert_eq!(get_state(), State::Closed);
}

#[tokio::test]
async fn post_is_not_retried() {
    let (url, requests) = serve_http(|_, _| async { StatusCode::SERVICE_UNAVAILABLE }).await;
    let response =
        HttpClient::new(&create_policy()).send_request(Request::post(url)).await.unwrap();
    let stop: &Stopped = response.extensions().get().unwrap();
    assert_eq!((requests.get_count(), stop.attempts, stop.never_sent), (1, 1, false));
}
