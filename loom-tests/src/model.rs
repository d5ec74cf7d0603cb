//! The model runner. A model builds a fixture, runs operations with [`race!`], asserts invariants,
//! and returns a value that identifies the result of the race.

use halfopen_test_support::is_soak_enabled;
use model_atomic::{MemoryModel, explore_schedules};
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::{Arc, Mutex};

/// Runs `model` in every sequentially consistent schedule with at most `max_preemptions`, then on
/// weak memory with at most one preemption. `HALFOPEN_SOAK=1` raises both bounds by one.
///
/// The set of values that `model` returns must equal `expected_results`, which proves that the
/// intended race was explored.
pub fn check_model<T: Debug>(
    max_preemptions: usize,
    expected_results: &[T],
    model: impl Fn() -> T + Copy + Send + Sync + 'static,
) {
    let extra_preemptions = usize::from(is_soak_enabled());
    let counts = expected_results.iter().map(|result| (format!("{result:?}"), 0_u64));
    let counts = Arc::new(Mutex::new(counts.collect::<BTreeMap<_, _>>()));
    let passes = [(MemoryModel::SequentiallyConsistent, max_preemptions), (MemoryModel::Weak, 1)];
    for (memory_model, max_preemptions) in passes {
        let counts = counts.clone();
        explore_schedules(memory_model, max_preemptions + extra_preemptions, move || {
            let result = format!("{:?}", model());
            let mut counts = counts.lock().unwrap();
            *counts.get_mut(&result).unwrap_or_else(|| panic!("unexpected result: {result}")) += 1;
        });
    }
    let counts = counts.lock().unwrap();
    assert!(counts.values().all(|&count| count > 0), "an expected result has count 0: {counts:?}");
    println!("{} executions: {counts:?}", counts.values().sum::<u64>());
}

/// Evaluates two or three expressions, each on its own thread, and returns a tuple of their values.
macro_rules! race {
    (@ $($result:ident = $job:expr),*) => {{
        $(let mut $result = None;)*
        model_atomic::run_race([$(Box::new(|| $result = Some($job)) as Box<dyn FnOnce()>),*]);
        ($($result.unwrap()),*)
    }};
    ($a:expr, $b:expr $(,)?) => { race!(@ a = $a, b = $b) };
    ($a:expr, $b:expr, $c:expr $(,)?) => { race!(@ a = $a, b = $b, c = $c) };
}
pub(crate) use race;
