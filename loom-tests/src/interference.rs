//! Deterministic preemption of one operation, without loom.

use model_atomic::run_with_interference;
use std::cell::Cell;

/// Selects every `stride`th step of an operation, starting at index `first_step`.
#[derive(Clone, Copy)]
pub struct Schedule {
    first_step: u64,
    stride: u64,
}

impl Schedule {
    /// Combines each `first_step` below `step_count` with each of `strides`.
    pub fn enumerate(step_count: u64, strides: &[u64]) -> impl Iterator<Item = Self> {
        (0..step_count).flat_map(move |first_step| {
            strides.iter().map(move |&stride| Self { first_step, stride })
        })
    }

    /// Runs `operation`, and runs `interferer` on another thread before each selected step.
    pub fn interleave<T>(self, interferer: impl Fn(), operation: impl FnOnce() -> T) -> T {
        let interfere = |step: u64| {
            if step >= self.first_step && (step - self.first_step).is_multiple_of(self.stride) {
                interferer();
            }
        };
        run_with_interference(interfere, operation)
    }
}

/// Runs `operation`, suspending it before step `step_index` while `interferer` runs. Returns false
/// if `operation` finished before that step.
pub fn suspend_at_step(step_index: u64, operation: impl FnOnce(), interferer: impl Fn()) -> bool {
    let was_suspended = Cell::new(false);
    let interfere = |step| {
        if step == step_index {
            was_suspended.set(true);
            interferer();
        }
    };
    run_with_interference(interfere, operation);
    was_suspended.get()
}

/// Calls `run_test` with the step indices 0, 1, 2, ... until it returns false.
pub fn for_each_step(run_test: impl Fn(u64) -> bool) {
    let step_count = (0..).take_while(|&step_index| run_test(step_index)).count();
    assert!(step_count > 1, "expected more than one step, counted {step_count}");
}
