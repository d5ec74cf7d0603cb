//! Wrapped calls by key, blocking and async.

use super::handle::KeyedBreaker;
use crate::breaker::{AsyncPermit, Error, Outcome, classify_result};

impl KeyedBreaker {
    /// [`Breaker::call`](crate::Breaker::call) for `key`.
    #[inline(always)]
    pub fn call<T, E>(
        &self,
        key: &str,
        call: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, Error<E>> {
        self.call_with(key, classify_result, call)
    }

    /// [`Breaker::call_with`](crate::Breaker::call_with) for `key`.
    #[inline(always)]
    pub fn call_with<T, E>(
        &self,
        key: &str,
        classify: impl FnOnce(&Result<T, E>) -> Outcome,
        call: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, Error<E>> {
        let permit = self.try_acquire(key).map_err(Error::Rejected)?;
        let result = call();
        permit.record(classify(&result));
        result.map_err(Error::Inner)
    }

    /// [`Breaker::call_async`](crate::Breaker::call_async) for `key`.
    pub async fn call_async<T, E, F>(
        &self,
        key: &str,
        call: impl FnOnce() -> F,
    ) -> Result<T, Error<E>>
    where
        F: IntoFuture<Output = Result<T, E>>,
    {
        self.call_async_with(key, classify_result, call).await
    }

    /// [`Breaker::call_async_with`](crate::Breaker::call_async_with) for `key`.
    pub async fn call_async_with<T, E, F>(
        &self,
        key: &str,
        classify: impl FnOnce(&Result<T, E>) -> Outcome,
        call: impl FnOnce() -> F,
    ) -> Result<T, Error<E>>
    where
        F: IntoFuture<Output = Result<T, E>>,
    {
        let permit = self.try_acquire(key).map_err(Error::Rejected)?;
        let storage = &self.inner.map.storage;
        let hung_after = storage.configuration.get().settings.hung_after;
        let mut permit =
            AsyncPermit::new(&storage.clock, hung_after, |outcome| permit.record(outcome));
        let result = call().await;
        permit.record(classify(&result));
        result.map_err(Error::Inner)
    }
}
