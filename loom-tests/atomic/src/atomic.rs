//! Instrumented atomic types.
//!
//! Operations that compile to a CAS loop, such as `fetch_max`, are omitted, so code that uses one
//! fails to build.

use crate::{schedule, thread};
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::Ordering;

/// Runs `operation` as one step: counts it, and lets loom switch threads before it.
pub(crate) fn run_step<T>(is_locked: bool, operation: impl FnOnce() -> T) -> T {
    thread::begin_step(is_locked);
    thread::run_unmeasured(|| {
        schedule::insert_preemption_point();
        operation()
    })
}

/// Backed by loom's atomic under [`MemoryModel::Weak`](crate::MemoryModel::Weak), and by std's
/// otherwise.
#[derive(Debug)]
pub struct AtomicU64(Backend);

#[derive(Debug)]
enum Backend {
    Loom(loom::sync::atomic::AtomicU64),
    Std(std::sync::atomic::AtomicU64),
}

macro_rules! forward_as_steps {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty, locked: $locked:literal;)*) => {$(
        pub fn $name(&self, $($argument: $type),*) -> $result {
            run_step($locked, || match &self.0 {
                Backend::Loom(atomic) => atomic.$name($($argument),*),
                Backend::Std(atomic) => atomic.$name($($argument),*),
            })
        }
    )*};
}

impl AtomicU64 {
    pub fn new(value: u64) -> Self {
        Self(if schedule::is_memory_weak() {
            Backend::Loom(thread::run_unmeasured(|| value.into()))
        } else {
            Backend::Std(value.into())
        })
    }

    pub const fn is_always_lock_free() -> bool {
        true
    }

    forward_as_steps! {
        load(order: Ordering) -> u64, locked: false;
        store(value: u64, order: Ordering) -> (), locked: false;
        swap(value: u64, order: Ordering) -> u64, locked: true;
        fetch_add(amount: u64, order: Ordering) -> u64, locked: true;
        fetch_sub(amount: u64, order: Ordering) -> u64, locked: true;
        fetch_or(bits: u64, order: Ordering) -> u64, locked: true;
        fetch_and(bits: u64, order: Ordering) -> u64, locked: true;
        compare_exchange(current: u64, new: u64, success: Ordering, failure: Ordering)
            -> Result<u64, u64>, locked: true;
    }
}

/// A pointer stored as an address in an [`AtomicU64`].
#[derive(Debug)]
pub struct AtomicPtr<T>(AtomicU64, PhantomData<std::sync::atomic::AtomicPtr<T>>);

impl<T> AtomicPtr<T> {
    pub fn new(pointer: *mut T) -> Self {
        Self(AtomicU64::new(to_address(pointer)), PhantomData)
    }

    pub const fn is_always_lock_free() -> bool {
        true
    }

    pub fn load(&self, order: Ordering) -> *mut T {
        to_pointer(self.0.load(order))
    }

    pub fn store(&self, new: *mut T, order: Ordering) {
        self.0.store(to_address(new), order);
    }

    pub fn swap(&self, new: *mut T, order: Ordering) -> *mut T {
        to_pointer(self.0.swap(to_address(new), order))
    }

    pub fn compare_exchange(
        &self,
        current: *mut T,
        new: *mut T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<*mut T, *mut T> {
        self.0
            .compare_exchange(to_address(current), to_address(new), success, failure)
            .map(to_pointer)
            .map_err(to_pointer)
    }
}

fn to_address<T>(pointer: *mut T) -> u64 {
    pointer.expose_provenance() as u64
}

fn to_pointer<T>(address: u64) -> *mut T {
    ptr::with_exposed_provenance_mut(address as usize)
}

/// A memory fence, counted as one locked step.
pub fn fence(order: Ordering) {
    let fence = if schedule::is_memory_weak() {
        loom::sync::atomic::fence
    } else {
        std::sync::atomic::fence
    };
    run_step(true, || fence(order));
}
