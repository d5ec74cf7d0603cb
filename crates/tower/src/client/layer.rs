//! `ClientLayer` and its options.

use crate::aliases::DynError;
use halfopen::{Policy, Verdict};
use http::request::Parts;
use http::{HeaderMap, StatusCode};
use std::error::Error;
use std::fmt;
use std::sync::Arc;

const DEFAULT_REPLAY_LIMIT: usize = 4 << 20;

type ResponseClassifier = dyn Fn(StatusCode, &HeaderMap, Verdict) -> Verdict + Send + Sync;
type ErrorClassifier = dyn Fn(&DynError, Verdict) -> Verdict + Send + Sync;
type KeyExtractor = dyn Fn(&Parts) -> Option<String> + Send + Sync;

/// Runs a client's requests through a policy. It is a tower layer and a reqwest middleware.
///
/// It reads the request extensions [`Idempotent`](crate::Idempotent),
/// [`Deadline`](crate::Deadline), [`Priority`](halfopen::Priority) and
/// [`GrpcStream`](crate::GrpcStream). If a call stops after a failure response, the layer returns
/// that response with a [`Stopped`](halfopen::Stopped) in its extensions.
#[derive(Clone)]
pub struct ClientLayer {
    pub(super) options: Arc<LayerOptions>,
}

#[derive(Clone)]
pub(super) struct LayerOptions {
    pub policy: Policy,
    pub replay_limit: usize,
    pub extract_key: Option<Arc<KeyExtractor>>,
    pub classify_response: Arc<ResponseClassifier>,
    pub classify_error: Arc<ErrorClassifier>,
}

impl ClientLayer {
    /// Creates a layer for the dependency that `policy` protects.
    pub fn new(policy: Policy) -> Self {
        let options = LayerOptions {
            policy,
            replay_limit: DEFAULT_REPLAY_LIMIT,
            extract_key: None,
            classify_response: Arc::new(|_, _, default_verdict| default_verdict),
            classify_error: Arc::new(|_, default_verdict| default_verdict),
        };
        Self { options: Arc::new(options) }
    }

    /// Sets how many bytes of a streaming request body are buffered for a retry. A request that has
    /// sent more than `bytes` is not retried. Default: 4 MiB.
    #[must_use]
    pub fn replay_limit(mut self, bytes: usize) -> Self {
        Arc::make_mut(&mut self.options).replay_limit = bytes;
        self
    }

    /// Sets the function that returns a request's key, such as its tenant or host. Each key has a
    /// separate breaker, and `None` selects the policy's shared breaker.
    #[must_use]
    pub fn key(mut self, key: impl Fn(&Parts) -> Option<String> + Send + Sync + 'static) -> Self {
        Arc::make_mut(&mut self.options).extract_key = Some(Arc::new(key));
        self
    }

    /// Overrides the classification of responses. `classify` receives the status, the headers and
    /// the default verdict. In gRPC it receives the trailers instead, if they carry `grpc-status`.
    #[must_use]
    pub fn classify_response(
        mut self,
        classify: impl Fn(StatusCode, &HeaderMap, Verdict) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        Arc::make_mut(&mut self.options).classify_response = Arc::new(classify);
        self
    }

    /// Overrides the classification of transport errors. `classify` receives the error and the
    /// default verdict.
    #[must_use]
    pub fn classify_error(
        mut self,
        classify: impl Fn(&(dyn Error + 'static), Verdict) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        Arc::make_mut(&mut self.options).classify_error = Arc::new(classify);
        self
    }
}

impl fmt::Debug for ClientLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientLayer").field("policy", &self.options.policy).finish_non_exhaustive()
    }
}
