//! Each thread's stripe index.
//!
//! An index below [`OWNED_STRIPES`] belongs to one live thread, which therefore increments that
//! stripe of every counter without a locked instruction. Further threads use the shared stripes.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// Stripes with one writer each.
pub(crate) const OWNED_STRIPES: usize = 32;
/// Stripes for further threads and for bindings.
pub(crate) const SHARED_STRIPES: usize = 16;
/// The index before a thread's first call. It is not a valid stripe.
const UNASSIGNED: usize = 63;
const _: () = assert!(OWNED_STRIPES + SHARED_STRIPES <= UNASSIGNED);

static IS_RESERVED: [AtomicBool; OWNED_STRIPES] = [const { AtomicBool::new(false) }; OWNED_STRIPES];
static NEXT_SHARED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    // Separate from `RESERVATION`, which has a destructor, so that reading it is a single load.
    static INDEX: Cell<usize> = const { Cell::new(UNASSIGNED) };
    static RESERVATION: Reservation = Reservation::new();
}

/// This thread's index, or a number past the last stripe if it has none yet.
#[inline]
pub(crate) fn get_current() -> usize {
    INDEX.get()
}

/// This thread's index, assigned on the first call.
pub(crate) fn get_or_assign() -> usize {
    if INDEX.get() == UNASSIGNED {
        // `RESERVATION` is inaccessible if the first call comes from a thread-local destructor.
        let owned_index = RESERVATION.try_with(|reservation| reservation.0).ok().flatten();
        INDEX.set(owned_index.unwrap_or_else(next_shared_index));
    }
    INDEX.get()
}

fn next_shared_index() -> usize {
    OWNED_STRIPES + NEXT_SHARED.fetch_add(1, Relaxed) % SHARED_STRIPES
}

/// An owned index, if one was free. It is released when the thread exits.
struct Reservation(Option<usize>);

impl Reservation {
    fn new() -> Self {
        Self(IS_RESERVED.iter().position(|is_reserved| !is_reserved.swap(true, Acquire)))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if let Some(index) = self.0 {
            // Later destructors of this thread may still call a breaker.
            INDEX.set(next_shared_index());
            IS_RESERVED[index].store(false, Release);
        }
    }
}
