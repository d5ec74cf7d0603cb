//! `ClientLayer::key` selects a separate breaker for each key.

use crate::fixtures::*;
use halfopen::Guard;
use halfopen_tower::{ClientLayer, stopped_of};
use http::{Request, StatusCode};

/// `send_get` returns the response status, or the guard that stopped the call without a response.
async fn assert_keys_are_isolated(
    send_get: impl AsyncFn(ClientLayer, String) -> Result<u16, Guard>,
) {
    let (url, _) = serve_http(|_, request| async move {
        if request.uri() == "/failing" { StatusCode::BAD_GATEWAY } else { StatusCode::OK }
    })
    .await;
    let layer =
        ClientLayer::new(configure_policy().attempts(1).consecutive_failures(1).build().unwrap())
            .key(|head| Some(head.uri.path()[1..].to_owned()).filter(|tenant| !tenant.is_empty()));
    for (tenant, expected) in [
        ("failing", Ok(502)),
        ("failing", Err(Guard::Breaker)),
        ("healthy", Ok(200)),
        ("", Ok(200)),
    ] {
        assert_eq!(send_get(layer.clone(), format!("{url}/{tenant}")).await, expected, "{tenant}");
    }
}

#[tokio::test]
async fn keys_are_isolated_with_hyper() {
    assert_keys_are_isolated(async |layer, url| {
        let result = HttpClient::from_layer(layer).send_request(Request::get(url)).await;
        result
            .map(|response| response.status().as_u16())
            .map_err(|error| error.stopped().unwrap().guard)
    })
    .await;
}

#[tokio::test]
async fn keys_are_isolated_with_reqwest() {
    assert_keys_are_isolated(async |layer, url| {
        let result = create_reqwest_client(layer).get(url).send().await;
        result
            .map(|response| response.status().as_u16())
            .map_err(|error| stopped_of(&error).unwrap().guard)
    })
    .await;
}
