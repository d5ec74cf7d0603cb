//! Key isolation, snapshots, events, permits and configuration errors.

use crate::fixture::create_keyed_breaker;
use halfopen::Outcome::{Failure, Ignored, Success};
use halfopen::ffi::{self, RawKeyedPermit, RawParentPermit, RawPermit};
use halfopen::{Breaker, Error, KeyedBreaker, Percent, Source, State};
use halfopen_test_support::{HOUR, SECOND, parse_config, record_keyed_call};
use std::collections::HashSet;
use std::future::{pending, ready};
use std::pin::pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Waker};

#[test]
fn keys_that_differ_in_one_byte_or_in_length_are_distinct() {
    let (keys, _) = create_keyed_breaker("consecutive_failures=1");
    let mut names = HashSet::new();
    for length in (0..50).chain([199, 200, 201, 5000]) {
        names.extend(["\0", "a", "é"].map(|filler| filler.repeat(length)));
        names.extend(
            (0..length.min(210))
                .map(|index| "a".repeat(index) + "b" + &"a".repeat(length - index - 1)),
        );
    }
    assert!(names.iter().all(|name| record_keyed_call(&keys, name, Failure)));
    assert!(!names.iter().any(|name| record_keyed_call(&keys, name, Success)));

    let listed: HashSet<_> = keys.keys(usize::MAX).into_iter().map(|(name, _)| name).collect();
    assert_eq!(listed.len(), names.len());
    assert!(names.iter().all(|name| listed.contains(name) == (name.len() <= 200)));
    assert!(listed.iter().all(|name| name.len() < 220));
}

#[test]
fn reading_and_resetting_do_not_create_a_key() {
    let keys = KeyedBreaker::default();
    keys.reset("a");
    assert_eq!((keys.state("a"), keys.key_snapshot("a"), keys.snapshot().keys), (None, None, 0));
}

#[test]
fn key_list_starts_with_non_closed_keys() {
    let (keys, _) = create_keyed_breaker("");
    assert!(["a", "b", "c", "d"].iter().all(|key| record_keyed_call(&keys, key, Success)));
    keys.trip("c", HOUR).unwrap();
    keys.force_open("d").unwrap();
    let listed = keys.keys(3);
    let listed: Vec<_> = listed.iter().map(|(name, key)| (name.as_str(), key.state)).collect();
    assert_eq!(listed, [("c", State::Open), ("d", State::ForcedOpen), ("a", State::Closed)]);
    assert_eq!(keys.snapshot().open_keys, 2);
}

#[test]
fn listener_receives_the_key_and_can_reenter() {
    let keys = Arc::new(create_keyed_breaker("consecutive_failures=1 max_keys=2").0);
    let ((sender, received), weak_keys) = (mpsc::channel(), Arc::downgrade(&keys));
    keys.on_event(move |source, event| {
        sender.send(format!("{source:?} {}", event.to)).unwrap();
        if source == Source::Key("a") {
            weak_keys.upgrade().unwrap().force_open(&"b".repeat(41)).unwrap();
        }
    });
    assert!(record_keyed_call(&keys, "a", Failure) && record_keyed_call(&keys, "c", Failure));
    let long_key_event = format!("Key({:?}) forced_open", "b".repeat(41));
    assert_eq!(
        Vec::from_iter(received.try_iter()),
        ["Key(\"a\") open", &long_key_event, "Overflow open"]
    );
}

#[test]
fn permits_and_wrapped_calls_record_once() {
    let (keys, clock) = create_keyed_breaker("");
    drop(keys.try_acquire("a").unwrap());
    let owned = keys.try_acquire("a").unwrap().into_owned();
    std::thread::spawn(|| owned.record(Success)).join().unwrap();
    assert_eq!(keys.call("a", || Err::<(), _>(7)), Err(Error::Inner(7)));
    assert_eq!(keys.call_with("a", |_| Ignored, || Ok::<_, ()>(7)), Ok(7));

    let context = &mut Context::from_waker(Waker::noop());
    let result = pin!(keys.call_async("a", || ready(Ok::<_, ()>(7)))).poll(context);
    assert_eq!(result, Poll::Ready(Ok(7)));
    for hung_for in [SECOND / 100, SECOND] {
        let call = pin!(keys.call_async("a", pending::<Result<(), ()>>));
        assert!(call.poll(context).is_pending());
        clock.advance(hung_for);
    }
    let totals = keys.snapshot().totals;
    assert_eq!((totals.successes, totals.failures, totals.ignored), (2, 3, 2));
}

#[test]
fn recording_a_corrupted_raw_permit_is_safe() {
    let (keys, clock) =
        create_keyed_breaker("parent_keys=3 slow_after=1s slow_rate=50% consecutive_failures=1");
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        clock.advance(SECOND / 10);
        let Ok(valid) = ffi::try_acquire_keyed(&keys, &rng.u8(..70).to_string()) else { continue };
        let outcome = [Success, Failure, Ignored][rng.usize(..3)];
        let mut corrupt = |n| [n, n, n, 0, u64::MAX, rng.u64(..200), rng.u64(..)][rng.usize(..7)];
        let (RawPermit { state, started, lease }, parent_permit) =
            (valid.key_permit, valid.parent_permit);
        let key_permit =
            RawPermit { state: corrupt(state), started: corrupt(started), lease: corrupt(lease) };
        let [state, lease, deadline, is_repeat] = [
            parent_permit.state,
            parent_permit.lease,
            parent_permit.deadline,
            parent_permit.is_repeat,
        ]
        .map(&mut corrupt);
        let parent_permit = RawParentPermit { state, lease, deadline, is_repeat };
        ffi::record_keyed(
            &keys,
            RawKeyedPermit { key_index: corrupt(valid.key_index), key_permit, parent_permit },
            outcome,
        );
    }
    assert_eq!(keys.keys(100).len(), 70);
}

#[test]
fn config_error_names_the_invalid_setting() {
    for (settings, name) in [
        ("parent_rate=60%", "parent_rate"),
        ("parent_keys=3 parent_rate=33%", "parent_rate"),
        ("parent_keys=11 max_keys=10", "parent_keys"),
        ("attempts=2", "attempts"),
    ] {
        assert_eq!(KeyedBreaker::new(parse_config(settings)).unwrap_err().setting(), name);
        assert_eq!(
            KeyedBreaker::default().reload(parse_config(settings)).unwrap_err().setting(),
            name
        );
    }
    assert_eq!(Breaker::new(parse_config("max_keys=5")).unwrap_err().setting(), "max_keys");
    let builder = KeyedBreaker::builder;
    assert_eq!(builder().max_keys(16_000_001).build().unwrap_err().setting(), "max_keys");
    assert_eq!(builder().key_idle(SECOND / 2).build().unwrap_err().setting(), "key_idle");
    assert_eq!(builder().parent_keys(2).build().unwrap_err().setting(), "parent_keys");
    assert!(builder().parent_keys(4).parent_rate(Percent(26.0)).build().is_ok());
}
