//! A breaker's registration with a worker thread, and the means to wake that thread.

use crate::config::ClusterSettings;
use std::fmt::Debug;
use std::process;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::Thread;

#[derive(Debug, Default)]
pub(super) struct WorkerFlags {
    pub is_wake_requested: AtomicBool,
    pub is_redis_down: AtomicBool,
}

#[derive(Clone, Debug)]
pub(super) struct WorkerWaker {
    pub thread: Thread,
    pub flags: Arc<WorkerFlags>,
}

impl WorkerWaker {
    /// Makes the worker run every member. It does not wait.
    pub fn wake(&self) {
        self.flags.is_wake_requested.store(true, SeqCst);
        self.thread.unpark();
    }
}

impl PartialEq for WorkerWaker {
    fn eq(&self, other: &Self) -> bool {
        self.thread.id() == other.thread.id()
    }
}

#[derive(Debug)]
pub(super) struct WakeOnDrop(pub WorkerWaker);

impl Drop for WakeOnDrop {
    fn drop(&mut self) {
        self.0.wake();
    }
}

/// Dropping it removes the breaker from the cluster.
#[derive(Debug)]
pub(super) struct Registration {
    /// The member holds a weak reference to this, and leaves when it is dropped.
    pub settings: Arc<ClusterSettings>,
    pub process_id: u32,
    /// Keeps the worker thread running.
    pub _worker: Arc<dyn Debug + Send + Sync>,
    /// Declared last, so that the thread wakes after the other fields are dropped.
    pub waker: WakeOnDrop,
}

impl Registration {
    /// False in a forked child, which has no worker thread.
    pub fn matches(&self, settings: Option<&ClusterSettings>) -> bool {
        settings == Some(&self.settings) && self.process_id == process::id()
    }
}
