//! The client's error type.

use crate::aliases::{BoxError, DynError};
use halfopen::Stopped;
use std::error::Error as StdError;
use std::{fmt, iter};

/// The error of a call that produced no response. Its source is the last attempt's error, if any.
#[derive(Debug)]
pub struct Error {
    pub(crate) stop: Option<Stopped>,
    pub(crate) source: Option<BoxError>,
}

impl Error {
    /// Returns which guard ended the call, and whether the request may have been sent. Returns
    /// `None` for a client-side error, such as a failure to read the request body.
    pub fn stopped(&self) -> Option<Stopped> {
        self.stop
    }

    pub(crate) fn from_source(source: impl Into<BoxError>) -> Self {
        Self { stop: None, source: Some(source.into()) }
    }

    #[cfg(not(feature = "tonic"))]
    pub(crate) fn with_grpc_status(self) -> Self {
        self
    }

    /// Inserts a `Status` at the start of the source chain, which tonic searches for one.
    #[cfg(feature = "tonic")]
    pub(crate) fn with_grpc_status(self) -> Self {
        use halfopen::Guard;
        let Some(stop) = self.stop else { return self };
        let code = match stop.guard {
            Guard::Timeout | Guard::Deadline => tonic::Code::DeadlineExceeded,
            Guard::Bulkhead | Guard::Shedding => tonic::Code::ResourceExhausted,
            Guard::Cancelled => tonic::Code::Cancelled,
            Guard::Dependency | Guard::Budget | Guard::Breaker => tonic::Code::Unavailable,
        };
        let mut status = tonic::Status::new(code, stop.to_string());
        if let Some(source) = self.source {
            status.set_source(source.into());
        }
        Self { stop: Some(stop), source: Some(status.into()) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.stop {
            Some(stop) => stop.fmt(f),
            None => f.write_str("the request failed with a client-side error"),
        }
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&DynError> {
        self.source.as_deref().map(|source| source as _)
    }
}

/// Finds the [`Stopped`] in the source chain of `error`, which may be an [`Error`], a tonic
/// `Status`, a reqwest-middleware error, or any error that wraps one of those.
pub fn stopped_of(error: &(dyn StdError + 'static)) -> Option<Stopped> {
    iterate_chain(error).find_map(|error| {
        // This variant's `source` skips the error that it wraps.
        #[cfg(feature = "reqwest")]
        if let Some(reqwest_middleware::Error::Middleware(error)) = error.downcast_ref() {
            return stopped_of(error.as_ref());
        }
        error.downcast_ref::<Error>()?.stop
    })
}

/// Iterates over `error` and its sources, outermost first.
pub(crate) fn iterate_chain(error: &DynError) -> impl Iterator<Item = &DynError> {
    iter::successors(Some(error), |&error| error.source())
}
