//! Faults that make a call loop, allocate, or depend on the progress of another thread.

use crate::mutant::Mutant;

pub const MUTANTS: &[Mutant] = &[
    Mutant {
        name: "fetch_add is a compare-and-swap loop",
        file: "sync/atomic.rs",
        original: "self.0.fetch_add(amount, AcqRel)",
        replacement: "loop {
                let old = self.load();
                if self.compare_exchange(old, old.wrapping_add(amount)).is_ok() {
                    break old;
                }
            }",
        model: "progress::step_bounds_hold_under_interference",
        assertion: "C2: an operation exceeded its step bound",
    },
    Mutant {
        name: "a caller spins until another thread finishes a rotation",
        file: "breaker/window/buckets.rs",
        original: "claimed_bucket.try_update_twice(|claimed| (claimed < bucket).then_some(bucket));",
        replacement: "if !claimed_bucket.try_update_twice(|old| (old < bucket).then_some(bucket)) {
                while filled_bucket.load() == from {}
            }",
        model: "progress::thread_suspended_in_rotation_blocks_no_call_in_that_bucket",
        assertion: "C2: an operation exceeded its step bound",
    },
    Mutant {
        name: "a transition allocates",
        file: "breaker/machine.rs",
        original: "&Event { sequence, from, to, cause, wait }",
        replacement: "&Box::new(Event { sequence, from, to, cause, wait })",
        model: "progress::suspended_thread_blocks_no_transition",
        assertion: "C2: an operation allocated",
    },
    Mutant {
        name: "only the last probe's thread ends the round",
        file: "breaker/machine.rs",
        original: "self.try_end_round(state, failed_rounds);\n                    let",
        replacement: "let",
        model: "progress::suspended_thread_blocks_no_transition",
        assertion: "C3: the other threads could not close the breaker",
    },
    Mutant {
        name: "a probe's lease never expires",
        file: "breaker/probe_slots.rs",
        original: "lease_cutoff < deadline",
        replacement: "$0 || deadline != Time::ZERO",
        model: "progress::suspended_thread_blocks_no_transition",
        assertion: "C3: the other threads could not close the breaker",
    },
];
