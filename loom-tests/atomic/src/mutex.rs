//! A mutex that loom schedules. Modelled threads share one OS thread, so contention on a std mutex
//! would deadlock.

use crate::atomic::run_step;
use crate::{schedule, thread};
use std::ops::{Deref, DerefMut};
use std::sync::{self, LockResult, PoisonError};

/// Locking counts as one step.
#[derive(Debug)]
pub struct Mutex<T> {
    value: sync::Mutex<T>,
    /// Present inside [`explore_schedules`](crate::explore_schedules). It is locked first, so
    /// `value` is never contended.
    loom_mutex: Option<loom::sync::Mutex<()>>,
}

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        let loom_mutex =
            schedule::is_exploring().then(|| thread::run_unmeasured(|| loom::sync::Mutex::new(())));
        Self { value: value.into(), loom_mutex }
    }

    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        let _loom_guard =
            run_step(true, || self.loom_mutex.as_ref().map(|mutex| mutex.lock().unwrap()));
        let value = self.value.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(MutexGuard { value, _loom_guard })
    }
}

impl<T: Default> Default for Mutex<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

pub struct MutexGuard<'a, T> {
    value: sync::MutexGuard<'a, T>,
    _loom_guard: Option<loom::sync::MutexGuard<'a, ()>>,
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}
