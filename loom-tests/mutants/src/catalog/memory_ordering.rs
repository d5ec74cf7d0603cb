//! Weakened memory orderings and removed fences.

use crate::mutant::Mutant;

pub const MUTANTS: &[Mutant] = &[
    Mutant {
        name: "loads are relaxed",
        file: "sync/atomic.rs",
        original: "self.0.load(Acquire)",
        replacement: "self.0.load(Relaxed)",
        model: "window::call_races_close",
        assertion: "I8: wrong counts after a close",
    },
    Mutant {
        name: "compare-and-swap does not release",
        file: "sync/atomic.rs",
        original: "new, AcqRel, Acquire)",
        replacement: "new, Acquire, Acquire)",
        model: "window::call_races_close",
        assertion: "I8: an earlier generation's failures were evaluated",
    },
    Mutant {
        name: "no fence after a probe's result",
        file: "breaker/probe_slots.rs",
        original: "fence();",
        replacement: "",
        model: "half_open::racing_probe_results_decide_the_round",
        assertion: "I5: the round's result was not applied",
    },
    Mutant {
        name: "no fence between counting and rule evaluation",
        file: "breaker/closed.rs",
        original: "fence();",
        replacement: "",
        model: "window::success_that_reaches_min_calls_races_failure",
        assertion: "I9: all racing records missed a trip",
    },
];
