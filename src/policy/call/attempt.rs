//! Starting and finishing one attempt.

use super::context::{BreakerPermit, CallContext, choose_shorter_limit};
use super::step::Attempt;
use crate::breaker::Outcome;
use crate::clock::Time;
use crate::policy::counters::PolicyCounter;
use crate::policy::inner::PolicyInner;
use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub(super) struct RunningAttempt {
    pub attempt: Attempt,
    permit: BreakerPermit,
    start_ticks: u64,
    /// From the coarse clock, so it may be early but never late.
    start_time: Time,
}

impl RunningAttempt {
    /// Starts the attempt `number`, whose `permit` was acquired at `start_time`. `remaining` is the
    /// time before the call's deadline.
    #[inline(always)]
    pub fn start(
        context: &CallContext<'_>,
        permit: BreakerPermit,
        start_time: Time,
        number: u32,
        remaining: Option<Duration>,
    ) -> Self {
        let PolicyInner { clock, counters, budget, .. } = &*context.policy;
        let timeout = choose_shorter_limit(context.settings.timeout, remaining);
        let timeout = timeout.filter(|_| !context.options.is_inbound);
        budget.expire_credit(start_time, || counters.count_first_attempts());
        counters.increment(if number > 1 {
            PolicyCounter::Retries
        } else {
            PolicyCounter::FirstAttempts
        });
        let attempt = Attempt { id: number.into(), number, timeout };
        Self { attempt, permit, start_time, start_ticks: clock.read_stopwatch() }
    }

    #[inline(always)]
    pub fn measure_elapsed(&self, context: &CallContext<'_>) -> Duration {
        context.policy.clock.measure_elapsed(self.start_ticks)
    }

    /// Records the attempt, and returns whether it timed out. If so, it is a failure regardless of
    /// `outcome`.
    #[inline(always)]
    pub fn finish(
        self,
        context: &CallContext<'_>,
        elapsed: Duration,
        outcome: Outcome,
        is_reported_timeout: bool,
    ) -> bool {
        let PolicyInner { clock, counters, .. } = &*context.policy;
        counters.record_latency(elapsed);
        // The stopwatch can jump between cores, so the clock must confirm a timeout.
        let has_exceeded =
            |timeout| elapsed >= timeout && clock.now().duration_since(self.start_time) >= timeout;
        let is_timeout = is_reported_timeout || self.attempt.timeout.is_some_and(has_exceeded);
        if is_timeout {
            counters.increment(PolicyCounter::Timeouts);
        }
        context.record_outcome(self.permit, if is_timeout { Outcome::Failure } else { outcome });
        is_timeout
    }
}
