//! A gRPC call between its response head and the status in its trailers.
//!
//! The wire format does not distinguish a unary call from a stream, so the head is returned at
//! once. The response body then owns the call, and reports each verdict to the breaker before it
//! yields the frame that caused it.

use super::layer::LayerOptions;
use crate::aliases::BoxError;
use crate::classify::{classify_error, classify_grpc_response};
use crate::error::Error;
use crate::grpc::MessageDetector;
use crate::retried::pass_on;
use bytes::Bytes;
use halfopen::{Call, Step, Stopped, Verdict};
use http::{HeaderMap, StatusCode};
use http_body::Frame;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Context;
use tokio::time::{Instant, Sleep, sleep_until};

const STATUS_TIMEOUT_MESSAGE: &str =
    "timed out waiting for grpc-status: add the `GrpcStream` extension to a streaming request";

/// A call whose last attempt has no verdict yet.
pub(super) struct PendingCall {
    call: Call<'static>,
    layer_options: Arc<LayerOptions>,
    attempt_timer: Option<Pin<Box<Sleep>>>,
    /// Whether the request has the `GrpcStream` extension.
    is_stream: bool,
    messages: MessageDetector,
}

impl PendingCall {
    pub fn new(
        mut call: Call<'static>,
        layer_options: Arc<LayerOptions>,
        attempt_deadline: Option<Instant>,
        is_stream: bool,
    ) -> Self {
        call.commit();
        let attempt_timer = attempt_deadline.map(|deadline| Box::pin(sleep_until(deadline)));
        Self { call, layer_options, attempt_timer, is_stream, messages: MessageDetector::default() }
    }

    /// Returns the call's verdict if `frame` determines it. `frame` is `None` at the body's end.
    pub fn classify_frame(
        &mut self,
        frame: Option<&Result<Frame<Bytes>, BoxError>>,
    ) -> Option<Verdict> {
        match frame {
            None => Some(self.classify_trailers(&HeaderMap::new())),
            Some(Err(error)) => {
                Some((self.layer_options.classify_error)(&**error, classify_error(&**error)))
            }
            Some(Ok(frame)) if let Some(chunk) = frame.data_ref() => {
                self.messages.scan_chunk(chunk);
                // A second message identifies a stream, whose status may never arrive.
                self.messages.has_second_message().then_some(Verdict::SUCCESS)
            }
            Some(Ok(frame)) => {
                frame.trailers_ref().map(|trailers| self.classify_trailers(trailers))
            }
        }
    }

    fn classify_trailers(&self, trailers: &HeaderMap) -> Verdict {
        let default_verdict = classify_grpc_response(StatusCode::OK, trailers);
        (self.layer_options.classify_response)(StatusCode::OK, trailers, default_verdict)
    }

    /// Returns whether the attempt has timed out, and otherwise registers `context` for the timeout.
    pub fn poll_timeout(&mut self, context: &mut Context<'_>) -> bool {
        self.attempt_timer.as_mut().is_some_and(|timer| timer.as_mut().poll(context).is_ready())
    }

    /// Ends the call at its timeout. A unary call fails. A stream remains readable, and its call
    /// ends only so that it does not hold a probe indefinitely.
    pub fn finish_at_timeout(self) -> Result<(), Error> {
        if self.is_stream {
            self.finish(None);
            return Ok(());
        }
        let stop = self.finish(Some(Verdict::TIMEOUT));
        Err(Error { stop, source: Some(STATUS_TIMEOUT_MESSAGE.into()) }.with_grpc_status())
    }

    /// Ends the call with `verdict`. If that is `None`, the call succeeds if a complete message has
    /// arrived, and is cancelled otherwise.
    pub fn finish(mut self, verdict: Option<Verdict>) -> Option<Stopped> {
        let step = match verdict {
            Some(verdict) => self.call.report(verdict),
            None if self.messages.has_complete_message() => self.call.report(Verdict::SUCCESS),
            None => self.call.cancel(),
        };
        let Step::Stopped(stop) = step else { return None };
        pass_on(&stop);
        Some(stop)
    }
}
