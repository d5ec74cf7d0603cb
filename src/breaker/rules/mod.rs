//! The trip rules, one per file. To add one, implement `TripRule` and list it in `evaluate`.

mod consecutive_failures;
mod evaluate;
mod failure_count;
mod failure_rate;
mod quiet_failure_rate;
mod slow_rate;
mod trip_rule;

pub(super) use evaluate::{Evaluation, evaluate_rules};
