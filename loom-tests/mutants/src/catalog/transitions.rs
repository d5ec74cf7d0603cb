//! Faults in transitions, generation checks, control operations and reloads.

use crate::mutant::Mutant;

pub const MUTANTS: &[Mutant] = &[
    Mutant {
        name: "the open state is published before its deadline is set",
        file: "breaker/state/state_word.rs",
        original: "self.word.compare_exchange(from.0, new_state.0).map_err(PackedState)?;",
        replacement: "let mut without_deadline = to;
            if let Phase::Open { deadline, .. } = &mut without_deadline {
                *deadline = Time::ZERO;
            }
            let without_deadline = PackedState::new(without_deadline, generation);
            self.word.compare_exchange(from.0, without_deadline.0).map_err(PackedState)?;
            self.word.compare_exchange(without_deadline.0, new_state.0);",
        model: "half_open::trip_races_admission",
        assertion: "I2: a probe preceded the deadline",
    },
    Mutant {
        name: "recording does not check the permit's generation",
        file: "breaker/machine.rs",
        original: "let state = PackedState(permit.state);",
        replacement: "let state = self.storage.load_state();",
        model: "half_open::stale_permit_changes_neither_state_nor_window",
        assertion: "I6: a stale permit changed the window",
    },
    Mutant {
        name: "a transition does not disable the fast path",
        file: "breaker/machine.rs",
        original: "admission.fast_path.disable_after_transition(generation);",
        replacement: "",
        model: "half_open::fast_path_tag_wraparound_admits_no_extra_probe",
        assertion: "I3: too many probes",
    },
    Mutant {
        name: "a thread that loses a transition also dispatches its event",
        file: "breaker/machine.rs",
        original: "admission.state.try_transition(from, to)?;",
        replacement: "admission.state.try_transition(from, to).unwrap_or_else(|state| (state, 0));",
        model: "window::two_failures_race_to_trip",
        assertion: "I1: expected one event per transition",
    },
    Mutant {
        name: "a control operation is not retried",
        file: "breaker/machine.rs",
        original: "Err(current) => state = current,",
        replacement: "Err(current) => return Some(current),",
        model: "control::control_operation_races_probe_result",
        assertion: "I10: a control operation was lost",
    },
    Mutant {
        name: "a preempted thread enables the fast path after a reload",
        file: "breaker/state/fast_path_word.rs",
        original: "self.0.compare_exchange(expected.0, FastPathBits::new(state, mode).0)",
        replacement: "self.0.store(FastPathBits::new(state, mode).0)",
        model: "control::reload_races_fast_path_enabling",
        assertion: "I10: the fast path stayed enabled after a reload",
    },
    Mutant {
        name: "eviction does not detect that its key has opened",
        file: "keyed/map/evictor.rs",
        original: "try_recycle(state)",
        replacement: "try_recycle(entry.load_state())",
        model: "keys::key_opens_or_is_evicted_but_not_both",
        assertion: "an open key was evicted",
    },
];
