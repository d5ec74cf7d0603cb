//! A polled queue of notices, for event loops and for runtimes in which callbacks are expensive.

use crate::boundary::{AbiResult, catch_panic, require_non_null};
use crate::growable::Output;
use crate::notice::{Notice, halfopen_notice};
use crate::status::{HALFOPEN_NONE, halfopen_status};
use crossbeam_queue::SegQueue;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::task::{Wake, Waker};

/// An unbounded FIFO queue of notices. Any number of subscriptions and threads may share one.
#[derive(Default)]
pub struct halfopen_queue(Arc<QueueState>);

#[derive(Default)]
struct QueueState {
    items: SegQueue<(u64, Notice)>,
    /// Incremented after a push and decremented before a pop, so it never exceeds the item count.
    pending_count: AtomicU64,
    is_closed: AtomicBool,
}

impl halfopen_queue {
    pub(crate) fn create_sender(&self, token: u64) -> Sender {
        Sender { queue: Arc::clone(&self.0), token }
    }

    /// Returns the oldest notice with its token, or `HALFOPEN_NONE`.
    pub(crate) fn pop(&self) -> AbiResult<(u64, Notice)> {
        let claim = self.0.pending_count.try_update(SeqCst, SeqCst, |count| count.checked_sub(1));
        claim.ok().and_then(|_| self.0.items.pop()).ok_or(HALFOPEN_NONE)
    }
}

impl Drop for halfopen_queue {
    // Senders keep the state alive, so it must stop growing.
    fn drop(&mut self) {
        self.0.is_closed.store(true, SeqCst);
        while self.pop().is_ok() {}
    }
}

/// Pushes notices with one token. It may outlive the queue.
pub(crate) struct Sender {
    queue: Arc<QueueState>,
    token: u64,
}

impl Sender {
    pub fn push(&self, notice: Notice) {
        if !self.queue.is_closed.load(SeqCst) {
            self.queue.items.push((self.token, notice));
            self.queue.pending_count.fetch_add(1, SeqCst);
        }
    }

    pub fn into_waker(self) -> Waker {
        Arc::new(self).into()
    }
}

impl Wake for Sender {
    fn wake(self: Arc<Self>) {
        self.push(Notice::Wake);
    }
}

/// Creates an empty queue.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_queue_new() -> Box<halfopen_queue> {
    Box::default()
}

/// Frees a queue, before or after the objects that it is subscribed to. Later notices for it are
/// discarded. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_queue_free(queue: Option<Box<halfopen_queue>>) {
    drop(queue);
}

/// Returns the address of a word that is nonzero while the queue has a notice, so that a binding
/// can poll with one atomic load. It is valid until the queue is freed. Returns NULL for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_queue_get_pending(queue: Option<&halfopen_queue>) -> *const u64 {
    queue.map_or(std::ptr::null(), |queue| queue.0.pending_count.as_ptr())
}

/// Removes the oldest notice and writes it to `out`, or returns `HALFOPEN_NONE`. Takes no lock.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_queue_pop(
    queue: Option<&halfopen_queue>,
    out: *mut halfopen_notice,
) -> halfopen_status {
    catch_panic(|| {
        // SAFETY: the header requires a correct `size`.
        let out = unsafe { Output::new(out) }?;
        let (token, notice) = require_non_null(queue)?.pop()?;
        out.write(notice.encode(token));
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_queue_retains_no_notices() {
        let queue = halfopen_queue::default();
        let sender = queue.create_sender(1);
        sender.push(Notice::Wake);
        assert_eq!(sender.queue.items.len(), 1);
        drop(queue);
        sender.push(Notice::Wake);
        assert!(sender.queue.items.is_empty());
    }
}
