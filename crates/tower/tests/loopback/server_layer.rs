//! `ServerLayer` with axum.

use crate::fixtures::*;
use axum::Router;
use axum::routing::get;
use halfopen::{Percent, Policy, Priority, RETRIED_HEADER, SHED_HEADER, State};
use halfopen_test_support::{MINUTE, start_attempt, wait_until_async};
use halfopen_tower::ServerLayer;
use http::{Request, StatusCode};
use std::future::pending;

#[tokio::test]
async fn low_priority_is_shed_without_tripping_client_breaker() {
    let policy = Policy::builder().bulkhead(2).shed_low(Percent(50.0)).build().unwrap();
    let layer = ServerLayer::new(policy.clone())
        .priority(|head| if head.uri == "/ads" { Priority::Low } else { Priority::High });
    let router = Router::new().route("/hang", get(pending::<()>)).fallback(async || {});
    let url = serve_router(router.layer(layer)).await;
    let client_policy = configure_policy().attempts(1).consecutive_failures(1).build().unwrap();
    let client = HttpClient::new(&client_policy);
    let get_status = async |path| client.send_get(&format!("{url}{path}")).await.unwrap().status();
    assert_eq!(get_status("/ads").await, 200);

    let first_call = tokio::spawn(client.send_get(&format!("{url}/hang")));
    wait_until_async("one slot is in use", || policy.snapshot().bulkhead_active == 1).await;
    let shed_response = client.send_get(&format!("{url}/ads")).await.unwrap();
    assert_eq!(shed_response.status(), 503);
    assert_eq!(shed_response.headers()["retry-after"], "1");
    assert!(shed_response.headers().contains_key(SHED_HEADER));
    assert_eq!(get_status("/pay").await, 200);

    let second_call = tokio::spawn(client.send_get(&format!("{url}/hang")));
    wait_until_async("two slots are in use", || policy.snapshot().bulkhead_active == 2).await;
    assert_eq!(get_status("/pay").await, 503);
    assert_eq!(client_policy.breaker().state(), State::Closed);

    // A client disconnect releases the slot.
    first_call.abort();
    second_call.abort();
    wait_until_async("all slots are released", || policy.snapshot().bulkhead_active == 0).await;
}

#[tokio::test]
async fn queued_request_is_served_when_slot_is_released() {
    let builder = Policy::builder().bulkhead(1).bulkhead_queue(1);
    let policy = builder.bulkhead_wait(MINUTE).build().unwrap();
    let url = serve_router(Router::new().layer(ServerLayer::new(policy.clone()))).await;
    let slot_holder = start_attempt(policy.request().inbound());
    let call = tokio::spawn(HttpClient::new(&create_policy()).send_get(&url));
    wait_until_async("the request is queued", || policy.snapshot().bulkhead_queued == 1).await;
    drop(slot_holder);
    assert_eq!(call.await.unwrap().unwrap().status(), 404);
}

/// Starts a proxy that responds with the status of `upstream_url`, or with 200 for `/fallback`.
async fn serve_proxy(upstream_url: String, has_server_layer: bool) -> String {
    let client =
        HttpClient::new(&configure_policy().retry_budget(None).failure_rate(None).build().unwrap());
    let router = Router::new().fallback(async move |uri: http::Uri| {
        let status = client.send_get(&upstream_url).await.unwrap().status();
        if uri == "/fallback" { StatusCode::OK } else { status }
    });
    let layer = ServerLayer::new(Policy::default());
    serve_router(if has_server_layer { router.layer(layer) } else { router }).await
}

/// Starts two proxies in front of a failing backend. Returns the outer URL and the backend's
/// request counter.
async fn serve_proxy_chain(has_server_layer: bool) -> (String, Counter) {
    let (backend_url, requests) = serve_http(|_, _| async { StatusCode::BAD_GATEWAY }).await;
    let inner_url = serve_proxy(backend_url, has_server_layer).await;
    (serve_proxy(inner_url, has_server_layer).await, requests)
}

#[tokio::test]
async fn retried_header_prevents_amplification_across_three_tiers() {
    for (has_server_layer, expected_backend_requests) in [(false, 27), (true, 3)] {
        let (url, requests) = serve_proxy_chain(has_server_layer).await;
        let response = HttpClient::new(&create_policy()).send_get(&url).await.unwrap();
        assert_eq!(response.headers().contains_key(RETRIED_HEADER), has_server_layer);
        assert_eq!(requests.get_count(), expected_backend_requests);
    }
}

#[tokio::test]
async fn retried_header_is_set_only_on_failure_after_retries() {
    let client = HttpClient::new(&configure_policy().attempts(1).build().unwrap());
    let (url, _) = serve_proxy_chain(true).await;
    let fallback_response =
        client.send_request(Request::get(format!("{url}/fallback"))).await.unwrap();
    assert!(!fallback_response.headers().contains_key(RETRIED_HEADER));

    let router = Router::new().fallback(async || StatusCode::BAD_GATEWAY);
    let url = serve_router(router.layer(ServerLayer::new(Policy::default()))).await;
    assert!(!client.send_get(&url).await.unwrap().headers().contains_key(RETRIED_HEADER));
}
