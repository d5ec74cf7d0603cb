//! A borrowed or owned `Arc` that dereferences without a branch.

#![allow(unsafe_code, reason = "dereferences a raw pointer")]

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

/// Like `Cow<'a, Arc<T>>`, but both forms point directly at the value.
pub(crate) struct ArcRef<'a, T> {
    /// From `Arc::as_ptr`. The allocation is live for `'a`, or for as long as `self` if `is_owned`.
    pointer: *const T,
    /// Whether `self` holds a strong count.
    is_owned: bool,
    source: PhantomData<&'a ()>,
    value: PhantomData<Arc<T>>,
}

// SAFETY: it gives the same access as an `Arc<T>`, and has the same bounds.
unsafe impl<T: Send + Sync> Send for ArcRef<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Send + Sync> Sync for ArcRef<'_, T> {}

impl<'a, T> ArcRef<'a, T> {
    #[inline(always)]
    pub fn new(arc: &'a Arc<T>) -> Self {
        // SAFETY: `arc` is borrowed for `'a`.
        unsafe { Self::from_raw(Arc::as_ptr(arc)) }
    }

    /// `pointer` must come from `Arc::as_ptr`, on an `Arc` that is not dropped or mutated for `'a`.
    #[inline(always)]
    pub(super) unsafe fn from_raw(pointer: *const T) -> Self {
        Self { pointer, is_owned: false, source: PhantomData, value: PhantomData }
    }

    /// Returns a reference that holds its own strong count.
    pub fn to_owned(&self) -> ArcRef<'static, T> {
        // SAFETY: `pointer` belongs to a live `Arc`.
        unsafe { Arc::increment_strong_count(self.pointer) };
        ArcRef { pointer: self.pointer, is_owned: true, source: PhantomData, value: PhantomData }
    }
}

impl<T> Deref for ArcRef<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: `pointer` belongs to a live `Arc`.
        unsafe { &*self.pointer }
    }
}

impl<T> Drop for ArcRef<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_owned {
            // SAFETY: `to_owned` took this strong count.
            unsafe { release_strong_count(self.pointer) };
        }
    }
}

/// Not inlined, so that dropping a borrowed reference is only a branch.
#[cold]
#[inline(never)]
unsafe fn release_strong_count<T>(pointer: *const T) {
    // SAFETY: the caller owns a strong count of this `Arc`.
    unsafe { Arc::decrement_strong_count(pointer) };
}

impl<T: fmt::Debug> fmt::Debug for ArcRef<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
