//! The response body of the tower client.

use super::pending_call::PendingCall;
use crate::aliases::BoxError;
use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

/// A response body that yields the frames of `B` unchanged. The policy's timeout aborts it only in
/// a unary gRPC call.
pub struct ResponseBody<B> {
    inner: B,
    /// Set while a gRPC call has no verdict.
    pending_call: Option<Box<PendingCall>>,
}

impl<B> ResponseBody<B> {
    pub(super) fn new(inner: B, pending_call: Option<PendingCall>) -> Self {
        Self { inner, pending_call: pending_call.map(Box::new) }
    }
}

impl<B: Body<Data = Bytes, Error: Into<BoxError>> + Unpin> Body for ResponseBody<B> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let this = self.get_mut();
        let next = Pin::new(&mut this.inner).poll_frame(context).map_err(Into::into);
        let Some(mut call) = this.pending_call.take() else { return next };
        match &next {
            Poll::Ready(frame) if let Some(verdict) = call.classify_frame(frame.as_ref()) => {
                call.finish(Some(verdict));
            }
            Poll::Pending if call.poll_timeout(context) => call.finish_at_timeout()?,
            _ => this.pending_call = Some(call),
        }
        next
    }

    fn is_end_stream(&self) -> bool {
        self.inner.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.inner.size_hint()
    }
}

impl<B> Drop for ResponseBody<B> {
    fn drop(&mut self) {
        if let Some(call) = self.pending_call.take() {
            call.finish(None);
        }
    }
}

impl<B: fmt::Debug> fmt::Debug for ResponseBody<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}
