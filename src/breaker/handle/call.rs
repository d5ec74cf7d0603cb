//! Wrapped calls, blocking and async.

use super::breaker::Breaker;
use crate::breaker::storage::BreakerStorage;
use crate::breaker::types::{Outcome, Rejected};
use crate::clock::{Clock, Precision, Time};
use std::time::Duration;
use std::{fmt, thread};

/// The error of a wrapped call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error<E> {
    /// The breaker rejected the call, so it was not made.
    Rejected(Rejected),
    /// The call was made, and returned this error.
    Inner(E),
}

impl<E: fmt::Display> fmt::Display for Error<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rejected(rejected) => rejected.fmt(f),
            Self::Inner(error) => error.fmt(f),
        }
    }
}

impl<E: std::error::Error> std::error::Error for Error<E> {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Rejected(_) => None,
            Self::Inner(error) => error.source(),
        }
    }
}

impl Breaker {
    /// Runs `call` if the breaker admits it. `Err` and a panic are failures.
    #[inline(always)]
    pub fn call<T, E>(&self, call: impl FnOnce() -> Result<T, E>) -> Result<T, Error<E>> {
        self.call_with(classify_result, call)
    }

    /// Like [`call`](Self::call), but `classify` maps each result to its outcome.
    ///
    /// ```
    /// # use halfopen::{Breaker, Outcome};
    /// # use std::{fs, io};
    /// # let breaker = Breaker::default();
    /// let classify = |result: &io::Result<Vec<u8>>| match result {
    ///     Err(error) if error.kind() != io::ErrorKind::NotFound => Outcome::Failure,
    ///     _ => Outcome::Success,
    /// };
    /// assert!(breaker.call_with(classify, || fs::read("no such file")).is_err());
    /// assert_eq!(breaker.snapshot().totals.successes, 1);
    /// ```
    #[inline(always)]
    pub fn call_with<T, E>(
        &self,
        classify: impl FnOnce(&Result<T, E>) -> Outcome,
        call: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, Error<E>> {
        let permit = self.try_acquire().map_err(Error::Rejected)?;
        let result = call();
        permit.record(classify(&result));
        result.map_err(Error::Inner)
    }

    /// Awaits `call` if the breaker admits it, on any runtime. `Err` and a panic are failures.
    ///
    /// A dropped future cannot distinguish cancellation from an outer timeout. It is recorded as a
    /// failure if it had run for [`hung_after`](crate::Builder::hung_after), and as ignored otherwise.
    ///
    /// `call` is invoked only after admission, so work that starts before the first poll is guarded.
    pub async fn call_async<T, E, F>(&self, call: impl FnOnce() -> F) -> Result<T, Error<E>>
    where
        F: IntoFuture<Output = Result<T, E>>,
    {
        self.call_async_with(classify_result, call).await
    }

    /// Like [`call_async`](Self::call_async), but `classify` maps each result to its outcome.
    pub async fn call_async_with<T, E, F>(
        &self,
        classify: impl FnOnce(&Result<T, E>) -> Outcome,
        call: impl FnOnce() -> F,
    ) -> Result<T, Error<E>>
    where
        F: IntoFuture<Output = Result<T, E>>,
    {
        let permit = self.try_acquire().map_err(Error::Rejected)?;
        let hung_after = self.storage.load_configuration().settings.hung_after;
        let record = |outcome| permit.record(outcome);
        let mut permit = AsyncPermit::new(self.storage.get_clock(), hung_after, record);
        let result = call().await;
        permit.record(classify(&result));
        result.map_err(Error::Inner)
    }
}

pub(crate) fn classify_result<T, E>(result: &Result<T, E>) -> Outcome {
    if result.is_ok() { Outcome::Success } else { Outcome::Failure }
}

/// The outcome of a call that was dropped after running for `elapsed`.
pub(crate) fn classify_dropped_call(elapsed: Duration, hung_after: Duration) -> Outcome {
    if elapsed >= hung_after || thread::panicking() { Outcome::Failure } else { Outcome::Ignored }
}

/// The permit of an async call, which may be dropped at any await point.
pub(crate) struct AsyncPermit<'a, R: FnOnce(Outcome)> {
    clock: &'a Clock,
    hung_after: Duration,
    /// `None` once called.
    record_outcome: Option<R>,
    start_time: Time,
}

impl<'a, R: FnOnce(Outcome)> AsyncPermit<'a, R> {
    #[inline]
    pub fn new(clock: &'a Clock, hung_after: Duration, record_outcome: R) -> Self {
        // The coarse clock only lags, so an outer timeout of exactly `hung_after` is a failure.
        let start_time = clock.read_time(Precision::for_duration(hung_after));
        Self { clock, hung_after, record_outcome: Some(record_outcome), start_time }
    }

    #[inline]
    pub fn record(&mut self, outcome: Outcome) {
        if let Some(record_outcome) = self.record_outcome.take() {
            record_outcome(outcome);
        }
    }
}

impl<R: FnOnce(Outcome)> Drop for AsyncPermit<'_, R> {
    #[inline]
    fn drop(&mut self) {
        if self.record_outcome.is_some() {
            let elapsed = self.clock.now().duration_since(self.start_time);
            self.record(classify_dropped_call(elapsed, self.hung_after));
        }
    }
}
