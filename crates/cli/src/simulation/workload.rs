//! The interface between the driver and a model of the callers and the dependency.

use super::counters::{Counter, Counters};
use super::time::Nanos;
use halfopen::{Guard, Stopped, Verdict};

pub trait Workload {
    /// The workload's state for one call.
    type CallData: Copy;

    /// Returns the latency and verdict that the next attempt of `call` has if it does not time out.
    fn simulate_attempt(
        &mut self,
        call: &mut Self::CallData,
        counters: &mut Counters,
    ) -> (Nanos, Verdict);

    fn handle_call_end(&mut self, _call: Self::CallData, _result: CallResult, _now: Nanos) {}
}

/// The category under which reports count a finished call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallResult {
    /// The caller received the dependency's response.
    Completed,
    /// The last attempt failed or timed out.
    Failed,
    /// The breaker or the bulkhead rejected an attempt, or no attempt was made.
    Rejected,
}

impl CallResult {
    pub(super) fn from_stopped(stopped: Stopped) -> Self {
        match stopped.guard {
            Guard::Breaker | Guard::Bulkhead | Guard::Shedding => Self::Rejected,
            _ if stopped.attempts == 0 => Self::Rejected,
            _ => Self::Failed,
        }
    }

    pub(super) fn get_counter(self) -> Counter {
        match self {
            Self::Completed => Counter::CompletedCalls,
            Self::Failed => Counter::FailedCalls,
            Self::Rejected => Counter::RejectedCalls,
        }
    }
}
