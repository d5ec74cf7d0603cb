//! Concurrent insertion, eviction and reload. No assertion depends on timing.

use crate::fixture::create_keyed_breaker;
use fastrand::Rng;
use halfopen::Outcome::{Failure, Success};
use halfopen::State;
use halfopen_test_support::{HOUR, SECOND, parse_config, record_keyed_call, scale_count};
use std::thread;

#[test]
fn concurrent_first_calls_for_a_key_share_one_breaker() {
    let key_count = scale_count(5000, 1_000_000);
    let (keys, _) = create_keyed_breaker(&format!("max_keys={key_count}"));
    let run_caller =
        || assert!((0..key_count).all(|n| record_keyed_call(&keys, &n.to_string(), Failure)));
    thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(run_caller)).map(|thread| thread.join().unwrap())
    });
    assert_eq!(keys.snapshot().overflow_calls, 0);
    assert!(
        (0..key_count).all(|n| keys.key_snapshot(&n.to_string()).unwrap().window.failures == 4)
    );
}

#[test]
fn eviction_and_reload_lose_no_call_and_no_forced_key() {
    const BASE_SETTINGS: &str = "max_keys=48 key_idle=1s open_for=100ms";
    let (keys, clock) = create_keyed_breaker(BASE_SETTINGS);
    (0..16).for_each(|n| keys.force_open(&format!("blocked {n}")).unwrap());
    let round_count = scale_count(20_000, 5_000_000);
    let run_caller = |seed| {
        let (rng, mut counts) = (&mut Rng::with_seed(seed), [0; 3]);
        for _ in 0..round_count {
            assert!(!record_keyed_call(&keys, &format!("blocked {}", rng.u8(..16)), Success));
            // Short (inline) and long (hashed) keys reuse each other's entries.
            let key = format!("{:1$}", rng.u8(..100), rng.usize(..2) * 50);
            let failed = rng.u8(..10) == 0;
            let admitted = record_keyed_call(&keys, &key, if failed { Failure } else { Success });
            counts[if admitted { usize::from(failed) } else { 2 }] += 1;
            clock.advance(if rng.u16(..1000) == 0 { HOUR } else { SECOND / 30 });
        }
        counts
    };
    let counts = thread::scope(|scope| {
        let threads = [1, 2, 3].map(|seed| scope.spawn(move || run_caller(seed)));
        let changes = ["window=9calls", "parent_keys=5", "probes=2 consecutive_failures=2", ""];
        for change in changes.iter().cycle() {
            if threads.iter().all(|thread| thread.is_finished()) {
                break;
            }
            keys.reload(parse_config(&format!("{BASE_SETTINGS} {change}"))).unwrap();
            let states = keys.keys(48).into_iter().map(|(_, key)| key.state);
            assert_eq!(states.filter(|&state| state == State::ForcedOpen).count(), 16);
        }
        threads.map(|thread| thread.join().unwrap())
    });
    let sum_counts = |index: usize| counts.iter().map(|counts| counts[index]).sum::<u64>();
    let snapshot = keys.snapshot();
    let actual =
        [snapshot.totals.successes, snapshot.totals.failures, snapshot.totals.rejected.total()];
    assert_eq!(actual, [sum_counts(0), sum_counts(1), sum_counts(2) + 3 * round_count]);
    assert!(snapshot.keys == 48 && snapshot.evictions > round_count / 10, "{snapshot:?}");
}
