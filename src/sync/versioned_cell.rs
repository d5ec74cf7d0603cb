//! A value that is read with one load and replaced rarely.

#![allow(unsafe_code, reason = "a read dereferences a raw pointer")]

use super::{ArcRef, Mutex, lock};
use portable_atomic::AtomicPtr;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

/// Readers are not tracked, so every version lives as long as the cell. Equal versions are reused,
/// which bounds memory by the number of distinct values.
#[derive(Debug)]
pub(crate) struct VersionedCell<T> {
    /// Points into one of `versions`, none of which is ever removed or mutated.
    current: AtomicPtr<T>,
    versions: Mutex<Vec<Arc<T>>>,
}

impl<T> VersionedCell<T> {
    pub fn new(value: T) -> Self {
        let value = Arc::new(value);
        Self {
            current: AtomicPtr::new(Arc::as_ptr(&value).cast_mut()),
            versions: Mutex::new(vec![value]),
        }
    }

    #[inline(always)]
    pub fn get(&self) -> &T {
        // SAFETY: see `current`.
        unsafe { &*self.current.load(SeqCst) }
    }

    /// Like `get`, in a form that can be made to outlive the cell.
    #[inline(always)]
    pub fn get_arc_ref(&self) -> ArcRef<'_, T> {
        // SAFETY: see `current`.
        unsafe { ArcRef::from_raw(self.current.load(SeqCst)) }
    }

    /// Calls `read` with the current value, and blocks updates until it returns.
    pub fn read_locked<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        let _guard = lock(&self.versions);
        read(self.get())
    }

    /// Replaces the value with `create_value(all versions so far)`. Updates are serialized.
    pub fn update(&self, create_value: impl FnOnce(&[Arc<T>]) -> T)
    where
        T: PartialEq,
    {
        let mut versions = lock(&self.versions);
        let value = create_value(&versions);
        let index = versions.iter().position(|version| **version == value).unwrap_or_else(|| {
            versions.push(Arc::new(value));
            versions.len() - 1
        });
        self.current.store(Arc::as_ptr(&versions[index]).cast_mut(), SeqCst);
    }
}
