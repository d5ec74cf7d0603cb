//! Drives a call on the current thread.

use super::closure::{create_stopped_error, report_result};
use crate::policy::call::{Attempt, Call, Step};
use crate::policy::classify::Verdict;
use crate::policy::error::PolicyError;
use crate::policy::request::Request;
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

impl Request<'_> {
    /// Runs `operation` for each attempt, and sleeps between attempts. Every error is a retryable
    /// failure.
    ///
    /// Blocking code cannot be interrupted, so pass [`Attempt::timeout`] to your client. An attempt
    /// that exceeds it counts as timed out when it returns.
    #[inline]
    pub fn call<T, E>(
        self,
        operation: impl FnMut(Attempt) -> Result<T, E>,
    ) -> Result<T, PolicyError<E>> {
        self.call_with(|_| Verdict::FAILURE, operation)
    }

    /// Like [`call`](Self::call), but `classify` maps each error to its verdict.
    #[inline]
    pub fn call_with<T, E>(
        self,
        mut classify: impl FnMut(&E) -> Verdict,
        mut operation: impl FnMut(Attempt) -> Result<T, E>,
    ) -> Result<T, PolicyError<E>> {
        let (mut call, mut last_error) = (self.begin(), None);
        while let Some(attempt) = call.wait_for_attempt() {
            let result = operation(attempt);
            if let Some(result) = report_result(&mut call, result, &mut classify, &mut last_error) {
                return result;
            }
        }
        Err(create_stopped_error(&call, last_error))
    }
}

impl Call<'_> {
    /// Blocks through any sleep and queue wait, and returns the attempt to run and
    /// [`report`](Self::report). `None` once the call has ended: see [`get_stopped`](Self::get_stopped).
    #[inline]
    pub fn wait_for_attempt(&mut self) -> Option<Attempt> {
        let mut step = self.get_last_step().unwrap_or_else(|| self.step());
        loop {
            match step {
                Step::Attempt(attempt) => return Some(attempt),
                Step::Done | Step::Stopped(_) => return None,
                Step::Sleep(_) | Step::Queue(_) => step = self.wait(step),
            }
        }
    }

    /// Performs a [`Step::Sleep`] or [`Step::Queue`] by blocking, and returns the next step. Any
    /// other step is returned unchanged.
    pub fn wait(&mut self, step: Step) -> Step {
        match step {
            Step::Sleep(duration) => thread::sleep(duration),
            Step::Queue(timeout) => self.wait_for_slot(timeout),
            other => return other,
        }
        self.step()
    }

    fn wait_for_slot(&self, timeout: Duration) {
        let (start, waker) =
            (Instant::now(), Waker::from(Arc::new(ThreadWaker(thread::current()))));
        while self.poll_turn(&waker).is_pending()
            && let Some(remaining) = timeout.checked_sub(start.elapsed())
        {
            thread::park_timeout(remaining);
        }
    }
}

struct ThreadWaker(Thread);

impl Wake for ThreadWaker {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
