//! The mutex, which the loom models replace with their own.

#[cfg(halfopen_model)]
pub(crate) use portable_atomic::{Mutex, MutexGuard};
use std::sync::PoisonError;
#[cfg(not(halfopen_model))]
pub(crate) use std::sync::{Mutex, MutexGuard};

/// Locks `mutex` and ignores poisoning: no critical section leaves its data inconsistent on a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
