//! The state machine of one call.

use super::attempt::RunningAttempt;
use super::context::{CallContext, RequestOptions};
use super::retry::{FailedAttempt, decide_retry};
use super::step::{Attempt, AttemptId, Step};
use crate::breaker::{Outcome, Rejected, classify_dropped_call};
use crate::clock::{Precision, Time};
use crate::config::Rate;
use crate::policy::admission::QueuePosition;
use crate::policy::classify::Verdict;
use crate::policy::counters::PolicyCounter;
use crate::policy::inner::PolicyInner;
use crate::policy::stopped::{Guard, Stopped};
use std::mem;
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::Duration;

/// The `retry_after` of a call that the bulkhead rejects or sheds. It has no better estimate.
const OVERLOAD_RETRY_AFTER: Duration = Duration::from_secs(1);

#[derive(Debug)]
enum Phase {
    Ready,
    Queued { position: QueuePosition, start_time: Time, timeout: Duration },
    Attempting(RunningAttempt),
    Sleeping(Duration),
    Done,
    Stopped,
}

/// One call through a policy, as a state machine. [`step`](Self::step) returns the first step.
///
/// Dropping it cancels the call and releases its resources. A running attempt is then a failure if
/// it had run for `hung_after` or the thread is panicking, and is ignored otherwise.
#[derive(Debug)]
pub struct Call<'a> {
    context: CallContext<'a>,
    phase: Phase,
    has_slot: bool,
    /// What the call would report if it stopped now. `guard` is valid only in `Phase::Stopped`.
    progress: Stopped,
}

impl<'a> Call<'a> {
    #[inline(always)]
    pub(in crate::policy) fn new(
        policy: &'a Arc<PolicyInner>,
        options: RequestOptions<'a>,
        time_limit: Option<Duration>,
    ) -> Self {
        let context = CallContext::new(policy, options, time_limit);
        let progress = Stopped {
            guard: Guard::Dependency,
            never_sent: true,
            attempts: 0,
            timed_out: false,
            retried: false,
            retry_after: None,
        };
        Self { context, phase: Phase::Ready, has_slot: false, progress }
    }

    /// Makes the call own its policy and key, so that it can outlive both.
    pub fn into_owned(mut self) -> Call<'static> {
        let phase = mem::replace(&mut self.phase, Phase::Done);
        Call {
            context: self.context.take_owned(),
            phase,
            has_slot: self.has_slot,
            progress: self.progress,
        }
    }

    /// Advances the call: at the start, after a sleep, or after a wait in the queue. At any other
    /// time it repeats the last step.
    #[inline]
    pub fn step(&mut self) -> Step {
        match self.phase {
            Phase::Ready | Phase::Sleeping(_) => self.request_admission(),
            Phase::Queued { position, start_time, .. } => {
                self.resume_from_queue(position, start_time)
            }
            Phase::Attempting(running) => Step::Attempt(running.attempt),
            Phase::Done => Step::Done,
            Phase::Stopped => Step::Stopped(self.progress),
        }
    }

    /// Returns the last step without advancing the call. `None` before the first.
    #[inline]
    pub fn get_last_step(&self) -> Option<Step> {
        match self.phase {
            Phase::Ready => None,
            Phase::Queued { timeout, .. } => Some(Step::Queue(timeout)),
            Phase::Attempting(running) => Some(Step::Attempt(running.attempt)),
            Phase::Sleeping(duration) => Some(Step::Sleep(duration)),
            Phase::Done => Some(Step::Done),
            Phase::Stopped => Some(Step::Stopped(self.progress)),
        }
    }

    /// The attempt whose result the call is waiting for, if any.
    #[inline]
    pub fn get_running_attempt(&self) -> Option<Attempt> {
        if let Phase::Attempting(running) = &self.phase { Some(running.attempt) } else { None }
    }

    /// Why the call stopped, if it has ended without a final result.
    #[inline]
    pub fn get_stopped(&self) -> Option<Stopped> {
        matches!(self.phase, Phase::Stopped).then_some(self.progress)
    }

    /// Ready once a queued call has a bulkhead slot. Otherwise `waker` is woken when it gets one.
    pub fn poll_turn(&self, waker: &Waker) -> Poll<()> {
        match self.phase {
            Phase::Queued { position, .. } => {
                self.context.policy.bulkhead.poll_slot(position, waker)
            }
            _ => Poll::Ready(()),
        }
    }

    /// Reports the running attempt's result. If none is running, this is the same as `step`.
    ///
    /// An attempt that exceeded its timeout is a failure to the breaker, regardless of `verdict`. A
    /// final result is still returned, because the dependency has processed the request.
    #[inline]
    pub fn report(&mut self, verdict: Verdict) -> Step {
        let Phase::Attempting(running) = &self.phase else { return self.step_cold() };
        let (running, elapsed) = (*running, running.measure_elapsed(&self.context));
        self.finish_attempt(running, elapsed, verdict.outcome, verdict.timed_out);
        // A conflict is retryable, and may be with this call's own earlier attempt.
        if verdict.is_answer && (!verdict.retryable || self.progress.never_sent) {
            self.context.policy.counters.increment(PolicyCounter::Answered);
            self.phase = Phase::Done;
            return Step::Done;
        }
        self.retry_or_stop(FailedAttempt { verdict, elapsed, timeout: running.attempt.timeout })
    }

    /// Like [`report`](Self::report), for a driver whose results can arrive late. It returns `None`
    /// and changes nothing unless the attempt `id` is running.
    pub fn report_attempt(&mut self, id: AttemptId, verdict: Verdict) -> Option<Step> {
        (self.get_running_attempt()?.id == id).then(|| self.report(verdict))
    }

    /// Declares that the running attempt's response has started and its verdict comes at the end,
    /// as in gRPC. This releases its bulkhead slot, removes its timeout, and prevents a retry.
    pub fn commit(&mut self) {
        if let Phase::Attempting(running) = &mut self.phase {
            running.attempt.timeout = None;
            self.context.options.is_idempotent = false;
            self.release_slot();
        }
    }

    /// Ends the call because its caller cancelled it. The breaker ignores a running attempt. It has
    /// no effect on a call that has ended.
    pub fn cancel(&mut self) -> Step {
        self.abort_call(|_| Outcome::Ignored)
    }

    /// Ends the call as dropping it does, for a caller that cannot distinguish cancellation from an
    /// outer timeout: a running attempt is a failure if it had run for `hung_after`.
    pub fn give_up(&mut self) -> Step {
        let hung_after = self.context.settings.breaker.hung_after;
        self.abort_call(|elapsed| classify_dropped_call(elapsed, hung_after))
    }

    /// Keeps a second copy of `step` from being inlined into `report`.
    #[cold]
    fn step_cold(&mut self) -> Step {
        self.step()
    }

    #[inline]
    fn request_admission(&mut self) -> Step {
        let CallContext { policy, settings, options, .. } = &self.context;
        let remaining = self.context.read_remaining_time();
        if remaining == Some(Duration::ZERO) {
            return self.stop_call(Guard::Deadline);
        }
        if let Some(limit) = settings.bulkhead {
            let share = options.priority.get_bulkhead_share(settings);
            let threshold = share.compute_threshold(limit);
            self.has_slot =
                policy.bulkhead.try_acquire_slot(threshold, policy.load_bulkhead_limit());
            if !self.has_slot {
                return self.enqueue_or_reject(share < Rate::ONE, remaining);
            }
        }
        self.start_attempt(remaining)
    }

    #[cold]
    fn enqueue_or_reject(&mut self, is_shed: bool, remaining: Option<Duration>) -> Step {
        // A caller should not wait in the queue only to be rejected by the breaker.
        if let Some(rejected) = self.context.check_open_breaker() {
            return self.stop_for_breaker(rejected);
        }
        if is_shed {
            return self.stop_for_overload(Guard::Shedding);
        }
        let CallContext { policy, settings, options, .. } = &self.context;
        let (capacity, limit) = (settings.bulkhead_queue, policy.load_bulkhead_limit());
        let Some(position) = policy.bulkhead.try_enqueue(options.priority, capacity, limit) else {
            return self.stop_for_overload(Guard::Bulkhead);
        };
        let timeout = settings.bulkhead_wait.min(remaining.unwrap_or(Duration::MAX));
        self.phase = Phase::Queued { position, start_time: policy.clock.now(), timeout };
        Step::Queue(timeout)
    }

    #[cold]
    fn resume_from_queue(&mut self, position: QueuePosition, start_time: Time) -> Step {
        self.leave_queue(position, start_time);
        match self.context.read_remaining_time() {
            Some(Duration::ZERO) => self.stop_call(Guard::Deadline),
            remaining if self.has_slot => self.start_attempt(remaining),
            _ => self.stop_for_overload(Guard::Bulkhead),
        }
    }

    fn leave_queue(&mut self, position: QueuePosition, start_time: Time) {
        let PolicyInner { bulkhead, counters, clock, .. } = &*self.context.policy;
        self.phase = Phase::Ready;
        self.has_slot = bulkhead.remove_waiter(position);
        counters.record_queue_wait(clock.now().duration_since(start_time));
    }

    #[inline(always)]
    fn start_attempt(&mut self, remaining: Option<Duration>) -> Step {
        let now = self.context.policy.clock.read_time(Precision::Coarse);
        let permit = match self.context.try_acquire_permit(now) {
            Ok(permit) => permit,
            Err(rejected) => return self.stop_for_breaker(rejected),
        };
        let number = self.progress.attempts + 1;
        (self.progress.attempts, self.progress.retried) = (number, number > 1);
        let running = RunningAttempt::start(&self.context, permit, now, number, remaining);
        let attempt = running.attempt;
        self.phase = Phase::Attempting(running);
        Step::Attempt(attempt)
    }

    #[inline(always)]
    fn finish_attempt(
        &mut self,
        running: RunningAttempt,
        elapsed: Duration,
        outcome: Outcome,
        is_reported_timeout: bool,
    ) {
        self.phase = Phase::Ready;
        self.progress.timed_out =
            running.finish(&self.context, elapsed, outcome, is_reported_timeout);
        self.release_slot();
    }

    #[cold]
    fn retry_or_stop(&mut self, failed: FailedAttempt) -> Step {
        match decide_retry(&self.context, &mut self.progress, &failed) {
            Ok(sleep) => {
                self.phase = Phase::Sleeping(sleep);
                Step::Sleep(sleep)
            }
            Err(guard) => self.stop_call(guard),
        }
    }

    /// `classify_elapsed` gives the outcome of a running attempt.
    #[cold]
    fn abort_call(&mut self, classify_elapsed: impl FnOnce(Duration) -> Outcome) -> Step {
        match self.phase {
            Phase::Ready | Phase::Sleeping(_) => {}
            Phase::Queued { position, start_time, .. } => self.leave_queue(position, start_time),
            Phase::Attempting(running) => {
                let elapsed = running.measure_elapsed(&self.context);
                self.finish_attempt(running, elapsed, classify_elapsed(elapsed), false);
                self.progress.never_sent = false;
            }
            Phase::Done | Phase::Stopped => return self.step_cold(),
        }
        self.stop_call(Guard::Cancelled)
    }

    #[cold]
    fn stop_for_breaker(&mut self, rejected: Rejected) -> Step {
        self.progress.retry_after = self.progress.retry_after.max(rejected.retry_after());
        self.stop_call(Guard::Breaker)
    }

    fn stop_for_overload(&mut self, guard: Guard) -> Step {
        self.progress.retry_after = Some(OVERLOAD_RETRY_AFTER);
        self.stop_call(guard)
    }

    #[cold]
    fn stop_call(&mut self, guard: Guard) -> Step {
        self.release_slot();
        self.context.policy.counters.increment(PolicyCounter::Stopped(guard));
        (self.phase, self.progress.guard) = (Phase::Stopped, guard);
        Step::Stopped(self.progress)
    }

    #[inline]
    fn release_slot(&mut self) {
        if mem::take(&mut self.has_slot) {
            let policy = &self.context.policy;
            policy.bulkhead.release_slot(policy.load_bulkhead_limit());
        }
    }
}

impl Drop for Call<'_> {
    #[inline]
    fn drop(&mut self) {
        if !matches!(self.phase, Phase::Done | Phase::Stopped) {
            let _ = self.give_up();
        }
    }
}
