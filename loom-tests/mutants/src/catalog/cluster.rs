//! Faults in the probe suspension that a cluster uses.

use crate::mutant::Mutant;

pub const MUTANTS: &[Mutant] = &[
    Mutant {
        name: "a cluster's grant matches any open state",
        file: "breaker/control.rs",
        original: "self.granted_state.load() == state.0",
        replacement: "self.granted_state.load() & 7 == state.0 & 7",
        model: "cluster::lease_admits_one_round",
        assertion: "I11: a round started without a lease",
    },
    Mutant {
        name: "a cluster's probe suspension never expires",
        file: "breaker/control.rs",
        original: "now.as_nanos() < self.deadline_ns.load()",
        replacement: "now.as_nanos().min(0) < self.deadline_ns.load()",
        model: "cluster::probe_suspension_expires_unless_renewed",
        assertion: "C3: the probe suspension did not expire",
    },
];
