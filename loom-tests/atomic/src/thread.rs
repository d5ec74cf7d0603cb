//! The state of the running modelled thread: its id, its accumulated cost and its step limit.

use std::cell::Cell;
use std::mem;

/// The cost of an operation.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// Atomic operations and fences.
    pub steps: u64,
    /// The steps that are fences or read-modify-writes, which are locked instructions on x86-64.
    pub locked_steps: u64,
    /// Heap allocations.
    pub allocations: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct ThreadState {
    id: usize,
    pub cost: Cost,
    /// The maximum value of `cost.steps`.
    step_limit: u64,
    /// Runs on another modelled thread before each step.
    step_hook: Option<&'static dyn Fn()>,
}

impl ThreadState {
    const fn new(id: usize) -> Self {
        let cost = Cost { steps: 0, locked_steps: 0, allocations: 0 };
        Self { id, cost, step_limit: u64::MAX, step_hook: None }
    }
}

thread_local! {
    static STATE: Cell<ThreadState> = const { Cell::new(ThreadState::new(0)) };
}

pub(crate) fn get_id() -> usize {
    STATE.get().id
}

pub(crate) fn update_state<T>(update: impl FnOnce(&mut ThreadState) -> T) -> T {
    let mut state = STATE.get();
    let result = update(&mut state);
    STATE.set(state);
    result
}

/// Replaces the state with that of a new thread with this `id`.
pub(crate) fn reset_state(id: usize) {
    STATE.set(ThreadState::new(id));
}

/// Runs `operation`, which may switch threads, and restores the calling thread's state.
pub(crate) fn run_unmeasured<T>(operation: impl FnOnce() -> T) -> T {
    let saved_state = STATE.get();
    let result = operation();
    STATE.set(saved_state);
    result
}

/// Counts the next step, enforces the step limit and runs the step hook.
pub(crate) fn begin_step(is_locked: bool) {
    let state = update_state(|state| {
        state.cost.steps += 1;
        state.cost.locked_steps += u64::from(is_locked);
        *state
    });
    if std::thread::panicking() {
        return;
    }
    // Checked at every step, so that an infinite loop fails the test instead of hanging it.
    assert!(state.cost.steps <= state.step_limit, "C2: an operation exceeded its step bound");
    if let Some(step_hook) = state.step_hook {
        run_on_next_thread(step_hook);
    }
}

/// Runs `operation` to completion as the modelled thread whose id follows the caller's.
pub fn run_on_next_thread<T>(operation: impl FnOnce() -> T) -> T {
    run_unmeasured(|| {
        reset_state(get_id() + 1);
        operation()
    })
}

/// Returns the result and the cost of `operation`. Panics as soon as it exceeds `max_steps`.
pub fn measure_cost<T>(max_steps: u64, operation: impl FnOnce() -> T) -> (T, Cost) {
    let ThreadState { cost: before, step_limit, .. } = STATE.get();
    update_state(|state| state.step_limit = step_limit.min(before.steps + max_steps));
    let result = operation();
    update_state(|state| state.step_limit = step_limit);
    let after = STATE.get().cost;
    let cost = Cost {
        steps: after.steps - before.steps,
        locked_steps: after.locked_steps - before.locked_steps,
        allocations: after.allocations - before.allocations,
    };
    (result, cost)
}

/// Runs `operation`. Before each of its steps, calls `interfere` on another modelled thread with
/// the zero-based index of that step.
pub fn run_with_interference<T>(interfere: impl Fn(u64), operation: impl FnOnce() -> T) -> T {
    struct RestoreHookOnDrop(Option<&'static dyn Fn()>);
    impl Drop for RestoreHookOnDrop {
        fn drop(&mut self) {
            update_state(|state| state.step_hook = self.0);
        }
    }

    let step_index = Cell::new(0);
    let hook = || interfere(step_index.replace(step_index.get() + 1));
    // SAFETY: `_guard` removes the reference before `hook` is dropped, also when unwinding.
    let hook = unsafe { mem::transmute::<&dyn Fn(), &'static dyn Fn()>(&hook) };
    let _guard = RestoreHookOnDrop(update_state(|state| state.step_hook.replace(hook)));
    operation()
}
