//! Synchronization primitives. All shared state that affects a decision uses this module, so the
//! loom models check the code that ships.

mod arc_ref;
mod atomic;
mod mutex;
mod rng;
mod segmented_array;
mod striped_counters;
#[cfg(not(halfopen_model))]
mod thread_index;
mod versioned_cell;

pub(crate) use arc_ref::ArcRef;
pub(crate) use atomic::{Atomic, fence};
#[cfg(feature = "cluster")]
pub(crate) use mutex::MutexGuard;
pub(crate) use mutex::{Mutex, lock};
// Modelled threads are coroutines that share one set of thread-locals.
#[cfg(halfopen_model)]
use portable_atomic::thread_index;
pub(crate) use rng::AtomicRng;
pub(crate) use segmented_array::{INDEX_BITS, SegmentedArray};
// No breaker decision depends on listeners, so their atomic is modelled separately.
pub(crate) use std::sync::atomic::AtomicU64 as ListenerAtomic;
pub(crate) use striped_counters::{StripeLayout, StripedCounters, compute_counter_delta};
pub(crate) use versioned_cell::VersionedCell;
