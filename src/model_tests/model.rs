//! A single-threaded reference implementation of `docs/behaviour.md`. It shares no logic with the
//! breaker.
//!
//! The model executes each step after the breaker, and consumes the breaker's events.
//! Where the specification is nondeterministic (jitter, ramp admission, the cause when two rules
//! trip), the model validates the breaker's choice and adopts it. It also assumes that:
//!
//! - open and ramp deadlines are rounded down to a millisecond, and probe timeouts are rounded up;
//! - a probe acquires the first available slot;
//! - `trip` neither increments nor clears the failed round count;
//! - resetting a closed breaker, and extending an open deadline, are state transitions.

use super::call_log::{CallLog, LoggedCall};
use super::settings::TestSettings;
use crate::{Cause, Event, Outcome, Reason, Snapshot, State, Totals};
use std::collections::BTreeSet;
use std::sync::mpsc::Receiver;
use std::time::Duration;

/// A reason and a `retry_after`.
pub type ModelRejection = (Reason, Option<Duration>);

#[derive(Clone, Copy, Debug)]
pub struct ModelPermit {
    /// `None` in a dry run, for a call that would have been rejected.
    generation: Option<u64>,
    time: Duration,
    slot: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Slot {
    Free,
    Held { since: Duration },
    Filled { failed: bool },
}

#[derive(Debug)]
pub struct Model {
    settings: TestSettings,
    pub now: Duration,
    pub totals: Totals,
    /// The transitions and edge cases that this history has covered.
    pub covered_cases: BTreeSet<String>,
    events: Receiver<Event>,
    state: State,
    /// The end of the open period while open, and of the ramp while closed.
    deadline: Duration,
    failed_rounds: i32,
    slots: Vec<Slot>,
    log: CallLog,
}

impl Model {
    pub fn new(
        settings: TestSettings,
        now: Duration,
        totals: Totals,
        events: Receiver<Event>,
    ) -> Self {
        Self {
            settings,
            now,
            totals,
            covered_cases: BTreeSet::new(),
            events,
            state: State::Closed,
            deadline: now,
            failed_rounds: 0,
            slots: Vec::new(),
            log: CallLog::default(),
        }
    }

    /// The model's counterpart of `wraparound::preset_failed_rounds`.
    pub fn preset_failed_rounds(&mut self, failed_rounds: u8) {
        (self.state, self.failed_rounds) = (State::Open, failed_rounds.into());
        self.deadline = round_down(self.now);
        increment(&mut self.totals.transitions);
    }

    /// B10.
    pub fn snapshot(&self) -> Snapshot {
        let (state, retry_after) = match self.state {
            State::Open if self.now < self.deadline => {
                (State::Open, Some(self.get_time_remaining()))
            }
            State::Open => (State::HalfOpen, None),
            state => (state, None),
        };
        let window = self.log.compute_window(&self.settings, self.now);
        Snapshot { state, retry_after, window, totals: self.totals }
    }

    /// Returns the time until `deadline`.
    pub fn get_time_remaining(&self) -> Duration {
        self.deadline.saturating_sub(self.now)
    }

    pub fn take_unexpected_event(&self) -> Option<Event> {
        self.events.try_recv().ok()
    }

    /// B6, B7 and B11. `is_ramp_rejection` is the breaker's random choice during a ramp.
    pub fn try_acquire(&mut self, is_ramp_rejection: bool) -> Result<ModelPermit, ModelRejection> {
        if self.state == State::Open && self.now >= self.deadline {
            self.apply_transition(State::HalfOpen, &[Cause::WaitOver]);
            self.slots = vec![Slot::Free; self.settings.probes as usize];
        }
        let model_permit =
            ModelPermit { generation: Some(self.totals.transitions), time: self.now, slot: 0 };
        let reason = match self.state {
            State::Closed if is_ramp_rejection && self.is_ramping() => Reason::Ramping,
            State::Closed => {
                self.log.admitted.push(self.now);
                return Ok(model_permit);
            }
            State::HalfOpen => match self.acquire_slot() {
                Some(slot) => return Ok(ModelPermit { slot, ..model_permit }),
                None => Reason::Probing,
            },
            State::Open => Reason::Open,
            State::ForcedOpen => Reason::Forced,
            State::ForcedClosed => return Ok(model_permit),
        };
        increment(match reason {
            Reason::Open => &mut self.totals.rejected.open,
            Reason::Probing => &mut self.totals.rejected.probing,
            Reason::Ramping => &mut self.totals.rejected.ramping,
            Reason::Forced => &mut self.totals.rejected.forced,
        });
        if self.settings.enforce {
            self.mark_covered(&format!("rejected: {reason}"));
        } else {
            self.mark_covered(&format!("dry run: {reason}"));
            if reason != Reason::Forced {
                return Ok(ModelPermit { generation: None, ..model_permit });
            }
        }
        Err((reason, (reason == Reason::Open).then(|| self.get_time_remaining())))
    }

    /// B1 and B2.
    pub fn record(&mut self, model_permit: ModelPermit, outcome: Outcome) {
        let Some(generation) = model_permit.generation else { return };
        increment(match outcome {
            Outcome::Success => &mut self.totals.successes,
            Outcome::Failure => &mut self.totals.failures,
            Outcome::Ignored => &mut self.totals.ignored,
        });
        let slow = self
            .settings
            .slow
            .is_some_and(|(_, slow_after)| self.now - model_permit.time > slow_after);
        let call = LoggedCall { time: self.now, failed: outcome == Outcome::Failure, slow };
        match (self.state, outcome) {
            _ if generation != self.totals.transitions => {
                self.mark_covered("a result from an earlier generation")
            }
            (State::Closed, Outcome::Ignored) => self.log.ignored.push(self.now),
            (State::Closed, _) => self.evaluate_rules(call),
            (State::HalfOpen, Outcome::Ignored) => self.free_slot(model_permit),
            (State::HalfOpen, _) => self.fill_slot(model_permit, call),
            _ => {}
        }
    }

    /// B11.
    pub fn trip(&mut self, wait: Duration) {
        let deadline = round_down(self.now + wait);
        match self.state {
            State::ForcedOpen | State::ForcedClosed => {
                return self.mark_covered("a trip while forced");
            }
            State::Open if deadline <= self.deadline => {
                return self.mark_covered("a trip with an earlier deadline");
            }
            State::Closed if !self.is_ramping() => self.failed_rounds = 0,
            _ => {}
        }
        assert_eq!(self.apply_transition(State::Open, &[Cause::Tripped]), Some(wait));
        self.deadline = deadline;
    }

    pub fn force_state(&mut self, state: State) {
        if self.state != state {
            self.apply_transition(state, &[Cause::Forced]);
        }
    }

    pub fn reset(&mut self) {
        self.close_breaker(Cause::Reset, Duration::ZERO);
    }

    /// B4 and B5.
    fn evaluate_rules(&mut self, call: LoggedCall) {
        self.log.calls.push(call);
        let rules = self.log.find_tripped_rules(&self.settings, call);
        if rules.is_empty() {
            return;
        }
        if !call.failed && !call.slow {
            self.mark_covered("a non-slow success trips");
        }
        if self.is_ramping() {
            self.mark_covered("a trip during a ramp");
            self.failed_rounds += 1;
        } else {
            self.failed_rounds = 0;
        }
        self.open_breaker(&rules);
    }

    /// B7 and B9.
    fn acquire_slot(&mut self) -> Option<usize> {
        let slot = self.slots.iter().position(|slot| match *slot {
            Slot::Free => true,
            Slot::Held { since } => self.now >= round_up(since + self.settings.probe_timeout),
            Slot::Filled { .. } => false,
        })?;
        if self.slots[slot] != Slot::Free {
            self.mark_covered("a lost probe is replaced");
        }
        self.slots[slot] = Slot::Held { since: self.now };
        Some(slot)
    }

    fn free_slot(&mut self, model_permit: ModelPermit) {
        if self.slots[model_permit.slot] == (Slot::Held { since: model_permit.time }) {
            self.mark_covered("an ignored probe frees its slot");
            self.slots[model_permit.slot] = Slot::Free;
        } else {
            self.mark_covered("a replaced probe frees nothing");
        }
    }

    /// B8 and B9.
    fn fill_slot(&mut self, model_permit: ModelPermit, call: LoggedCall) {
        match self.slots[model_permit.slot] {
            Slot::Filled { .. } => return self.mark_covered("a slot's second result"),
            Slot::Held { since } if since == model_permit.time => {}
            _ => self.mark_covered("a replaced probe fills its slot"),
        }
        if call.slow && !call.failed {
            self.mark_covered("a slow probe");
        }
        self.slots[model_permit.slot] = Slot::Filled { failed: call.failed || call.slow };
        let count_filled =
            |failed| self.slots.iter().filter(|&&slot| slot == Slot::Filled { failed }).count();
        let (failures, successes) = (count_filled(true) as u64, count_filled(false) as u64);
        let probes = self.settings.probes;
        if failures > self.settings.probe_failures {
            self.failed_rounds += 1;
            self.open_breaker(&[Cause::ProbesFailed { failures, probes }]);
        } else if failures + successes == probes {
            let ramp = self.settings.ramp.unwrap_or_default();
            self.close_breaker(Cause::ProbesPassed { failures, probes }, ramp);
        }
    }

    fn open_breaker(&mut self, causes: &[Cause]) {
        let TestSettings { open_for, open_backoff, open_max, open_jitter, .. } = self.settings;
        let uncapped_ns = open_for.as_nanos() as f64 * open_backoff.powi(self.failed_rounds);
        let max_ns = uncapped_ns.min(open_max.as_nanos() as f64);
        let min_ns = max_ns * (1.0 - open_jitter as f64 / 10_000.0);
        let wait =
            self.apply_transition(State::Open, causes).expect("an open event has a duration");
        let allowed = min_ns - 1.0..=max_ns + 1.0;
        assert!(allowed.contains(&(wait.as_nanos() as f64)), "{wait:?} is not in {allowed:?} ns");
        self.deadline = round_down(self.now + wait);
        if open_for < wait && wait < open_max {
            self.mark_covered("an open duration increased by backoff");
        }
        if self.failed_rounds > 256 && open_backoff > 1.0 && open_for < open_max {
            self.mark_covered("over 256 failed rounds");
        }
    }

    fn close_breaker(&mut self, cause: Cause, ramp: Duration) {
        self.apply_transition(State::Closed, &[cause]);
        self.deadline = round_down(self.now + ramp);
        self.log = CallLog::default();
    }

    /// B12: checks the breaker's next event, and returns its open duration.
    fn apply_transition(&mut self, to: State, causes: &[Cause]) -> Option<Duration> {
        increment(&mut self.totals.transitions);
        let event = self.events.try_recv().unwrap_or_else(|_| panic!("no event for {causes:?}"));
        assert!(causes.contains(&event.cause), "{event:?} has none of the causes {causes:?}");
        let wait = event.wait.filter(|_| to == State::Open);
        let sequence = self.totals.transitions;
        assert_eq!(event, Event { sequence, from: self.state, to, cause: event.cause, wait });

        let cause = format!("{:?}", event.cause);
        let variant = cause.split(' ').next().unwrap_or_default();
        self.mark_covered(&format!("{} -> {to}: {variant}", self.state));
        self.state = to;
        wait
    }

    fn is_ramping(&self) -> bool {
        self.state == State::Closed && self.now < self.deadline
    }

    pub fn mark_covered(&mut self, case: &str) {
        self.covered_cases.insert(case.to_owned());
    }
}

fn increment(total: &mut u64) {
    *total = total.wrapping_add(1);
}

fn round_down(time: Duration) -> Duration {
    Duration::from_millis(time.as_millis() as u64)
}

fn round_up(time: Duration) -> Duration {
    Duration::from_millis(time.as_nanos().div_ceil(1_000_000) as u64)
}
