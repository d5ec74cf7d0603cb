//! Keyed breakers: lookup, admission and recording, for 16-byte keys in random order.
//!
//! The peers have no keyed variant, so they are stored in a `DashMap` with halfopen's hash function.

use crate::breaker::{BreakerAdapter, create_failsafe_time_window, create_recloser};
use crate::harness::{Suite, Workload};
use dashmap::DashMap;
use halfopen::{KeyedBreaker, Window};
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

const KEY_BYTES: usize = 16;
/// Calls per key before timing, so that every window holds `min_calls`.
const WARM_UP_CALLS: usize = 25;

/// `create_caller` returns a function that makes one successful call for a key. It runs only if the
/// case is selected.
fn create_workload<F>(
    key_count: usize,
    create_caller: impl FnOnce() -> F + Send + 'static,
) -> Workload
where
    F: Fn(&str) -> bool + Send + Sync + 'static,
{
    let state = LazyLock::new(move || {
        let try_call = create_caller();
        // Keys are concatenated in call order, so that reading one is no cache miss, as in a server
        // that has just parsed it.
        let mut key_ids: Vec<_> =
            (0..key_count.max(10_000)).map(|index| index % key_count).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut key_ids);
        let keys: String = key_ids.iter().map(|id| format!("tenant-{id:09}")).collect();
        let get_key = |offset: usize| &keys[offset..offset + KEY_BYTES];
        let mut offsets = (0..keys.len()).step_by(KEY_BYTES);
        assert!(offsets.all(|offset| (0..WARM_UP_CALLS).all(|_| try_call(get_key(offset)))));
        (try_call, keys)
    });
    let next_seed = AtomicU64::new(0);
    Box::new(move |call_count| {
        let (try_call, keys) = &*state;
        // Each sample and thread starts at a different offset, so that its entries are not cached.
        let start = fastrand::Rng::with_seed(next_seed.fetch_add(1, Relaxed)).usize(..keys.len());
        let mut offset = start - start % KEY_BYTES;
        for _ in 0..call_count {
            assert!(try_call(&keys[offset..offset + KEY_BYTES]), "a closed breaker opened");
            offset = if offset + KEY_BYTES == keys.len() { 0 } else { offset + KEY_BYTES };
        }
    })
}

fn create_halfopen_workload(key_count: usize, window: Option<Window>) -> Workload {
    create_workload(key_count, move || {
        let mut builder = KeyedBreaker::builder().max_keys(key_count as u32);
        if let Some(window) = window {
            builder = builder.window(window);
        }
        let breaker = builder.build().unwrap();
        move |key: &str| breaker.call(key, || Ok::<(), ()>(())).is_ok()
    })
}

fn create_peer_workload<B: BreakerAdapter + Send>(
    key_count: usize,
    create_breaker: fn() -> B,
) -> Workload {
    create_workload(key_count, move || {
        let map = DashMap::<String, B, foldhash::fast::RandomState>::default();
        // Holds the shard lock during the call, which is faster than the `Arc` clone that
        // production code would need.
        move |key: &str| match map.get(key) {
            Some(breaker) => breaker.try_call(false),
            None => map.entry(key.to_owned()).or_insert_with(create_breaker).try_call(false),
        }
    })
}

pub fn run_cases(suite: &mut Suite) {
    for key_count in [10, 1_000_000] {
        for thread_count in [1, 2] {
            let peers = vec![("recloser", create_peer_workload(key_count, create_recloser))];
            let workload = create_halfopen_workload(key_count, Some(Window::Calls(100)));
            suite.run_case(&format!("keyed/count/{key_count}"), thread_count, workload, peers);

            let peers =
                vec![("failsafe", create_peer_workload(key_count, create_failsafe_time_window))];
            let workload = create_halfopen_workload(key_count, None);
            suite.run_case(&format!("keyed/time/{key_count}"), thread_count, workload, peers);
        }
    }
}
