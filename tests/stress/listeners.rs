//! B12: subscriptions that race with transitions.

use crate::fixture::{THREAD_COUNT, run_on_threads, run_oversubscribed, serialize_test};
use halfopen::{Breaker, Event, State, Subscription};
use halfopen_test_support::scale_count;
use std::cell::Cell;
use std::hint::black_box;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;

#[test]
fn concurrent_subscriptions_are_all_registered() {
    let _test_lock = serialize_test();
    let (breaker, (sender, received)) = (Breaker::default(), mpsc::channel());
    run_oversubscribed(|thread_index| {
        let sender = sender.clone();
        breaker.on_event(move |event: &Event| sender.send((event.to, thread_index)).unwrap());
        breaker.reset();
    });
    breaker.force_open();
    let final_events = received.try_iter().filter(|&(to, _)| to == State::ForcedOpen);
    let mut notified: Vec<_> = final_events.map(|(_, thread_index)| thread_index).collect();
    notified.sort();
    assert_eq!(notified, Vec::from_iter(0..THREAD_COUNT));
}

thread_local! {
    /// The number of `unsubscribe` calls that had returned when this thread began its transition.
    static TRANSITION_EPOCH: Cell<u64> = const { Cell::new(0) };
}

#[derive(Default)]
struct ListenerStats {
    event_count: AtomicU64,
    /// The highest `TRANSITION_EPOCH` at which the listener was invoked.
    max_epoch: AtomicU64,
}

fn subscribe_with_stats(breaker: &Breaker) -> (Subscription, Arc<ListenerStats>) {
    let stats = Arc::<ListenerStats>::default();
    let (listener_stats, payload) = (Arc::clone(&stats), Box::new(0));
    let subscription = breaker.on_event(move |_| {
        listener_stats.event_count.fetch_add(1, Relaxed);
        listener_stats.max_epoch.fetch_max(TRANSITION_EPOCH.get(), Relaxed);
        // Lets the owner unsubscribe during this invocation. ThreadSanitizer reports the read below
        // unless it happens before the closure is dropped.
        thread::yield_now();
        black_box(*payload);
    });
    (subscription, stats)
}

/// Each thread repeatedly subscribes, causes a transition and unsubscribes, while the other
/// threads' transitions also invoke its listener.
#[test]
fn unsubscribe_is_safe_during_concurrent_transitions() {
    const SUBSCRIBER_COUNT: u64 = 4;
    let (_test_lock, cycle_count) = (serialize_test(), scale_count(500, 100_000));
    let (breaker, epoch) = (Breaker::default(), AtomicU64::new(0));
    let (_, permanent_stats) = subscribe_with_stats(&breaker);
    // Allocate the listener slots first: ThreadSanitizer cannot see `OnceLock` publish them.
    let placeholders = [(); 64].map(|()| breaker.on_event(|_| {}));
    placeholders.into_iter().for_each(Subscription::unsubscribe);

    let run_cycle = |_| {
        let (subscription, stats) = subscribe_with_stats(&breaker);
        TRANSITION_EPOCH.set(epoch.load(Acquire));
        breaker.reset();
        subscription.unsubscribe();
        (stats, epoch.fetch_add(1, AcqRel) + 1)
    };
    let run_subscriber = |_| Vec::from_iter((0..cycle_count).map(run_cycle));
    let removed_listeners = run_on_threads(SUBSCRIBER_COUNT, run_subscriber, || {});

    assert_eq!(permanent_stats.event_count.load(Relaxed), SUBSCRIBER_COUNT * cycle_count);
    for (stats, unsubscribe_epoch) in removed_listeners.iter().flatten() {
        assert!(stats.event_count.load(Relaxed) > 0, "a listener missed its own thread's event");
        assert!(stats.max_epoch.load(Relaxed) < *unsubscribe_epoch, "invoked after unsubscribe");
        assert_eq!(Arc::strong_count(stats), 1, "a removed listener was not dropped");
    }
}
