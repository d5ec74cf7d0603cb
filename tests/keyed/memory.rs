//! Heap usage per key.

use crate::fixture::create_keyed_breaker;
use halfopen::Outcome::{Failure, Success};
use halfopen_test_support::{
    MINUTE, measure_heap_growth, parse_config, record_keyed_call, scale_count,
};

#[test]
fn key_uses_at_most_640_bytes_and_keys_over_the_limit_use_none() {
    // Pages and the hash table grow by doubling, so 1,000,000 / 16 keys give the same load factor.
    let key_count = scale_count(62_500, 1_000_000);
    let format_key = |n| format!("tenant-{n:09}");
    let mut fixture = None;
    let heap_bytes = measure_heap_growth(|| {
        let (keys, _) = fixture.insert(create_keyed_breaker(&format!("max_keys={key_count}")));
        assert!((0..key_count).all(|n| record_keyed_call(keys, &format_key(n), Failure)));
    });
    let (keys, clock) = fixture.unwrap();
    println!("{:.1} bytes per key", heap_bytes as f64 / key_count as f64);
    assert!(
        keys.snapshot().keys == key_count && heap_bytes <= 640 * key_count as i64,
        "{heap_bytes} bytes"
    );

    clock.advance(MINUTE);
    assert_eq!(
        measure_heap_growth(|| (key_count..3 * key_count)
            .for_each(|n| _ = record_keyed_call(&keys, &format_key(n), Success))),
        0
    );
    assert_eq!((keys.snapshot().evictions, keys.snapshot().overflow_calls), (key_count, key_count));
}

#[test]
fn empty_keyed_breaker_uses_under_16_kib() {
    let mut fixture = None;
    let heap_bytes =
        measure_heap_growth(|| fixture = Some(create_keyed_breaker("max_keys=16000000")));
    assert!(heap_bytes < 16 << 10, "{heap_bytes} bytes");
}

#[test]
fn reloading_previous_settings_does_not_grow_the_heap() {
    let (keys, _) = create_keyed_breaker("");
    assert!((0..100).all(|n| record_keyed_call(&keys, &n.to_string(), Success)));
    let reload_each_config = || {
        for settings in ["window=500calls", "probes=5", "failure_rate=90%", ""] {
            keys.reload(parse_config(settings)).unwrap();
        }
    };
    assert!(measure_heap_growth(reload_each_config) > 0);
    assert_eq!(measure_heap_growth(|| (0..10).for_each(|_| reload_each_config())), 0);
}
