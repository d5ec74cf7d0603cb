//! `halfopen status`, `force-open`, `force-closed` and `reset`: the commands for a cluster.

mod operator;
mod overrides;
mod status;
mod view;

pub use overrides::{BreakerArgs, ForceArgs, force_state, reset_breaker};
pub use status::{StatusArgs, print_status};
