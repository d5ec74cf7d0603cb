//! The error of a call through a policy, and fallbacks.

use super::stopped::Stopped;
use std::fmt;

/// The error of a call through a policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PolicyError<E> {
    /// The call ended without a final result. The error is the last that an attempt returned.
    Stopped(Stopped, Option<E>),
    /// This error is the final result: it was classified as a success, or as ignored.
    Inner(E),
}

impl<E: fmt::Display> fmt::Display for PolicyError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stopped(stopped, _) => stopped.fmt(f),
            Self::Inner(error) => error.fmt(f),
        }
    }
}

impl<E: std::error::Error + 'static> std::error::Error for PolicyError<E> {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Stopped(_, last_error) => last_error.as_ref().map(|error| error as _),
            Self::Inner(error) => error.source(),
        }
    }
}

/// Adds a fallback to the result of a call through a policy.
pub trait Fallback<T>: Sized {
    /// Replaces a [`PolicyError::Stopped`] with the value that `fallback` returns. `None` keeps the
    /// error. `fallback` is not called for a [`PolicyError::Inner`].
    #[must_use]
    fn fallback(self, fallback: impl FnOnce(&Stopped) -> Option<T>) -> Self;
}

impl<T, E> Fallback<T> for Result<T, PolicyError<E>> {
    fn fallback(self, fallback: impl FnOnce(&Stopped) -> Option<T>) -> Self {
        match &self {
            Err(PolicyError::Stopped(stopped, _)) => fallback(stopped).map_or(self, Ok),
            _ => self,
        }
    }
}
