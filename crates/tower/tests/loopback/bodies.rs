//! Replay of request bodies, and the lifetime of response bodies.

use crate::fixtures::*;
use axum::body::Body;
use bytes::Bytes;
use halfopen::{State, Stopped, Verdict};
use halfopen_test_support::{HOUR, wait_until_async};
use halfopen_tower::{ClientLayer, ResponseBody};
use http::{Request, Response, StatusCode};
use http_body_util::{BodyExt, Full};
use std::convert::Infallible;
use std::future::pending;
use std::sync::{Arc, Mutex};
use tower::{Layer, ServiceExt, service_fn};

// reqwest's `Body::wrap`, for example, requires a `Sync` body.
const _: () = {
    const fn assert_send_sync<T: Send + Sync>() {}
    assert_send_sync::<ResponseBody<String>>();
};

#[tokio::test]
async fn in_memory_body_is_resent_above_replay_limit() {
    let (url, _) = serve_http(echo_request).await;
    let client = ClientLayer::new(create_policy()).replay_limit(1).layer(create_hyper_client());
    let request = Request::put(url).body(Full::new(Bytes::from("order"))).unwrap();
    let response = client.oneshot(request).await.unwrap();
    assert_eq!(response.status(), 200);
    assert_eq!(read_text(response).await, r#"Some("5") order"#);
}

#[tokio::test]
async fn replayed_body_preserves_content_length() {
    for (body, expected_echo) in [("order", r#"Some("5") order"#), ("", "None ")] {
        let (url, requests) = serve_http(echo_request).await;
        let client = HttpClient::new(&create_policy());
        let response = client.send_body(Request::get(url), Body::from(body)).await.unwrap();
        assert_eq!((read_text(response).await.as_str(), requests.get_count()), (expected_echo, 3));
    }
}

#[tokio::test]
async fn streaming_body_above_replay_limit_is_sent_completely_and_not_retried() {
    for (replay_limit, expected_attempts) in [(6, 3), (5, 1)] {
        let (url, requests) = serve_http(echo_request).await;
        let (sender, body) = create_streaming_body();
        sender.send_data(b"abc");
        sender.send_data(b"def");
        drop(sender);
        let client =
            HttpClient::from_layer(ClientLayer::new(create_policy()).replay_limit(replay_limit));
        let response = client.send_body(Request::put(url), body).await;
        assert_eq!(read_text(response.unwrap()).await, "None abcdef");
        assert_eq!(requests.get_count(), expected_attempts);
    }
}

#[tokio::test]
async fn timeout_is_retried_only_within_replay_limit() {
    let read_body_and_hang = service_fn(async |request: Request<Body>| {
        assert_eq!(read_text(request).await, "order");
        pending::<Result<Response<Body>, Infallible>>().await
    });
    for (replay_limit, expected_attempts) in [(5, 3), (4, 1)] {
        let policy = configure_policy().timeout(SHORT_TIMEOUT).build().unwrap();
        let client = ClientLayer::new(policy).replay_limit(replay_limit).layer(read_body_and_hang);
        let error = client.oneshot(Request::new(Body::from("order"))).await.unwrap_err();
        assert_eq!(error.stopped().unwrap().attempts, expected_attempts);
    }
}

#[tokio::test]
async fn retry_replays_and_continues_partially_sent_body() {
    let (url, requests) = serve_http(|request_number, mut request| async move {
        if request_number == 3 {
            return echo_request(request_number, request).await;
        }
        request.body_mut().frame().await;
        tokio::spawn(request.collect());
        (StatusCode::BAD_GATEWAY, String::new())
    })
    .await;
    let (sender, body) = create_streaming_body();
    let call = tokio::spawn(HttpClient::new(&create_policy()).send_body(Request::put(url), body));
    sender.send_data(b"abc");
    wait_until_async("the third attempt arrives", || requests.get_count() == 3).await;
    sender.send_data(b"def");
    drop(sender);
    assert_eq!(read_text(call.await.unwrap().unwrap()).await, "None abcdef");
}

#[tokio::test]
async fn request_body_error_is_not_a_dependency_failure() {
    let (url, _) = serve_http(|_, request| async { drop(request.collect().await) }).await;
    let (sender, body) = create_streaming_body();
    sender.send_error("disk read error");
    let policy = create_single_failure_policy();
    let error = HttpClient::new(&policy).send_body(Request::put(url), body).await.unwrap_err();
    assert_eq!(error.stopped(), None);
    assert_eq!((policy.snapshot().retries, policy.breaker().state()), (0, State::Closed));
}

#[tokio::test]
async fn request_body_is_not_polled_after_panic() {
    let (url, _) = serve_http(|_, request| async { drop(request.collect().await) }).await;
    let reads = Counter::default();
    let body_reads = reads.clone();
    let frames = std::iter::from_fn(move || -> Option<std::io::Result<Bytes>> {
        panic!("injected panic in read {}", body_reads.increment_count())
    });
    let body = Body::from_stream(tokio_stream::iter(frames));
    let policy = create_policy();
    let layer = ClientLayer::new(policy.clone()).classify_error(|_, _| Verdict::FAILURE);
    HttpClient::from_layer(layer).send_body(Request::put(url), body).await.unwrap_err();
    assert_eq!((reads.get_count(), policy.snapshot().retries), (1, 0));
}

#[tokio::test]
async fn discarded_response_is_closed_before_backoff() {
    let senders = Arc::new(Mutex::new(Vec::new()));
    let server_senders = senders.clone();
    let (url, _) = serve_http(move |_, _| {
        let (sender, body) = create_streaming_body();
        server_senders.lock().unwrap().push(sender);
        async { (StatusCode::BAD_GATEWAY, [("retry-after", "3000")], body) }
    })
    .await;
    let policy = configure_policy().retry_cap(HOUR).build().unwrap();
    let call = tokio::spawn(HttpClient::new(&policy).send_get(&url));
    let is_closed = || senders.lock().unwrap().first().is_some_and(BodySender::is_closed);
    wait_until_async("the first response is closed", is_closed).await;
    assert!(!call.is_finished());
}

#[tokio::test]
async fn timeout_does_not_abort_http_response_body() {
    let (url, _) = serve_http(|_, _| async {
        let (sender, body) = create_streaming_body();
        tokio::spawn(async move {
            tokio::time::sleep(10 * SHORT_TIMEOUT).await;
            sender.send_data(b"late");
        });
        body
    })
    .await;
    let policy = create_retry_until_head_policy(SHORT_TIMEOUT);
    let response = HttpClient::new(&policy).send_get(&url).await.unwrap();
    assert!(response.extensions().get::<Stopped>().is_none());
    assert_eq!(read_text(response).await, "late");
}
