//! The options of one call.

use super::admission::Priority;
use super::call::{Call, RequestOptions};
use super::handle::Policy;
use std::borrow::Cow;
use std::time::Duration;

impl Policy {
    /// Starts building a call. It is retried only if it is marked as idempotent.
    #[inline]
    pub fn request(&self) -> Request<'_> {
        Request { policy: self, options: RequestOptions::default(), time_limit: None }
    }
}

/// The options of a call through a [`Policy`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Request<'a> {
    policy: &'a Policy,
    options: RequestOptions<'a>,
    time_limit: Option<Duration>,
}

impl<'a> Request<'a> {
    /// Declares whether the call is safe to repeat. Only an idempotent call is retried.
    #[inline]
    pub fn idempotent(mut self, is_idempotent: bool) -> Self {
        self.options.is_idempotent = is_idempotent;
        self
    }

    /// Sets the priority for load shedding and queueing. Default: normal.
    #[inline]
    pub fn priority(mut self, priority: Priority) -> Self {
        self.options.priority = priority;
        self
    }

    /// Sets the caller's deadline, as the time remaining. The policy's `deadline` applies if earlier.
    #[inline]
    pub fn within(mut self, remaining: impl Into<Option<Duration>>) -> Self {
        self.time_limit = remaining.into();
        self
    }

    /// Uses the breaker of this tenant, host or route, from [`Policy::keys`]. All keys share the
    /// policy's other components.
    #[inline]
    pub fn key(mut self, key: impl Into<Cow<'a, str>>) -> Self {
        self.options.key = Some(key.into());
        self
    }

    /// Marks a request that a server is handling. Only the bulkhead and load shedding apply.
    #[inline]
    pub fn inbound(mut self) -> Self {
        self.options.is_inbound = true;
        self
    }

    /// Starts the call, for a custom driver that runs attempts and sleeps itself.
    #[inline(always)]
    pub fn begin(self) -> Call<'a> {
        Call::new(&self.policy.inner, self.options, self.time_limit)
    }
}
