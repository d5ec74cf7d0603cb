//! halfopen's [`Policy`](halfopen::Policy) for HTTP and gRPC.
//!
//! [`ClientLayer`] runs the requests of hyper, tonic or reqwest through a policy. [`ServerLayer`]
//! sheds load in front of axum, tonic or any other tower server. The policy makes every admission
//! and retry decision; the layers send requests and classify their results.

mod aliases;
mod classify;
mod client;
mod error;
mod grpc;
mod headers;
mod retried;
mod server;

pub use client::{
    Client, ClientLayer, Deadline, GrpcStream, Idempotent, RequestBody, ResponseBody,
};
pub use error::{Error, stopped_of};
pub use retried::pass_on;
pub use server::{Server, ServerLayer};

#[cfg(all(doctest, feature = "hyper", feature = "reqwest", feature = "tonic"))]
#[doc = include_str!("../../../docs/http.md")]
struct DocumentationExamples;
