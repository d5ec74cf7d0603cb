//! Per-request options, read from the method, headers and extensions.

use crate::grpc;
use crate::headers::get_header;
use halfopen::{Call, Policy, Priority, is_idempotent};
use http::{Extensions, HeaderMap, Method};
use std::time::{Duration, Instant};

/// A request extension that declares whether the request is safe to retry. It overrides the method
/// and the `Idempotency-Key` header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Idempotent(pub bool);

/// A request extension that sets a deadline for all attempts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deadline(pub Instant);

/// A request extension that declares a streaming gRPC response, which the attempt timeout does not
/// abort. Without it, the timeout applies until the status or a second message arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GrpcStream;

pub(super) struct RequestOptions {
    pub idempotent: bool,
    priority: Priority,
    deadline: Option<Instant>,
    key: Option<String>,
}

impl RequestOptions {
    /// The deadline is the earliest of `Deadline`, `grpc-timeout` and `client_timeout`, which is
    /// the client library's timeout for this request.
    pub fn new(
        method: &Method,
        headers: &HeaderMap,
        extensions: &Extensions,
        client_timeout: Option<Duration>,
        key: Option<String>,
    ) -> Self {
        let idempotent = match extensions.get() {
            Some(&Idempotent(idempotent)) => idempotent,
            None => is_idempotent(method.as_str(), get_header(headers, "idempotency-key")),
        };
        let deadline = [client_timeout, grpc::get_timeout(headers)]
            .into_iter()
            .flatten()
            .filter_map(|timeout| Instant::now().checked_add(timeout))
            .chain(extensions.get().map(|&Deadline(deadline)| deadline))
            .min();
        Self { idempotent, priority: extensions.get().copied().unwrap_or_default(), deadline, key }
    }

    pub fn get_remaining_time(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    pub fn begin_call<'a>(&'a self, policy: &'a Policy) -> Call<'a> {
        let mut request = policy.request().idempotent(self.idempotent).priority(self.priority);
        if let Some(key) = &self.key {
            request = request.key(key);
        }
        request.within(self.get_remaining_time()).begin()
    }
}
