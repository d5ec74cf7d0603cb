//! Faults in a policy's bulkhead and retry budget.

use crate::mutant::Mutant;

pub const MUTANTS: &[Mutant] = &[
    Mutant {
        name: "the bulkhead does not check its limit after incrementing",
        file: "policy/admission/bulkhead.rs",
        original: "self.counts.fetch_add(1) < threshold",
        replacement: "self.counts.fetch_add(1) < u64::MAX",
        model: "bulkhead::three_callers_race_for_two_slots",
        assertion: "P1: the active calls exceed the limit",
    },
    Mutant {
        name: "the bulkhead does not check for a free slot after enqueueing",
        file: "policy/admission/bulkhead.rs",
        original: "self.wake_waiters(limit);\n        Some(position)",
        replacement: "Some(position)",
        model: "bulkhead::enqueue_races_slot_release",
        assertion: "P2: a waiter missed a free slot",
    },
    Mutant {
        name: "the bulkhead's rollback wakes no waiter",
        file: "policy/admission/bulkhead.rs",
        original: "self.release_slot(limit);",
        replacement: "self.counts.fetch_sub(1);",
        model: "bulkhead::failed_acquisition_races_release_and_reacquisition",
        assertion: "P2: a waiter missed a free slot",
    },
    Mutant {
        name: "the budget does not check its balance after withdrawing",
        file: "policy/retry/budget.rs",
        original: "can_afford(self.0.fetch_add(cost))",
        replacement: "self.0.fetch_add(cost) < u64::MAX",
        model: "budget::two_failures_race_for_one_retry",
        assertion: "P4: the retries exceeded the budget",
    },
    Mutant {
        name: "the budget does not roll back a rejected withdrawal",
        file: "policy/retry/budget.rs",
        original: "self.0.fetch_sub(cost);",
        replacement: "",
        model: "budget::rejected_withdrawal_loses_no_credit",
        assertion: "P4: credit was lost",
    },
];
