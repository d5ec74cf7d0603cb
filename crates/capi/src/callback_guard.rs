//! Disables a C callback and waits for its running invocations, so that the caller can free the
//! callback's context. Another thread, such as the cluster worker, may be invoking it at any time.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::{iter, ptr, thread};

const DISABLED: u64 = 1 << 63;

/// The number of running invocations, with the `DISABLED` bit.
#[derive(Default)]
pub(crate) struct CallbackGuard(AtomicU64);

/// An invocation on this thread's stack. Invocations nest when a callback causes a transition.
struct Frame {
    guard: *const CallbackGuard,
    caller: *const Frame,
}

thread_local! {
    // A raw pointer has no destructor, so this stays usable while the thread exits.
    static TOP_FRAME: Cell<*const Frame> = const { Cell::new(ptr::null()) };
}

impl CallbackGuard {
    /// Runs `callback`, unless it is disabled. It calls into C, and so cannot unwind.
    pub fn invoke(&self, callback: impl FnOnce()) {
        if self.0.fetch_add(1, SeqCst) & DISABLED == 0 {
            let frame = Frame { guard: self, caller: TOP_FRAME.get() };
            TOP_FRAME.set(&frame);
            callback();
            TOP_FRAME.set(frame.caller);
        }
        self.0.fetch_sub(1, SeqCst);
    }

    /// Prevents new invocations, and waits for those that are running on other threads.
    pub fn disable_and_wait(&self) {
        let was_disabled = self.0.fetch_or(DISABLED, SeqCst) & DISABLED != 0;
        let own_count = self.count_invocations_on_this_thread();
        // If two invocations both disable the callback, only the first may wait for the other.
        if was_disabled && own_count > 0 {
            return;
        }
        while self.count_invocations() > own_count {
            thread::yield_now();
        }
    }

    pub fn count_invocations(&self) -> u64 {
        self.0.load(SeqCst) & !DISABLED
    }

    fn count_invocations_on_this_thread(&self) -> u64 {
        // SAFETY: each linked frame belongs to an `invoke` that is still on this thread's stack.
        let get_frame = |pointer: *const Frame| unsafe { pointer.as_ref() };
        let frames = iter::successors(get_frame(TOP_FRAME.get()), |frame| get_frame(frame.caller));
        frames.filter(|frame| ptr::eq(frame.guard, self)).count() as u64
    }
}
