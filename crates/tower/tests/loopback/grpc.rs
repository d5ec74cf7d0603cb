//! Both layers with tonic.

use crate::fixtures::grpc::*;
use crate::fixtures::*;
use halfopen::{Guard, Policy, RETRIED_HEADER, SHED_HEADER, State};
use halfopen_test_support::wait_until_async;
use halfopen_tower::stopped_of;
use http::StatusCode;
use std::future::pending;
use std::time::Duration;
use tokio_stream::{StreamExt, iter, once};
use tonic::transport::Server;
use tonic::{Code, Request, Status};

/// Sends the response head, and then no message or status.
async fn send_head_only(_: usize, _: Request<String>) -> Result<MessageStream, Status> {
    Ok(box_messages(tokio_stream::pending()))
}

#[tokio::test]
async fn call_is_retried_only_with_idempotent_extension() {
    let (url, requests) = serve_grpc(|request_number, request| async move {
        if request_number < 4 {
            Err(Status::unavailable("down"))
        } else {
            Ok(box_messages(once(Ok(request.into_inner()))))
        }
    })
    .await;
    let policy = create_policy();
    let client = GrpcClient::new(&url, &policy);
    let status = client.clone().call_unary(Request::new("write".into())).await.unwrap_err();
    assert_eq!((status.code(), status.message()), (Code::Unavailable, "down"));
    assert_eq!(requests.get_count(), 1);
    assert_eq!(client.call_unary(create_idempotent_request("read")).await.unwrap(), "read");
    assert_eq!(requests.get_count(), 4);
    assert_eq!((policy.snapshot().answered, policy.snapshot().in_flight), (1, 0));
}

#[tokio::test]
async fn status_in_trailers_is_recorded_by_breaker() {
    for (message_count, code, expected_state) in [
        (0, Code::Internal, State::Open),
        (1, Code::Internal, State::Open),
        (0, Code::NotFound, State::Closed),
        // The second message records a success, so the later status is not counted.
        (2, Code::Internal, State::Closed),
    ] {
        let (url, requests) = serve_grpc(move |_, _| async move {
            // Throttling flushes the headers and each message before the status.
            let frames = vec![Ok(String::new()); message_count].into_iter();
            let frames = iter(frames.chain([Err(Status::new(code, ""))]));
            Ok(box_messages(frames.throttle(SHORT_TIMEOUT / 10)))
        })
        .await;
        let policy = create_single_failure_policy();
        let status = GrpcClient::new(&url, &policy).expect_unary_error().await;
        assert_eq!((status.code(), requests.get_count()), (code, 1));
        assert_eq!(policy.breaker().state(), expected_state);
    }
}

#[tokio::test]
async fn unary_call_times_out_after_response_head() {
    for message_count in [0, 1] {
        let (url, requests) = serve_grpc(move |_, _| async move {
            let frames = iter(vec![Ok(String::new()); message_count]);
            Ok(box_messages(frames.chain(tokio_stream::pending())))
        })
        .await;
        let policy = create_retry_until_head_policy(SHORT_TIMEOUT);
        let status = GrpcClient::new(&url, &policy).expect_unary_error().await;
        let stop = stopped_of(&status).unwrap();
        assert_eq!((status.code(), stop.guard), (Code::DeadlineExceeded, Guard::Timeout));
        assert!(!stop.never_sent && requests.get_count() > 0);
        assert!(format!("{status:?}").contains("GrpcStream"));
        let (attempts, snapshot) = (u64::from(stop.attempts), policy.snapshot());
        assert_eq!((snapshot.timeouts, snapshot.breaker.totals.failures), (attempts, attempts));
    }
}

/// tonic itself enforces `grpc-timeout` only until the response head.
#[tokio::test]
async fn grpc_timeout_applies_until_status_arrives() {
    let (url, _) = serve_grpc(send_head_only).await;
    let mut request = create_idempotent_request("");
    request.set_timeout(10 * SHORT_TIMEOUT);
    let status = GrpcClient::new(&url, &create_policy()).call_unary(request).await.unwrap_err();
    assert!(stopped_of(&status).is_none_or(|stop| stop.timed_out), "{status:?}");
    assert!(matches!(status.code(), Code::DeadlineExceeded | Code::Cancelled), "{status:?}");
}

#[tokio::test]
async fn cancelled_status_from_server_timeout_is_a_failure() {
    let server = Server::builder().timeout(SHORT_TIMEOUT);
    let (url, _) = serve_grpc_with(server, Policy::default(), |_, _| pending()).await;
    let policy = create_single_failure_policy();
    let status = GrpcClient::new(&url, &policy).expect_unary_error().await;
    assert_eq!((status.code(), policy.breaker().state()), (Code::Cancelled, State::Open));
}

#[tokio::test]
async fn response_without_grpc_status_uses_http_status_mapping() {
    for (status, expected_requests, expected_failures, expected_successes) in [
        (200, 3, 3, 0),
        (302, 3, 3, 0),
        (400, 3, 3, 0),
        (401, 1, 0, 1),
        (403, 1, 0, 1),
        (404, 1, 1, 0),
        (429, 3, 0, 0),
        (503, 3, 3, 0),
    ] {
        let send_page =
            move |_, _| async move { (StatusCode::from_u16(status).unwrap(), "proxy response") };
        let (url, requests) = serve_http(send_page).await;
        let policy = create_policy();
        GrpcClient::new(&url, &policy).expect_unary_error().await;
        let totals = policy.breaker().snapshot().totals;
        let actual = (requests.get_count(), totals.failures, totals.successes);
        assert_eq!(actual, (expected_requests, expected_failures, expected_successes), "{status}");
    }
}

#[tokio::test]
async fn second_message_disables_timeout_without_stream_extension() {
    let (url, _) = serve_grpc(|_, _| async {
        let delayed = iter(["c", "d"]).throttle(20 * SHORT_TIMEOUT);
        Ok(box_messages(iter(["a", "b"]).chain(delayed).map(|text| Ok(text.to_owned()))))
    })
    .await;
    let policy = create_retry_until_head_policy(10 * SHORT_TIMEOUT);
    let stream = GrpcClient::new(&url, &policy).open_stream(create_idempotent_request("")).await;
    let messages = stream.collect::<Result<Vec<_>, _>>().await;
    assert_eq!(messages.unwrap(), ["a", "b", "c", "d"]);
}

#[tokio::test]
async fn idle_stream_holds_no_slot_and_does_not_time_out() {
    let (url, _) = serve_grpc(|_, _| async {
        let messages = iter(["early", "late"].map(|text| Ok(text.to_owned())));
        Ok(box_messages(messages.throttle(10 * SHORT_TIMEOUT)))
    })
    .await;
    let policy = create_retry_until_head_policy(SHORT_TIMEOUT);
    let messages = GrpcClient::new(&url, &policy).open_stream(create_stream_request()).await;
    let before = policy.snapshot();
    assert_eq!((before.bulkhead_active, before.in_flight), (0, 1));
    assert_eq!(messages.collect::<Result<Vec<_>, _>>().await.unwrap(), ["early", "late"]);
    let after = policy.snapshot();
    assert_eq!((after.in_flight, after.timeouts), (0, before.timeouts));
}

#[tokio::test]
async fn stream_without_messages_is_recorded_as_cancelled() {
    let (url, _) = serve_grpc(send_head_only).await;
    let policy = create_retry_until_head_policy(SHORT_TIMEOUT);
    drop(GrpcClient::new(&url, &policy).open_stream(create_stream_request()).await);
    assert_eq!(policy.snapshot().stopped(Guard::Cancelled), 1);

    let mut messages = GrpcClient::new(&url, &policy).open_stream(create_stream_request()).await;
    let reader = tokio::spawn(async move { messages.message().await });
    wait_until_async("the stream's call is cancelled", || {
        policy.snapshot().stopped(Guard::Cancelled) == 2
    })
    .await;
    assert!(!reader.is_finished());
}

#[tokio::test]
async fn stopped_call_maps_to_grpc_status() {
    let url = find_closed_url();
    let policy = configure_policy().consecutive_failures(1).attempts(1).build().unwrap();
    for guard in [Guard::Dependency, Guard::Breaker] {
        let status = GrpcClient::new(&url, &policy).expect_unary_error().await;
        let stop = stopped_of(&status).unwrap();
        assert_eq!((stop.guard, stop.never_sent), (guard, true));
        assert_eq!((status.code(), status.message()), (Code::Unavailable, &*stop.to_string()));
    }

    let (url, _) = serve_grpc(|_, _| pending()).await;
    let client = GrpcClient::new(&url, &configure_policy().timeout(SHORT_TIMEOUT).build().unwrap());
    assert_eq!(client.expect_unary_error().await.code(), Code::DeadlineExceeded);
}

#[tokio::test]
async fn grpc_timeout_is_the_deadline_for_all_attempts() {
    let (url, requests) = serve_grpc(|request_number, request| async move {
        let mut status = Status::unavailable("");
        let pushback_ms = if request_number == 1 { "200" } else { "99000" };
        status.metadata_mut().insert("grpc-retry-pushback-ms", pushback_ms.parse().unwrap());
        let received_timeout = request.metadata().get("grpc-timeout").unwrap().clone();
        status.metadata_mut().insert("received-timeout", received_timeout);
        Err(status)
    })
    .await;
    let policy = configure_policy().retry_cap(Duration::from_secs(100)).build().unwrap();
    let mut request = create_idempotent_request("");
    request.set_timeout(Duration::from_secs(90));
    let status = GrpcClient::new(&url, &policy).call_unary(request).await.unwrap_err();
    let received_timeout = status.metadata().get("received-timeout").unwrap().to_str().unwrap();
    let timeout_us: u64 = received_timeout.strip_suffix('u').unwrap().parse().unwrap();
    assert!(
        timeout_us <= 89_800_000,
        "grpc-timeout={received_timeout} includes the 200 ms backoff"
    );
    assert_eq!((requests.get_count(), policy.snapshot().stopped(Guard::Deadline)), (2, 1));
}

#[tokio::test]
async fn full_server_sheds_without_tripping_client_breaker() {
    let server_policy = Policy::builder().bulkhead(1).build().unwrap();
    let (url, requests) = serve_grpc_with(Server::builder(), server_policy, |_, _| pending()).await;
    let policy = configure_policy().attempts(1).consecutive_failures(1).build().unwrap();
    tokio::spawn(GrpcClient::new(&url, &policy).call_unary(create_idempotent_request("")));
    wait_until_async("the first request holds the slot", || requests.get_count() == 1).await;
    let status = GrpcClient::new(&url, &policy).expect_unary_error().await;
    assert_eq!((status.code(), policy.breaker().state()), (Code::Unavailable, State::Closed));
    assert!(status.metadata().contains_key(SHED_HEADER));
    assert_eq!(status.metadata().get("grpc-retry-pushback-ms").unwrap(), "1000");
}

#[tokio::test]
async fn retried_header_prevents_retry_amplification() {
    let fail_request = |_, _| async { Err(Status::unavailable("")) };
    let (backend_url, requests) = serve_grpc(fail_request).await;
    let client = GrpcClient::new(&backend_url, &create_policy());
    let (proxy_url, _) = serve_grpc(move |_, _| {
        let call = client.clone().call_unary(create_idempotent_request(""));
        async {
            let text = call.await.map_err(|_| Status::internal("backend call failed"))?;
            Ok(box_messages(once(Ok(text))))
        }
    })
    .await;
    let status = GrpcClient::new(&proxy_url, &create_policy()).expect_unary_error().await;
    assert!(status.metadata().contains_key(RETRIED_HEADER));
    assert_eq!(requests.get_count(), 3);
}
