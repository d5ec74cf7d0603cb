//! Faults in the listener slots.

use crate::mutant::Mutant;

pub const MUTANTS: &[Mutant] = &[
    Mutant {
        name: "a removed listener is dropped while it runs",
        file: "events.rs",
        original: "if self.try_lock(REMOVED) {",
        replacement: "if self.state.load(Acquire) & REMOVED != 0 {",
        model: "listeners::two_dispatches_race_a_removal",
        assertion: "Causality violation",
    },
    Mutant {
        name: "the last dispatch does not drop a removed listener",
        file: "events.rs",
        original: "== REMOVED + 1",
        replacement: "== REMOVED",
        model: "listeners::two_dispatches_race_a_removal",
        assertion: "B12: the removed listener leaked",
    },
    Mutant {
        name: "a dispatch does not release its reads",
        file: "events.rs",
        original: "self.state.fetch_sub(1, AcqRel)",
        replacement: "self.state.fetch_sub(1, Acquire)",
        model: "listeners::two_dispatches_race_a_removal",
        assertion: "Causality violation",
    },
];
