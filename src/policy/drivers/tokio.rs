//! Drives a call on tokio's timers.

use super::closure::{create_stopped_error, report_result};
use crate::policy::call::{Attempt, Call, Step};
use crate::policy::classify::Verdict;
use crate::policy::error::PolicyError;
use crate::policy::request::Request;
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;
use tokio::time::{sleep, timeout};

impl Request<'_> {
    /// Awaits `operation` for each attempt, on tokio. Every error is a retryable failure. An attempt
    /// that exceeds its timeout is dropped.
    pub fn call_async<T, E, F>(
        self,
        operation: impl FnMut(Attempt) -> F,
    ) -> impl Future<Output = Result<T, PolicyError<E>>>
    where
        F: IntoFuture<Output = Result<T, E>>,
    {
        self.call_async_with(|_| Verdict::FAILURE, operation)
    }

    /// Like [`call_async`](Self::call_async), but `classify` maps each error to its verdict.
    pub async fn call_async_with<T, E, F>(
        self,
        mut classify: impl FnMut(&E) -> Verdict,
        mut operation: impl FnMut(Attempt) -> F,
    ) -> Result<T, PolicyError<E>>
    where
        F: IntoFuture<Output = Result<T, E>>,
    {
        let (mut call, mut last_error) = (self.begin(), None);
        // An attempt that starts immediately skips the nested future, which measurably slows it.
        let mut next_attempt = match call.step() {
            Step::Attempt(attempt) => Some(attempt),
            _ => call.wait_for_attempt_async().await,
        };
        while let Some(attempt) = next_attempt {
            match attempt.limit(operation(attempt)).await {
                None => _ = call.report(Verdict::TIMEOUT),
                Some(result) => {
                    if let Some(result) =
                        report_result(&mut call, result, &mut classify, &mut last_error)
                    {
                        return result;
                    }
                }
            }
            next_attempt = call.wait_for_attempt_async().await;
        }
        Err(create_stopped_error(&call, last_error))
    }
}

impl Call<'_> {
    /// [`wait_for_attempt`](Self::wait_for_attempt) on tokio's timers.
    #[inline]
    pub async fn wait_for_attempt_async(&mut self) -> Option<Attempt> {
        let mut step = self.get_last_step().unwrap_or_else(|| self.step());
        loop {
            match step {
                Step::Attempt(attempt) => return Some(attempt),
                Step::Done | Step::Stopped(_) => return None,
                Step::Sleep(_) | Step::Queue(_) => step = self.wait_async(step).await,
            }
        }
    }

    /// [`wait`](Self::wait) on tokio's timers.
    pub async fn wait_async(&mut self, step: Step) -> Step {
        match step {
            Step::Sleep(Duration::ZERO) => {}
            Step::Sleep(duration) => sleep(duration).await,
            Step::Queue(limit) => {
                let _ = timeout(limit, poll_fn(|context| self.poll_turn(context.waker()))).await;
            }
            other => return other,
        }
        self.step()
    }
}

impl Attempt {
    /// Awaits `future` on tokio, for at most this attempt's timeout. `None` if it timed out.
    pub fn limit<F: IntoFuture>(self, future: F) -> impl Future<Output = Option<F::Output>> {
        await_with_timeout(self.timeout, future)
    }
}

async fn await_with_timeout<F: IntoFuture>(
    limit: Option<Duration>,
    future: F,
) -> Option<F::Output> {
    let mut future = pin!(future.into_future());
    // Polling once first avoids a timer for a future that is ready immediately.
    match (poll_fn(|context| Poll::Ready(future.as_mut().poll(context))).await, limit) {
        (Poll::Ready(output), _) => Some(output),
        (Poll::Pending, None) => Some(future.await),
        (Poll::Pending, Some(limit)) => timeout(limit, future).await.ok(),
    }
}
