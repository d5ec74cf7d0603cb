//! Faults in the window, the counters and rule evaluation.

use crate::mutant::Mutant;

pub const MUTANTS: &[Mutant] = &[
    Mutant {
        name: "a bucket rotation writes its row unconditionally",
        file: "breaker/window/buckets.rs",
        original: "cell.try_update_twice(|old| (old != value && is_pending()).then_some(value));",
        replacement: "cell.store(value);",
        model: "window::records_race_to_rotate_buckets",
        assertion: "I8: a bucket rotation lost a call",
    },
    Mutant {
        name: "rule evaluation does not detect a concurrent rotation",
        file: "breaker/rules/evaluate.rs",
        original: "reading.is_stale()",
        replacement: "false",
        model: "window::rule_evaluation_races_rotation",
        assertion: "I9: no serial order of the calls causes this trip",
    },
    Mutant {
        name: "a snapshot does not detect a concurrent rotation",
        file: "breaker/window/sliding_window.rs",
        original: "(state, claimed) == (self.state_word.load(), claimed_bucket.load())",
        replacement: "true",
        model: "window::snapshot_races_rotation",
        assertion: "I8: a snapshot mixed two windows",
    },
    Mutant {
        name: "the fast path is enabled below min_calls",
        file: "breaker/rules/evaluate.rs",
        original: "R::can_trip_on_success(reading)",
        replacement: "false",
        model: "window::success_that_reaches_min_calls_races_failure",
        assertion: "I9: all racing records missed a trip",
    },
    Mutant {
        name: "a slow call's sample loads the slow counter first",
        file: "breaker/window/sliding_window.rs",
        original: "call_count.wrapping_sub(self.counters.slow.load())",
        replacement: "self.counters.load_counts().count_non_slow_calls()",
        model: "progress::suspended_slow_call_expires_from_the_window_on_time",
        assertion: "I8: a suspended thread corrupted the window",
    },
    Mutant {
        name: "a shared stripe is incremented with a load and a store",
        file: "sync/striped_counters.rs",
        original: "cell.fetch_add(amount);",
        replacement: "cell.add_as_owner(amount);",
        model: "window::totals_are_exact_in_owned_and_shared_stripes",
        assertion: "I7: the lifetime totals are not exact",
    },
    Mutant {
        name: "only the thread that closes the breaker clears the window",
        file: "breaker/window/sliding_window.rs",
        original: "self.clear(state);",
        replacement: "",
        model: "window::call_races_close",
        assertion: "I8: an earlier generation's failures were evaluated",
    },
];
