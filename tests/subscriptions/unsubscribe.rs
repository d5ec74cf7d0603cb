//! `Subscription::unsubscribe`. Each test runs on `Breaker`, `KeyedBreaker` and `Registry`.

use crate::fixture::{EventSource, ListenerSpy};
use halfopen::Subscription;
use halfopen_test_support::{WAIT_TIMEOUT, measure_heap_growth};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

/// Defines a module with one test per event source, for each generic test function.
macro_rules! test_each_source {
    ($($name:ident,)*) => {$(
        mod $name {
            #[test]
            fn on_breaker() {
                super::$name::<halfopen::Breaker>();
            }

            #[test]
            fn on_keyed_breaker() {
                super::$name::<halfopen::KeyedBreaker>();
            }

            #[test]
            fn on_registry() {
                super::$name::<halfopen::Registry>();
            }
        }
    )*};
}

test_each_source! {
    stops_events_and_drops_the_listener,
    does_not_affect_other_listeners,
    dropped_subscription_leaves_the_listener_subscribed,
    subscription_does_not_keep_its_source_alive,
    listener_can_unsubscribe_itself,
    listener_can_unsubscribe_a_later_listener,
    does_not_wait_for_a_running_listener,
    repeated_cycles_do_not_grow_the_heap,
}

/// Holds a subscription for a listener to remove.
type SharedSubscription = Arc<Mutex<Option<Subscription>>>;

fn stops_events_and_drops_the_listener<S: EventSource>() {
    let (source, spy) = (S::create(), ListenerSpy::default());
    let subscription = source.subscribe(spy.create_listener());
    source.emit_event();
    assert_eq!((spy.get_event_count(), spy.is_listener_dropped()), (1, false));
    subscription.unsubscribe();
    assert!(spy.is_listener_dropped());
    source.emit_event();
    assert_eq!(spy.get_event_count(), 1);
}

fn does_not_affect_other_listeners<S: EventSource>() {
    for removed_index in 0..3 {
        let (source, spies) = (S::create(), <[ListenerSpy; 3]>::default());
        let mut subscriptions =
            Vec::from_iter(spies.iter().map(|spy| source.subscribe(spy.create_listener())));
        subscriptions.remove(removed_index).unsubscribe();
        source.emit_event();
        let replacement = ListenerSpy::default();
        source.subscribe(replacement.create_listener());
        source.emit_event();

        let mut expected = [2; 3];
        expected[removed_index] = 0;
        assert_eq!(spies.each_ref().map(ListenerSpy::get_event_count), expected);
        assert_eq!(replacement.get_event_count(), 1);
    }
}

fn dropped_subscription_leaves_the_listener_subscribed<S: EventSource>() {
    let (source, spy) = (S::create(), ListenerSpy::default());
    drop(source.subscribe(spy.create_listener()));
    source.emit_event();
    assert_eq!((spy.get_event_count(), spy.is_listener_dropped()), (1, false));
}

fn subscription_does_not_keep_its_source_alive<S: EventSource>() {
    let (source, spy) = (S::create(), ListenerSpy::default());
    let subscription = source.subscribe(spy.create_listener());
    drop(source);
    assert!(spy.is_listener_dropped());
    subscription.unsubscribe();
}

fn listener_can_unsubscribe_itself<S: EventSource>() {
    let (source, [spy, other_spy]) = (Arc::new(S::create()), <[ListenerSpy; 2]>::default());
    let (count_event, weak_source) = (spy.create_listener(), Arc::downgrade(&source));
    let subscription = SharedSubscription::default();
    let own_subscription = Arc::clone(&subscription);
    *subscription.lock().unwrap() = Some(source.subscribe(move || {
        let subscription = own_subscription.lock().unwrap().take();
        if let Some(subscription) = subscription {
            subscription.unsubscribe();
            // This nested event must not reach the listener, which is still running.
            weak_source.upgrade().unwrap().emit_event();
        }
        count_event();
    }));
    source.subscribe(other_spy.create_listener());

    source.emit_event();
    assert!(spy.is_listener_dropped());
    source.emit_event();
    assert_eq!((spy.get_event_count(), other_spy.get_event_count()), (1, 3));
}

fn listener_can_unsubscribe_a_later_listener<S: EventSource>() {
    let (source, spy) = (S::create(), ListenerSpy::default());
    let subscription = SharedSubscription::default();
    let later_subscription = Arc::clone(&subscription);
    source.subscribe(move || later_subscription.lock().unwrap().take().unwrap().unsubscribe());
    *subscription.lock().unwrap() = Some(source.subscribe(spy.create_listener()));
    source.emit_event();
    assert_eq!((spy.get_event_count(), spy.is_listener_dropped()), (0, true));
}

fn does_not_wait_for_a_running_listener<S: EventSource>() {
    let (source, spy) = (S::create(), ListenerSpy::default());
    let ((entry_sender, entries), (resume_sender, resumes)) = (mpsc::channel(), mpsc::channel());
    let (count_event, resumes) = (spy.create_listener(), Mutex::new(resumes));
    let subscription = source.subscribe(move || {
        entry_sender.send(()).unwrap();
        // If `unsubscribe` blocks, this times out and the event is not counted.
        if resumes.lock().unwrap().recv_timeout(WAIT_TIMEOUT).is_ok() {
            count_event();
        }
    });
    thread::scope(|scope| {
        scope.spawn(|| source.emit_event());
        entries.recv_timeout(WAIT_TIMEOUT).unwrap();
        subscription.unsubscribe();
        assert!(!spy.is_listener_dropped(), "the listener was dropped while it was running");
        resume_sender.send(()).unwrap();
    });
    assert_eq!((spy.get_event_count(), spy.is_listener_dropped()), (1, true));
}

fn repeated_cycles_do_not_grow_the_heap<S: EventSource>() {
    let (source, spy) = (S::create(), ListenerSpy::default());
    // The lifetimes overlap, so the removed listener is not the most recently added one.
    let mut current = source.subscribe(spy.create_listener());
    let mut run_cycle = || {
        let next = source.subscribe(spy.create_listener());
        std::mem::replace(&mut current, next).unsubscribe();
        source.emit_event();
    };
    run_cycle();
    assert_eq!(measure_heap_growth(|| (1..10_000).for_each(|_| run_cycle())), 0);
    assert_eq!(spy.get_event_count(), 10_000);
}
