//! `ClientLayer` as a reqwest middleware.

use super::driver::run_call;
use super::layer::ClientLayer;
use super::replay::ReplayHandle;
use super::request_body::BodyFactory;
use super::request_options::RequestOptions;
use super::transport::Transport;
use crate::aliases::{BoxError, DynError};
use crate::classify::{classify_error, classify_response};
use crate::error::Error;
use halfopen::Verdict;
use http::request::Parts;
use http::{Extensions, HeaderMap, StatusCode};
use reqwest::{Body, Request, Response};
use reqwest_middleware::{Middleware, Next};
use std::time::Duration;

#[async_trait::async_trait]
impl Middleware for ClientLayer {
    async fn handle(
        &self,
        mut request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let layer_options = &*self.options;
        let key = (layer_options.extract_key.as_ref())
            .and_then(|extract_key| extract_key(&create_head(&request, extensions)));
        let timeout = request.timeout().copied();
        let options =
            &RequestOptions::new(request.method(), request.headers(), extensions, timeout, key);
        let body_factory = request
            .body_mut()
            .take_if(|body| options.idempotent && body.as_bytes().is_none())
            .map(|body| BodyFactory::from_stream(body, layer_options.replay_limit, Body::wrap));
        let mut transport =
            ReqwestTransport { request: Some(request), body_factory, options, extensions, next };
        let mut call = options.begin_call(&layer_options.policy);
        run_call(&mut call, &mut transport, layer_options).await.map_err(convert_error)
    }
}

fn create_head(request: &Request, extensions: &Extensions) -> Parts {
    let (mut head, ()) = http::Request::new(()).into_parts();
    head.method = request.method().clone();
    head.uri = request.url().as_str().parse().unwrap_or_default();
    head.headers = request.headers().clone();
    head.extensions = extensions.clone();
    head
}

/// Returns the original `reqwest::Error` if `error` has no `Stopped`, and otherwise wraps `error`.
fn convert_error(error: Error) -> reqwest_middleware::Error {
    match error {
        Error { stop: None, source: Some(source) } => match source.downcast::<reqwest::Error>() {
            Ok(error) => (*error).into(),
            Err(source) => reqwest_middleware::Error::middleware(Error::from_source(source)),
        },
        error => reqwest_middleware::Error::middleware(error),
    }
}

struct ReqwestTransport<'a> {
    /// The request of the next attempt.
    request: Option<Request>,
    /// Set for an idempotent request with a streaming body, which `try_clone` cannot copy.
    body_factory: Option<BodyFactory<Body>>,
    options: &'a RequestOptions,
    extensions: &'a mut Extensions,
    next: Next<'a>,
}

impl Transport for ReqwestTransport<'_> {
    type Response = Response;

    async fn send_attempt(&mut self, _: Option<Duration>) -> Result<Response, BoxError> {
        let mut request = self.request.take().expect("only an idempotent request is retried");
        if self.options.idempotent {
            self.request = request.try_clone();
        }
        if let Some(body_factory) = &self.body_factory {
            *request.body_mut() = Some(body_factory.create_body());
        }
        // reqwest's timeout also covers the response body, and must not restart on a retry.
        if request.timeout().is_some() {
            *request.timeout_mut() = self.options.get_remaining_time();
        }
        self.next.clone().run(request, self.extensions).await.map_err(|error| match error {
            reqwest_middleware::Error::Reqwest(error) => error.into(),
            reqwest_middleware::Error::Middleware(error) => error.into(),
        })
    }

    fn get_replay_handle(&self) -> Option<&ReplayHandle> {
        self.body_factory.as_ref()?.get_replay_handle()
    }

    fn classify_head(response: &Response) -> Option<(StatusCode, &HeaderMap, Verdict)> {
        let (status, headers) = (response.status(), response.headers());
        Some((status, headers, classify_response(status, headers)))
    }

    fn classify_error(&self, error: &DynError) -> Verdict {
        let mut verdict = classify_error(error);
        // reqwest follows redirects and does not report which hop failed to connect, so the server
        // may have processed the request and responded with 303.
        verdict.sent = true;
        verdict
    }

    fn get_extensions_mut(response: &mut Response) -> &mut Extensions {
        response.extensions_mut()
    }
}
