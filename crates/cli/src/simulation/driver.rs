//! The event loop. It schedules each `Step` that a call returns, and reports attempts' results.

use super::counters::{Counter, Counters};
use super::deployment::Deployment;
use super::time::{Nanos, to_nanos};
use super::timeline::Timeline;
use super::timer_queue::{TimerId, TimerQueue};
use super::workload::{CallResult, Workload};
use halfopen::{Call, Request, Step, Verdict};
use std::time::Duration;

struct ActiveCall<'a, T> {
    call: Call<'a>,
    data: T,
    /// The result of the running attempt, to report when the timer expires.
    pending_verdict: Option<Verdict>,
    /// The timer that resumes the call. Any other timer for this index is stale, such as the queue
    /// timeout of a call that has since been granted a slot.
    timer_id: TimerId,
}

pub struct Driver<'a, W: Workload> {
    pub workload: W,
    pub timeline: Timeline,
    pub peak_active_calls: usize,
    deployment: &'a Deployment,
    now: Nanos,
    counters: Counters,
    calls: Vec<Option<ActiveCall<'a, W::CallData>>>,
    /// The indexes in `calls` that hold `None`.
    free_indexes: Vec<u32>,
    timers: TimerQueue,
}

impl<'a, W: Workload> Driver<'a, W> {
    pub fn new(deployment: &'a Deployment, workload: W) -> Self {
        Self {
            workload,
            timeline: Timeline::new(),
            peak_active_calls: 0,
            deployment,
            now: 0,
            counters: Counters::default(),
            calls: Vec::new(),
            free_indexes: Vec::new(),
            timers: TimerQueue::default(),
        }
    }

    pub fn get_time(&self) -> Nanos {
        self.now
    }

    pub fn get_totals(&self) -> Counters {
        let mut totals = self.counters;
        totals[Counter::OpenBreakerNanos] =
            self.deployment.lock_trip_log().compute_open_nanos(self.now);
        totals[Counter::ElapsedNanos] = self.now as f64;
        totals
    }

    /// Returns the timeline up to the current time, smoothed for plotting.
    pub fn get_smoothed_timeline(&self) -> Timeline {
        self.timeline.to_smoothed(self.get_totals())
    }

    /// Starts a call at the current time.
    pub fn start_call(&mut self, request: Request<'a>, data: W::CallData) {
        self.counters[Counter::Calls] += 1.0;
        let index = self.free_indexes.pop().unwrap_or_else(|| {
            self.calls.push(None);
            self.calls.len() as u32 - 1
        });
        let timer_id = self.timers.create_timer_id(index);
        self.calls[index as usize] =
            Some(ActiveCall { call: request.begin(), data, pending_verdict: None, timer_id });
        self.resume_call(timer_id);
        self.peak_active_calls = self.peak_active_calls.max(self.count_active_calls());
    }

    /// Counts a call that failed before it reached a policy.
    pub fn record_unstarted_call(&mut self) {
        self.counters[Counter::Calls] += 1.0;
        self.counters[Counter::FailedCalls] += 1.0;
    }

    /// Advances the clock to `time`, firing timers and sampling the timeline on the way.
    pub fn run_until(&mut self, time: Nanos) {
        while self.timeline.get_next_sample_time() <= time {
            self.fire_timers_until(self.timeline.get_next_sample_time());
            self.timeline.add_sample(self.get_totals());
        }
        self.fire_timers_until(time);
    }

    /// Advances the clock until no call is active.
    pub fn run_until_idle(&mut self) {
        while self.count_active_calls() > 0
            && let Some(time) = self.timers.get_next_expiry()
        {
            self.run_until(time);
        }
    }

    fn count_active_calls(&self) -> usize {
        self.calls.len() - self.free_indexes.len()
    }

    fn fire_timers_until(&mut self, limit: Nanos) {
        while let Some((time, timer_id)) = self.timers.pop_expired(limit) {
            self.advance_clock_to(time);
            self.resume_call(timer_id);
        }
        self.advance_clock_to(limit);
    }

    fn advance_clock_to(&mut self, time: Nanos) {
        if time > self.now {
            let elapsed = time - self.now;
            self.counters[Counter::ActiveCallNanos] +=
                self.count_active_calls() as f64 * elapsed as f64;
            self.deployment.clock.advance(Duration::from_nanos(elapsed));
            self.now = time;
        }
    }

    /// Gets the next step of the call that waits for `expired_id`, and schedules its completion.
    fn resume_call(&mut self, expired_id: TimerId) {
        let index = expired_id.call_index;
        let entry = self.calls[index as usize].as_mut();
        let Some(active) = entry.filter(|active| active.timer_id == expired_id) else { return };
        let step = match active.pending_verdict.take() {
            Some(verdict) => active.call.report(verdict),
            None => active.call.step(),
        };
        let timer_id = self.timers.create_timer_id(index);
        active.timer_id = timer_id;
        let delay = match step {
            Step::Attempt(attempt) => {
                self.counters[Counter::Attempts] += 1.0;
                let (latency, verdict) =
                    self.workload.simulate_attempt(&mut active.data, &mut self.counters);
                let (delay, verdict) = match attempt.timeout.map(to_nanos) {
                    Some(timeout) if timeout <= latency => (timeout, Verdict::TIMEOUT),
                    _ => (latency, verdict),
                };
                active.pending_verdict = Some(verdict);
                delay
            }
            Step::Sleep(backoff) => to_nanos(backoff),
            Step::Queue(timeout) => {
                let waker = self.timers.create_waker(timer_id);
                if active.call.poll_turn(&waker).is_ready() { 0 } else { to_nanos(timeout) }
            }
            Step::Done => return self.end_call(index, CallResult::Completed),
            Step::Stopped(stop) => return self.end_call(index, CallResult::from_stopped(stop)),
        };
        self.timers.schedule_timer(self.now + delay, timer_id);
        self.timers.schedule_wakeups(self.now);
    }

    fn end_call(&mut self, index: u32, result: CallResult) {
        self.counters[result.get_counter()] += 1.0;
        let entry = &mut self.calls[index as usize];
        if let Some(active) = entry {
            self.workload.handle_call_end(active.data, result, self.now);
        }
        *entry = None;
        self.free_indexes.push(index);
        self.timers.schedule_wakeups(self.now);
    }
}
