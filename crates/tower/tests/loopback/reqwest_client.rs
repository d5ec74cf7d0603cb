//! `ClientLayer` as a reqwest middleware.

use crate::fixtures::*;
use bytes::Bytes;
use halfopen::{Guard, Stopped};
use halfopen_test_support::find_closed_address;
use halfopen_tower::{ClientLayer, Idempotent, stopped_of};
use http::StatusCode;
use http_body::Frame;
use http_body_util::StreamBody;
use reqwest_middleware::ClientWithMiddleware;
use std::convert::Infallible;
use std::future::pending;

fn create_client() -> ClientWithMiddleware {
    create_reqwest_client(ClientLayer::new(create_policy()))
}

#[tokio::test]
async fn post_is_retried_only_with_idempotent_extension() {
    let (url, requests) = serve_http(echo_request).await;
    let response = create_client().post(&url).body("order").send().await.unwrap();
    assert_eq!(
        (response.extensions().get::<Stopped>().unwrap().attempts, requests.get_count()),
        (1, 1)
    );

    let request = create_client().post(&url).body("order").with_extension(Idempotent(true));
    let response = request.send().await.unwrap();
    assert_eq!((response.status(), requests.get_count()), (StatusCode::OK, 3));
    assert_eq!(response.text().await.unwrap(), r#"Some("5") order"#);
}

#[tokio::test]
async fn streaming_body_is_retried_within_replay_limit() {
    for (replay_limit, expected_attempts) in [(3, 3), (2, 1)] {
        let (url, requests) = serve_http(echo_request).await;
        let chunks = tokio_stream::once(Ok::<_, Infallible>(Frame::data(Bytes::from("abc"))));
        let body = StreamBody::new(chunks);
        let client =
            create_reqwest_client(ClientLayer::new(create_policy()).replay_limit(replay_limit));
        let response = client.put(url).body(reqwest::Body::wrap(body)).send().await.unwrap();
        assert_eq!(
            (response.text().await.unwrap().as_str(), requests.get_count()),
            ("None abc", expected_attempts)
        );
    }
}

#[tokio::test]
async fn connect_error_after_redirect_counts_as_sent() {
    let closed_url = find_closed_url();
    let see_other = (StatusCode::SEE_OTHER, [("location", closed_url)]);
    let (url, requests) = serve_http(move |_, _| std::future::ready(see_other.clone())).await;
    for (request, expected_total) in
        [(create_client().post(&url), 1), (create_client().get(&url), 4)]
    {
        let stop = stopped_of(&request.send().await.unwrap_err()).unwrap();
        assert_eq!((requests.get_count(), stop.never_sent), (expected_total, false));
    }
}

#[tokio::test]
async fn request_timeout_is_the_deadline_for_all_attempts() {
    let (url, _) = serve_http(|_, _| pending::<()>()).await;
    let stop =
        stopped_of(&create_client().get(url).timeout(SHORT_TIMEOUT).send().await.unwrap_err())
            .unwrap();
    assert!(stop.guard == Guard::Deadline && stop.attempts <= 1, "{stop}");
}

#[tokio::test]
async fn builder_error_is_returned_unchanged() {
    let unsupported_url = format!("ftp://{}", find_closed_address());
    let error = create_client().get(unsupported_url).send().await.unwrap_err();
    assert!(error.is_builder() && stopped_of(&error).is_none(), "{error:?}");
}
