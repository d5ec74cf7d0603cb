//! Tests of `model-atomic` itself: schedule coverage, stale loads and cost measurement.

use crate::model::{check_model, race};
use model_atomic::Ordering::{Acquire, Relaxed, Release};
use model_atomic::{AtomicPtr, AtomicU64, MemoryModel, explore_schedules, measure_cost};
use std::collections::BTreeSet;
use std::ptr;
use std::sync::{Arc, Mutex};

const STEPS_PER_THREAD: usize = 3;

/// Returns every extension of `prefix`, a sequence of thread ids, that runs each thread's
/// `remaining_steps` with at most `max_preemptions`.
fn enumerate_interleavings(
    prefix: &[usize],
    remaining_steps: [usize; 3],
    max_preemptions: usize,
) -> BTreeSet<Vec<usize>> {
    if remaining_steps == [0; 3] {
        return [prefix.to_vec()].into();
    }
    // Thread 0 is running when the race starts.
    let running_thread = prefix.last().copied().unwrap_or(0);
    let mut interleavings = BTreeSet::new();
    for next_thread in (0..3).filter(|&thread| remaining_steps[thread] > 0) {
        let is_preemption = next_thread != running_thread && remaining_steps[running_thread] > 0;
        if let Some(max_preemptions) = max_preemptions.checked_sub(is_preemption.into()) {
            let mut remaining_steps = remaining_steps;
            remaining_steps[next_thread] -= 1;
            let prefix = [prefix, &[next_thread]].concat();
            interleavings.extend(enumerate_interleavings(
                &prefix,
                remaining_steps,
                max_preemptions,
            ));
        }
    }
    interleavings
}

#[test]
fn every_interleaving_within_the_preemption_bound_is_explored() {
    for memory_model in [MemoryModel::SequentiallyConsistent, MemoryModel::Weak] {
        for max_preemptions in 1..=3 {
            let explored = Arc::new(Mutex::new(BTreeSet::new()));
            let explored_by_model = explored.clone();
            explore_schedules(memory_model, max_preemptions, move || {
                let (atomic, interleaving) = (AtomicU64::new(0), Mutex::new(Vec::new()));
                let run_steps = |thread_id| {
                    for _ in 0..STEPS_PER_THREAD {
                        atomic.load(Relaxed);
                        interleaving.lock().unwrap().push(thread_id);
                    }
                };
                race!(run_steps(0), run_steps(1), run_steps(2));
                explored_by_model.lock().unwrap().insert(interleaving.into_inner().unwrap());
            });
            let expected = enumerate_interleavings(&[], [STEPS_PER_THREAD; 3], max_preemptions);
            let skipped = &expected - &explored.lock().unwrap();
            assert!(skipped.is_empty(), "max_preemptions={max_preemptions} skipped {skipped:?}");
        }
    }
}

#[test]
fn relaxed_load_observes_stale_data_and_acquire_load_does_not() {
    let acquire_results = &[(false, 0), (false, 1), (true, 1)][..];
    let relaxed_results = &[(false, 0), (false, 1), (true, 1), (true, 0)][..];
    for (order, expected_results) in [(Acquire, acquire_results), (Relaxed, relaxed_results)] {
        check_model(2, expected_results, move || {
            let (data, flag) = (AtomicU64::new(0), AtomicPtr::<u8>::new(ptr::null_mut()));
            let publish_data = || {
                data.store(1, Relaxed);
                flag.store(ptr::dangling_mut(), Release);
            };
            race!(publish_data(), (!flag.load(order).is_null(), data.load(Relaxed))).1
        });
    }
}

#[test]
fn steps_and_allocations_are_counted() {
    let atomic = AtomicU64::new(0);
    let (_allocation, cost) =
        measure_cost(2, || Box::new(atomic.load(Relaxed) + atomic.fetch_add(1, Relaxed)));
    assert_eq!((cost.steps, cost.locked_steps, cost.allocations), (2, 1, 1));
}
