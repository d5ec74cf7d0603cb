//! The interface to a client library.

use super::replay::ReplayHandle;
use crate::aliases::{BoxError, DynError};
use halfopen::Verdict;
use http::{Extensions, HeaderMap, StatusCode};
use std::time::Duration;

/// Sends the attempts of one request through a client library.
pub trait Transport: Send {
    type Response: Send;

    /// Sends one attempt. The caller enforces `timeout` until the response head arrives.
    fn send_attempt(
        &mut self,
        timeout: Option<Duration>,
    ) -> impl Future<Output = Result<Self::Response, BoxError>> + Send;

    /// Returns the handle of the request body, if it is a stream that is buffered for retries.
    fn get_replay_handle(&self) -> Option<&ReplayHandle>;

    /// Returns whether the client can send another attempt.
    fn is_usable(&self) -> bool {
        true
    }

    /// Returns the status, headers and default verdict of `response`, or `None` if its gRPC status
    /// follows in the trailers.
    fn classify_head(response: &Self::Response) -> Option<(StatusCode, &HeaderMap, Verdict)>;

    /// Returns the default verdict for the last attempt's `error`.
    fn classify_error(&self, error: &DynError) -> Verdict;

    fn get_extensions_mut(response: &mut Self::Response) -> &mut Extensions;
}
