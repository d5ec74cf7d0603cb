//! `ClientLayer` as a tower layer.

use super::connection::ConnectionTracker;
use super::driver::run_call;
use super::layer::{ClientLayer, LayerOptions};
use super::pending_call::PendingCall;
use super::replay::ReplayHandle;
use super::request_body::{BodyFactory, RequestBody};
use super::request_options::{GrpcStream, RequestOptions};
use super::response_body::ResponseBody;
use super::transport::Transport;
use crate::aliases::{BoxError, BoxFuture, DynError};
use crate::classify::{classify_error, classify_grpc_response, classify_response};
use crate::error::Error;
use crate::grpc;
use bytes::Bytes;
use halfopen::Verdict;
use http::request::Parts;
use http::{Extensions, HeaderMap, Request, Response, StatusCode};
use http_body::Body;
use std::future::poll_fn;
use std::mem;
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::time::Instant;
use tower_layer::Layer;
use tower_service::Service;

/// The service that [`ClientLayer`] creates.
#[derive(Clone, Debug)]
pub struct Client<S> {
    inner: S,
    layer: ClientLayer,
}

impl<S> Layer<S> for ClientLayer {
    type Service = Client<S>;

    fn layer(&self, inner: S) -> Client<S> {
        Client { inner, layer: self.clone() }
    }
}

impl<S, B, R> Service<Request<B>> for Client<S>
where
    S: Service<Request<B>, Response = Response<R>, Error: Into<BoxError>, Future: Send>,
    S: Clone + Send + 'static,
    B: RequestBody,
    R: Body<Data = Bytes> + Send + 'static,
{
    type Response = Response<ResponseBody<R>>;
    type Error = Error;
    type Future = BoxFuture<Result<Self::Response, Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Error>> {
        self.inner.poll_ready(context).map_err(Error::from_source)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        // `poll_ready` succeeded on `self.inner`, not on its clone.
        let clone = self.inner.clone();
        let inner = mem::replace(&mut self.inner, clone);
        let layer_options = self.layer.options.clone();
        let (head, body) = request.into_parts();
        let key = layer_options.extract_key.as_ref().and_then(|extract_key| extract_key(&head));
        let options = RequestOptions::new(&head.method, &head.headers, &head.extensions, None, key);
        if !grpc::is_grpc(&head.headers) {
            return Box::pin(async move {
                let mut transport = HttpTransport::new(inner, head, body, &options, &layer_options);
                let mut call = options.begin_call(&layer_options.policy);
                let response = run_call(&mut call, &mut transport, &layer_options).await?;
                Ok(response.map(|body| ResponseBody::new(body, None)))
            });
        }
        Box::pin(async move {
            let is_stream = head.extensions.get::<GrpcStream>().is_some();
            let mut call = options.begin_call(&layer_options.policy);
            let mut transport = GrpcTransport::new(inner, head, body, &options, &layer_options);
            let result = run_call(&mut call, &mut transport, &layer_options).await;
            let response = result.map_err(Error::with_grpc_status)?;
            let pending_call = call.get_running_attempt().is_some().then(|| {
                let (call, deadline) = (call.into_owned(), transport.attempt_deadline);
                PendingCall::new(call, layer_options.clone(), deadline, is_stream)
            });
            Ok(response.map(|body| ResponseBody::new(body, pending_call)))
        })
    }
}

type HttpTransport<'a, S, B> = TowerTransport<'a, S, B, false>;
type GrpcTransport<'a, S, B> = TowerTransport<'a, S, B, true>;

struct TowerTransport<'a, S, B, const IS_GRPC: bool> {
    inner: S,
    options: &'a RequestOptions,
    /// The request of the first attempt, for which `inner` is already ready.
    first_request: Option<Request<B>>,
    /// The source of each retry's request. `None` if the request is not idempotent.
    retry_template: Option<(Parts, BodyFactory<B>)>,
    /// tower requires that a service is discarded after `poll_ready` fails.
    poll_ready_failed: bool,
    /// When the last attempt times out. Set only for gRPC.
    attempt_deadline: Option<Instant>,
    connection_tracker: Option<ConnectionTracker>,
}

impl<'a, S, B: RequestBody, const IS_GRPC: bool> TowerTransport<'a, S, B, IS_GRPC> {
    fn new(
        inner: S,
        head: Parts,
        body: B,
        options: &'a RequestOptions,
        layer_options: &LayerOptions,
    ) -> Self {
        let (body, retry_template) = if options.idempotent {
            let body_factory = body.into_factory(layer_options.replay_limit);
            (body_factory.create_body(), Some((head.clone(), body_factory)))
        } else {
            (body, None)
        };
        Self {
            inner,
            options,
            first_request: Some(Request::from_parts(head, body)),
            retry_template,
            poll_ready_failed: false,
            attempt_deadline: None,
            connection_tracker: None,
        }
    }
}

impl<S, B, R, const IS_GRPC: bool> Transport for TowerTransport<'_, S, B, IS_GRPC>
where
    S: Service<Request<B>, Response = Response<R>, Error: Into<BoxError>, Future: Send> + Send,
    B: RequestBody,
    R: Send,
{
    type Response = Response<R>;

    async fn send_attempt(&mut self, timeout: Option<Duration>) -> Result<Response<R>, BoxError> {
        if IS_GRPC {
            self.attempt_deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        }
        let mut request = match self.first_request.take() {
            Some(request) => request,
            None => {
                let ready = poll_fn(|context| self.inner.poll_ready(context).map_err(Into::into));
                ready.await.inspect_err(|_| self.poll_ready_failed = true)?;
                let (head, body_factory) =
                    self.retry_template.as_ref().expect("only an idempotent request is retried");
                Request::from_parts(head.clone(), body_factory.create_body())
            }
        };
        if IS_GRPC && let Some(remaining) = self.options.get_remaining_time() {
            grpc::set_timeout(request.headers_mut(), remaining);
        }
        self.connection_tracker = Some(ConnectionTracker::attach_to(request.extensions_mut()));
        self.inner.call(request).await.map_err(Into::into)
    }

    fn get_replay_handle(&self) -> Option<&ReplayHandle> {
        let (_, body_factory) = self.retry_template.as_ref()?;
        body_factory.get_replay_handle()
    }

    fn is_usable(&self) -> bool {
        !self.poll_ready_failed
    }

    fn classify_head(response: &Response<R>) -> Option<(StatusCode, &HeaderMap, Verdict)> {
        let (status, headers) = (response.status(), response.headers());
        if IS_GRPC && grpc::is_status_pending(status, headers) {
            return None;
        }
        let classify = if IS_GRPC { classify_grpc_response } else { classify_response };
        Some((status, headers, classify(status, headers)))
    }

    fn classify_error(&self, error: &DynError) -> Verdict {
        let mut verdict = classify_error(error);
        verdict.sent |=
            self.connection_tracker.as_ref().is_some_and(ConnectionTracker::may_have_connected);
        verdict
    }

    fn get_extensions_mut(response: &mut Response<R>) -> &mut Extensions {
        response.extensions_mut()
    }
}
