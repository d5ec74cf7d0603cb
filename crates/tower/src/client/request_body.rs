//! The request body types that can be sent more than once.

use super::replay::{ReplayBody, ReplayHandle};
use crate::aliases::BoxError;
use bytes::{Buf, Bytes};
use http_body::Body;
use http_body_util::combinators::{BoxBody, UnsyncBoxBody};
use http_body_util::{Empty, Full};

/// A request body that [`ClientLayer`](crate::ClientLayer) can resend.
///
/// Convert any other body with `body.map_err(Into::into).boxed_unsync()`.
pub trait RequestBody: Sized + Send + 'static {
    #[doc(hidden)]
    fn into_factory(self, replay_limit: usize) -> BodyFactory<Self>;
}

/// Creates the request body of each attempt.
pub struct BodyFactory<B>(BodySource<B>);

enum BodySource<B> {
    InMemory { body: B, clone_body: fn(&B) -> B },
    Stream { replay: ReplayHandle, wrap_body: fn(ReplayBody) -> B },
}

impl<B: Send + 'static> BodyFactory<B> {
    fn from_memory(body: B) -> Self
    where
        B: Clone,
    {
        Self(BodySource::InMemory { body, clone_body: B::clone })
    }

    pub(super) fn from_stream(body: B, replay_limit: usize, wrap_body: fn(ReplayBody) -> B) -> Self
    where
        B: Body<Data = Bytes, Error: Into<BoxError>>,
    {
        Self(BodySource::Stream { replay: ReplayHandle::new(body, replay_limit), wrap_body })
    }

    pub(super) fn create_body(&self) -> B {
        match &self.0 {
            BodySource::InMemory { body, clone_body } => clone_body(body),
            BodySource::Stream { replay, wrap_body } => wrap_body(replay.create_body()),
        }
    }

    pub(super) fn get_replay_handle(&self) -> Option<&ReplayHandle> {
        match &self.0 {
            BodySource::InMemory { .. } => None,
            BodySource::Stream { replay, .. } => Some(replay),
        }
    }
}

impl<D: Buf + Clone + Send + 'static> RequestBody for Full<D> {
    fn into_factory(self, _: usize) -> BodyFactory<Self> {
        BodyFactory::from_memory(self)
    }
}

impl<D: Send + 'static> RequestBody for Empty<D> {
    fn into_factory(self, _: usize) -> BodyFactory<Self> {
        BodyFactory::from_memory(self)
    }
}

impl RequestBody for String {
    fn into_factory(self, _: usize) -> BodyFactory<Self> {
        BodyFactory::from_memory(self)
    }
}

macro_rules! impl_streaming_body {
    ($body:ty) => {
        impl RequestBody for $body {
            fn into_factory(self, replay_limit: usize) -> BodyFactory<Self> {
                BodyFactory::from_stream(self, replay_limit, Self::new)
            }
        }
    };
}

impl_streaming_body!(BoxBody<Bytes, BoxError>);
impl_streaming_body!(UnsyncBoxBody<Bytes, BoxError>);
#[cfg(feature = "axum")]
impl_streaming_body!(axum_core::body::Body);
#[cfg(feature = "tonic")]
impl_streaming_body!(tonic::body::Body);
