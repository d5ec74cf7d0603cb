//! Differential test: one key of a `KeyedBreaker` against a standalone `Breaker`, with reloads.

use crate::fixture::create_keyed_breaker;
use fastrand::Rng;
use halfopen::Outcome::{Failure, Ignored, Success};
use halfopen::{Builder, Source};
use halfopen_test_support::{SECOND, parse_config, record_keyed_call, scale_count};
use std::collections::HashSet;
use std::mem::discriminant;
use std::sync::mpsc;

/// A configuration takes one alternative from each group.
const SETTING_GROUPS: &[&[&str]] = &[
    &["", "window=3s buckets=3", "window=12calls", "window=45calls"],
    &["min_calls=3", "min_calls=11", "min_calls=11 quiet_calls=5"],
    &[
        "",
        "failure_rate=30%",
        "failure_rate=85%",
        "failure_count=7",
        "failure_rate=50% failure_count=9",
    ],
    &["", "", "consecutive_failures=4", "consecutive_failures=3 consecutive_within=1s"],
    &["", "", "slow_after=200ms slow_rate=40%"],
    &["open_for=1s", "open_for=500ms open_backoff=2 probes=3 probe_failures=1 probe_timeout=2s"],
    &["", "", "", "enforce=false"],
];

fn choose_settings(rng: &mut Rng) -> Vec<&'static str> {
    SETTING_GROUPS.iter().map(|group| group[rng.usize(..group.len())]).collect()
}

#[test]
fn key_matches_a_standalone_breaker() {
    let mut observed_causes = HashSet::new();
    for seed in 0..scale_count(400, 50_000) {
        let rng = &mut Rng::with_seed(seed);
        let mut settings = choose_settings(rng);
        let (keys, clock) = create_keyed_breaker(&settings.join(" "));
        let standalone =
            Builder::from(parse_config(&settings.join(" "))).clock(&clock).build().unwrap();
        let ((key_sender, key_events), (standalone_sender, standalone_events)) =
            (mpsc::channel(), mpsc::channel());
        keys.on_event(move |source, event| {
            if source == Source::Key("key") {
                _ = key_sender.send(*event);
            }
        });
        standalone.on_event(move |event| _ = standalone_sender.send(*event));
        // Insert 70 keys first, so that the tested key shares a storage page with other keys.
        (0..70).for_each(|n| _ = record_keyed_call(&keys, &n.to_string(), Success));
        keys.try_acquire("key").unwrap().record(Ignored);
        standalone.try_acquire().unwrap().record(Ignored);

        let (mut in_flight, failure_percent) = (Vec::new(), rng.u8(5..70));
        for step in 0..600 {
            match rng.u8(..100) {
                0..40 => match (keys.try_acquire("key"), standalone.try_acquire()) {
                    (Ok(key_permit), Ok(standalone_permit)) => {
                        in_flight.push((key_permit, standalone_permit))
                    }
                    (actual, expected) => assert_eq!(actual.err(), expected.err(), "seed {seed}"),
                },
                40..85 if !in_flight.is_empty() => {
                    let (key_permit, standalone_permit) =
                        in_flight.swap_remove(rng.usize(..in_flight.len()));
                    let outcome = match rng.u8(..100) {
                        sample if sample < failure_percent => Failure,
                        95.. => Ignored,
                        _ => Success,
                    };
                    key_permit.record(outcome);
                    standalone_permit.record(outcome);
                }
                85..93 => clock.advance(SECOND * rng.u32(..=10).pow(3) / 1000),
                93 if rng.u8(..3) == 0 => {
                    let group_index = rng.usize(..settings.len());
                    settings[group_index] = choose_settings(rng)[group_index];
                    keys.reload(parse_config(&settings.join(" "))).unwrap();
                    standalone.reload(parse_config(&settings.join(" "))).unwrap();
                }
                _ => _ = record_keyed_call(&keys, &rng.u8(65..80).to_string(), Failure),
            }
            let (key, expected) = (keys.key_snapshot("key").unwrap(), standalone.snapshot());
            let events = Vec::from_iter(key_events.try_iter());
            observed_causes.extend(events.iter().map(|event| discriminant(&event.cause)));
            assert_eq!(
                (key.state, key.retry_after, key.window, events),
                (
                    expected.state,
                    expected.retry_after,
                    expected.window,
                    standalone_events.try_iter().collect()
                ),
                "seed {seed}, step {step}: {settings:?}"
            );
        }
    }
    assert_eq!(observed_causes.len(), 8, "expected every cause except the manual controls");
}
