//! Faults in probe admission and in the handling of probe results.

use crate::mutant::Mutant;

/// An arm of the `match` in `try_acquire`. Mutants insert their own arm before it.
const OPEN_MATCH_ARM: &str = "Phase::Open { deadline, .. } if !clock.has_reached(deadline) =>";

pub const MUTANTS: &[Mutant] = &[
    Mutant {
        name: "the transition to half-open leases no slot (Resilience4j #1432)",
        file: "breaker/machine.rs",
        original: OPEN_MATCH_ARM,
        replacement: "Phase::Open { deadline, failed_rounds } if clock.has_reached(deadline) => {
                let to = Phase::HalfOpen { failed_rounds };
                let result = self.try_transition(state, to, Cause::WaitOver, None);
                return Ok(self.create_permit(result.unwrap_or_else(|current| current)));
            }
            $0",
        model: "half_open::three_callers_race_for_one_slot",
        assertion: "I3: too many probes",
    },
    Mutant {
        name: "a caller that loses the transition to half-open is admitted",
        file: "breaker/machine.rs",
        original: OPEN_MATCH_ARM,
        replacement: "Phase::Open { deadline, failed_rounds } if clock.has_reached(deadline) => {
                let to = Phase::HalfOpen { failed_rounds };
                match self.try_transition(state, to, Cause::WaitOver, None) {
                    Ok(new_state) => new_state,
                    Err(current) => return Ok(self.create_permit(current)),
                }
            }
            $0",
        model: "half_open::three_callers_race_for_one_slot",
        assertion: "I3: too many probes",
    },
    Mutant {
        name: "a caller that loses the compare-and-swap on a slot is admitted",
        file: "sync/atomic.rs",
        original: "Some(Err(actual)) => current = actual,",
        replacement: "Some(Err(_)) => return true,",
        model: "half_open::three_callers_race_for_two_slots",
        assertion: "I3: too many probes",
    },
    Mutant {
        name: "half-open admits every call (Polly #216)",
        file: "breaker/machine.rs",
        original: OPEN_MATCH_ARM,
        replacement: "Phase::HalfOpen { .. } => return Ok(self.create_permit(state)), $0",
        model: "half_open::callers_race_while_a_probe_is_in_flight",
        assertion: "I3: too many probes",
    },
    Mutant {
        name: "a slot is leased for a round that has ended",
        file: "breaker/probe_slots.rs",
        original: "(is_free && self.is_current())",
        replacement: "is_free",
        model: "half_open::slot_acquisition_races_start_of_next_round",
        assertion: "I3: too many probes",
    },
    Mutant {
        name: "a probe result is written for a round that has ended",
        file: "breaker/probe_slots.rs",
        original: "self.decode_failure(old).is_none() && self.is_current()",
        replacement: "self.decode_failure(old).is_none()",
        model: "half_open::stale_probe_result_does_not_overwrite_next_round",
        assertion: "I6: a stale probe changed a slot",
    },
    Mutant {
        name: "a caller attempts only one compare-and-swap per slot",
        file: "sync/atomic.rs",
        original: "for _ in 0..2 {",
        replacement: "for _ in 0..1 {",
        model: "half_open::caller_races_release_of_timed_out_probe",
        assertion: "I4: a caller was rejected while a slot was free",
    },
    Mutant {
        name: "a replaced probe releases the slot",
        file: "breaker/probe_slots.rs",
        original: "lease.compare_exchange(expected.0, expired.0)",
        replacement: "lease.store(expired.0)",
        model: "half_open::two_callers_race_release_of_timed_out_probe",
        assertion: "I3: a replaced probe released the slot",
    },
    Mutant {
        name: "a slot's second result overwrites its first",
        file: "breaker/probe_slots.rs",
        original: "self.decode_failure(old).is_none() && self.is_current()",
        replacement: "self.is_current()",
        model: "half_open::timed_out_probe_and_its_replacement_race_to_record",
        assertion: "I5: a slot's first result was overwritten",
    },
];
