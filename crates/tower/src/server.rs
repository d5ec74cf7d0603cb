//! The server layer, which sheds load and marks failures that were already retried.

use crate::aliases::BoxFuture;
use crate::classify::classify_response;
use crate::grpc;
use crate::retried::track_retries;
use halfopen::{Policy, Priority, RETRIED_HEADER, SHED_HEADER, Stopped, Verdict};
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::request::Parts;
use http::{HeaderValue, Request, Response, StatusCode};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::{fmt, mem};
use tower_layer::Layer;
use tower_service::Service;

/// The value of `SHED_HEADER` and `RETRIED_HEADER`. Clients check only that the header is present.
const MARKER_VALUE: HeaderValue = HeaderValue::from_static("1");

/// Applies a policy's bulkhead and load shedding to a server's requests.
///
/// A request holds a bulkhead slot until its handler returns a response. A rejected request gets
/// 503, or `UNAVAILABLE` in gRPC, with `halfopen-shed` and a retry delay.
#[derive(Clone)]
pub struct ServerLayer {
    policy: Policy,
    get_priority: Arc<dyn Fn(&Parts) -> Priority + Send + Sync>,
}

impl ServerLayer {
    /// Creates a layer that reads each request's [`Priority`] extension, which defaults to normal.
    pub fn new(policy: Policy) -> Self {
        let get_priority = |head: &Parts| head.extensions.get().copied().unwrap_or_default();
        Self { policy, get_priority: Arc::new(get_priority) }
    }

    /// Sets the function that returns each request's priority.
    #[must_use]
    pub fn priority(self, priority: impl Fn(&Parts) -> Priority + Send + Sync + 'static) -> Self {
        Self { get_priority: Arc::new(priority), ..self }
    }
}

impl fmt::Debug for ServerLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerLayer").field("policy", &self.policy).finish_non_exhaustive()
    }
}

impl<S> Layer<S> for ServerLayer {
    type Service = Server<S>;

    fn layer(&self, inner: S) -> Server<S> {
        Server { inner, layer: self.clone() }
    }
}

/// The service that [`ServerLayer`] creates.
#[derive(Clone, Debug)]
pub struct Server<S> {
    inner: S,
    layer: ServerLayer,
}

#[cfg(feature = "tonic")]
impl<S: tonic::server::NamedService> tonic::server::NamedService for Server<S> {
    const NAME: &'static str = S::NAME;
}

impl<S, B, R> Service<Request<B>> for Server<S>
where
    S: Service<Request<B>, Response = Response<R>, Future: Send> + Clone + Send + 'static,
    B: Send + 'static,
    R: Default,
{
    type Response = Response<R>;
    type Error = S::Error;
    type Future = BoxFuture<Result<Response<R>, S::Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        // `poll_ready` succeeded on `self.inner`, not on its clone.
        let clone = self.inner.clone();
        let mut inner = mem::replace(&mut self.inner, clone);
        let (head, body) = request.into_parts();
        let (policy, priority) = (self.layer.policy.clone(), (self.layer.get_priority)(&head));
        Box::pin(async move {
            // An inbound call has one attempt and no timeout, so it only waits for admission.
            let mut call = policy.request().inbound().priority(priority).begin();
            call.wait_for_attempt_async().await;
            if let Some(stop) = call.get_stopped() {
                return Ok(create_shed_response(&stop, grpc::is_grpc(&head.headers)));
            }
            // The block defers `inner.call`, which may itself call `pass_on`, into the scope.
            let handler = async move { inner.call(Request::from_parts(head, body)).await };
            let (mut result, retried) = track_retries(handler).await;
            let verdict = result.as_ref().map_or(Verdict::FAILURE, |response| {
                classify_response(response.status(), response.headers())
            });
            _ = call.report(verdict);
            if let Ok(response) = &mut result
                && retried
                && !verdict.is_answer
            {
                response.headers_mut().insert(RETRIED_HEADER, MARKER_VALUE);
            }
            result
        })
    }
}

fn create_shed_response<R: Default>(stop: &Stopped, is_grpc: bool) -> Response<R> {
    let retry_after_ms = stop.retry_after.unwrap_or_default().as_millis() as u64;
    let mut response = Response::new(R::default());
    let headers = response.headers_mut();
    headers.insert(SHED_HEADER, MARKER_VALUE);
    if is_grpc {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(grpc::CONTENT_TYPE));
        headers.insert(grpc::STATUS_HEADER, grpc::UNAVAILABLE.into());
        headers.insert("grpc-message", HeaderValue::from_static("the server is shedding load"));
        headers.insert("grpc-retry-pushback-ms", retry_after_ms.into());
    } else {
        headers.insert(RETRY_AFTER, retry_after_ms.div_ceil(1000).into());
        *response.status_mut() = StatusCode::SERVICE_UNAVAILABLE;
    }
    response
}
