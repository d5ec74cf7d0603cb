//! `ClientLayer` with hyper's client.

use crate::fixtures::*;
use halfopen::{Guard, Priority, State, Stopped, Verdict};
use halfopen_tower::{ClientLayer, Deadline, Idempotent, stopped_of};
use http::{Request, Response, StatusCode};
use std::future::{Ready, pending, ready};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};
use tower::limit::ConcurrencyLimit;
use tower::{Layer, Service, ServiceExt};
use tower_http::follow_redirect::FollowRedirect;

#[tokio::test]
async fn only_idempotent_requests_are_retried() {
    let (url, requests) = serve_http(|_, _| async { StatusCode::BAD_GATEWAY }).await;
    for (request, expected_attempts) in [
        (Request::get(&url), 3),
        (Request::delete(&url), 3),
        (Request::builder().method("QUERY").uri(&url), 3),
        (Request::patch(&url), 1),
        (Request::post(&url).header("Idempotency-Key", "für-7".as_bytes()), 3),
        (Request::post(&url).header("Idempotency-Key", "order-7"), 3),
        (Request::post(&url).header("Idempotency-Key", ""), 1),
        (Request::post(&url).extension(Idempotent(true)), 3),
        (Request::get(&url).extension(Idempotent(false)), 1),
    ] {
        let (initial_count, description) = (requests.get_count(), format!("{request:?}"));
        HttpClient::new(&create_policy()).send_request(request).await.unwrap();
        assert_eq!(requests.get_count() - initial_count, expected_attempts, "{description}");
    }
}

#[tokio::test]
async fn last_response_is_returned_with_stopped_extension() {
    let (url, _) = serve_http(|request_number, _| async move {
        (StatusCode::BAD_GATEWAY, request_number.to_string())
    })
    .await;
    let response = HttpClient::new(&create_policy()).send_get(&url).await.unwrap();
    let stop: Stopped = *response.extensions().get().unwrap();
    assert_eq!((stop.guard, stop.attempts), (Guard::Dependency, 3));
    assert_eq!(read_text(response).await, "3");
}

#[tokio::test]
async fn status_429_honors_retry_after_and_does_not_trip() {
    let (url, requests) = serve_http(|request_number, _| async move {
        (
            StatusCode::TOO_MANY_REQUESTS,
            [("retry-after", if request_number == 1 { "1" } else { "3600" })],
        )
    })
    .await;
    let (policy, start) = (create_single_failure_policy(), Instant::now());
    assert_eq!(HttpClient::new(&policy).send_get(&url).await.unwrap().status(), 429);
    assert!(start.elapsed() >= Duration::from_secs(1));
    assert_eq!((requests.get_count(), policy.breaker().state()), (2, State::Closed));
}

#[tokio::test]
async fn refused_connection_reports_never_sent() {
    let url = find_closed_url();
    let error =
        HttpClient::new(&create_policy()).send_request(Request::post(url)).await.unwrap_err();
    let stop = stopped_of(&error).unwrap();
    assert_eq!((stop.guard, stop.never_sent), (Guard::Dependency, true));
    assert!(std::error::Error::source(&error).unwrap().is::<hyper_util::client::legacy::Error>());
}

#[tokio::test]
async fn connect_error_after_inner_redirect_counts_as_sent() {
    let closed_url = find_closed_url();
    let see_other = (StatusCode::SEE_OTHER, [("location", closed_url.clone())]);
    let (url, requests) = serve_http(move |_, _| ready(see_other.clone())).await;
    let client =
        ClientLayer::new(create_policy()).layer(FollowRedirect::new(create_hyper_client()));
    for (url, expected_never_sent) in [(url, false), (closed_url, true)] {
        let request = Request::post(url).body(String::from("order")).unwrap();
        let stop = client.clone().oneshot(request).await.unwrap_err().stopped().unwrap();
        assert_eq!((requests.get_count(), stop.never_sent), (1, expected_never_sent));
    }
}

#[tokio::test]
async fn nested_policy_is_not_retried_and_its_rejection_is_not_a_failure() {
    let (url, _) = serve_http(|_, _| pending::<()>()).await;
    let (outer, inner) =
        (create_policy(), configure_policy().timeout(SHORT_TIMEOUT).build().unwrap());
    let client = ClientLayer::new(outer.clone()).layer(HttpClient::new(&inner).service);
    let send_get = async || {
        let request = Request::get(&url).body(axum::body::Body::empty()).unwrap();
        let stop = client.clone().oneshot(request).await.unwrap_err().stopped().unwrap();
        (stop.attempts, stop.never_sent, outer.breaker().snapshot().totals.failures)
    };
    assert_eq!(send_get().await, (1, false, 1));
    inner.breaker().force_open();
    assert_eq!(send_get().await, (1, true, 1));
}

#[tokio::test]
async fn connection_capture_of_caller_is_preserved() {
    let (url, _) = serve_http(|_, _| async {}).await;
    let mut request = Request::get(url).body(String::new()).unwrap();
    let capture = hyper_util::client::legacy::connect::capture_connection(&mut request);
    ClientLayer::new(create_policy()).layer(create_hyper_client()).oneshot(request).await.unwrap();
    assert!(capture.connection_metadata().is_some());
}

#[tokio::test]
async fn status_501_is_a_non_retryable_failure() {
    let (url, requests) = serve_http(|_, _| async { StatusCode::NOT_IMPLEMENTED }).await;
    let policy = create_policy();
    HttpClient::new(&policy).send_get(&url).await.unwrap();
    assert_eq!((requests.get_count(), policy.breaker().snapshot().totals.failures), (1, 1));
}

#[tokio::test]
async fn timeout_and_deadline_stop_a_request_without_response() {
    let (url, _) = serve_http(|_, _| pending::<()>()).await;
    let error = HttpClient::new(&configure_policy().timeout(SHORT_TIMEOUT).build().unwrap())
        .send_get(&url)
        .await
        .unwrap_err();
    assert_eq!(error.to_string(), "the call timed out after 3 attempts; the outcome is unknown");

    let request = Request::get(&url).extension(Deadline(Instant::now() + SHORT_TIMEOUT));
    let error = HttpClient::new(&create_policy()).send_request(request).await.unwrap_err();
    assert_eq!(error.stopped().unwrap().guard, Guard::Deadline);
}

#[tokio::test]
async fn low_priority_request_is_shed_before_sending() {
    let (url, requests) = serve_http(|_, _| async {}).await;
    let client =
        HttpClient::new(&configure_policy().shed_low(halfopen::Percent(0.0)).build().unwrap());
    let error = client.send_request(Request::get(&url).extension(Priority::Low)).await.unwrap_err();
    assert_eq!((error.stopped().unwrap().guard, requests.get_count()), (Guard::Shedding, 0));
    client.send_get(&url).await.unwrap();
}

#[tokio::test]
async fn custom_classifiers_override_default_verdicts() {
    let (url, requests) = serve_http(|_, _| async { StatusCode::CONFLICT }).await;
    let layer = ClientLayer::new(create_policy())
        .classify_response(
            |status, _, default_verdict| {
                if status == 409 { Verdict::FAILURE } else { default_verdict }
            },
        )
        .classify_error(|_, default_verdict| default_verdict.without_retry());
    let client = HttpClient::from_layer(layer);
    client.send_get(&url).await.unwrap();
    assert_eq!(requests.get_count(), 3);

    let url = find_closed_url();
    assert_eq!(client.send_get(&url).await.unwrap_err().stopped().unwrap().attempts, 1);
}

/// `ConcurrencyLimit` panics if it is called before `poll_ready` has succeeded.
#[tokio::test]
async fn every_attempt_waits_for_readiness() {
    let (url, requests) = serve_http(|_, _| async { StatusCode::BAD_GATEWAY }).await;
    let inner = ConcurrencyLimit::new(create_hyper_client::<String>(), 1);
    let mut client = ClientLayer::new(create_policy()).layer(inner);
    let mut second_client = client.clone();
    client.ready().await.unwrap();
    assert!(tokio::time::timeout(SHORT_TIMEOUT, second_client.ready()).await.is_err());
    drop(second_client);
    client.call(Request::get(url).body(String::new()).unwrap()).await.unwrap();
    assert_eq!(requests.get_count(), 3);
}

/// A service whose calls all fail, and whose `poll_ready` succeeds only once.
#[derive(Clone, Default)]
struct FailingService {
    readiness_polls: Counter,
}

impl Service<Request<String>> for FailingService {
    type Response = Response<String>;
    type Error = &'static str;
    type Future = Ready<Result<Response<String>, &'static str>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), &'static str>> {
        let is_first_poll = self.readiness_polls.increment_count() == 1;
        Poll::Ready(if is_first_poll { Ok(()) } else { Err("poll_ready failed") })
    }

    fn call(&mut self, _: Request<String>) -> Self::Future {
        ready(Err("connection reset"))
    }
}

/// tower requires that a service is discarded after `poll_ready` fails.
#[tokio::test]
async fn service_is_not_reused_after_poll_ready_fails() {
    let inner = FailingService::default();
    let client =
        ClientLayer::new(configure_policy().attempts(5).build().unwrap()).layer(inner.clone());
    let error = client.oneshot(Request::new(String::new())).await.unwrap_err();
    assert_eq!(std::error::Error::source(&error).unwrap().to_string(), "poll_ready failed");
    assert_eq!(inner.readiness_polls.get_count(), 2);
}
