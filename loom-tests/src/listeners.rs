//! The listener slots of `src/events.rs`, on loom's own atomics.
//!
//! A listener reads a loom cell when it runs, and writes it when it is created and dropped. loom
//! therefore fails any execution in which those accesses are not ordered.

use crate::events::{Listeners, Subscription};
use loom::cell::UnsafeCell;
use loom::thread::{self, JoinHandle};
use std::collections::BTreeSet;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// `dispatch` ignores a listener's panic, so a listener counts only an access that loom accepted.
#[derive(Default)]
struct Counts {
    started: AtomicUsize,
    completed: AtomicUsize,
    dropped: AtomicUsize,
}

struct TrackedListener {
    cell: UnsafeCell<()>,
    counts: Arc<Counts>,
}

// SAFETY: the cell holds no data.
unsafe impl Sync for TrackedListener {}

impl TrackedListener {
    fn handle_event(&self) {
        self.counts.started.fetch_add(1, Relaxed);
        self.cell.with(|_| ());
        self.counts.completed.fetch_add(1, Relaxed);
    }
}

impl Drop for TrackedListener {
    fn drop(&mut self) {
        self.cell.with_mut(|_| ());
        self.counts.dropped.fetch_add(1, Relaxed);
    }
}

#[derive(Default)]
struct Fixture {
    listeners: Listeners<TrackedListener>,
    counts: Arc<Counts>,
}

impl Fixture {
    fn subscribe(&self) -> Subscription {
        let listener = TrackedListener { cell: UnsafeCell::new(()), counts: self.counts.clone() };
        listener.cell.with_mut(|_| ());
        self.listeners.subscribe(Box::new(listener))
    }

    fn spawn_dispatch(self: &Arc<Self>) -> JoinHandle<()> {
        let fixture = Arc::clone(self);
        thread::spawn(move || fixture.listeners.dispatch(TrackedListener::handle_event))
    }
}

/// Checks that `model` drops exactly one listener, and that it can make each of the
/// `expected_invocation_counts`.
fn check_listener_model(expected_invocation_counts: &[usize], model: fn(&Arc<Fixture>)) {
    let observed_counts = Arc::new(Mutex::new(BTreeSet::new()));
    let model_counts = Arc::clone(&observed_counts);
    loom::model(move || {
        let fixture = Arc::<Fixture>::default();
        model(&fixture);
        let Counts { started, completed, dropped } = &*fixture.counts;
        assert_eq!(started.load(Relaxed), completed.load(Relaxed), "B12: an invocation raced");
        assert_eq!(dropped.load(Relaxed), 1, "B12: the removed listener leaked, or its drop raced");
        model_counts.lock().unwrap().insert(completed.load(Relaxed));
    });
    assert!(observed_counts.lock().unwrap().iter().eq(expected_invocation_counts));
}

#[test]
fn two_dispatches_race_a_removal() {
    check_listener_model(&[0, 1, 2], |fixture| {
        let subscription = fixture.subscribe();
        let threads = [fixture.spawn_dispatch(), fixture.spawn_dispatch()];
        subscription.unsubscribe();
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn a_dispatch_races_the_reuse_of_a_slot() {
    check_listener_model(&[0, 1, 2], |fixture| {
        let subscription = fixture.subscribe();
        // loom cannot observe an append, so the second slot is created before the race.
        fixture.subscribe().unsubscribe();
        fixture.counts.dropped.store(0, Relaxed);
        let thread = fixture.spawn_dispatch();
        subscription.unsubscribe();
        fixture.subscribe();
        thread.join().unwrap();
    });
}
