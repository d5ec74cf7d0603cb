//! The state machine.
//!
//! ```text
//!            a rule trips         the deadline passes
//!   Closed ---------------> Open -------------------> HalfOpen
//!     ^                      ^------ probes fail ------'  |
//!     '------------------ probes pass --------------------'
//! ```
//!
//! Each transition is one compare-and-swap on the state word. It is not retried: a thread that
//! loses the race continues from the state that the winner wrote.

use super::closed::ClosedBreaker;
use super::probe_slots::{Lease, ProbeRound, RoundResult};
use super::state::{FastPathBits, PackedState, Phase};
use super::storage::{BreakerStorage, Configuration};
use super::types::{Cause, Event, Outcome, RawPermit, Reason, Rejected, State};
use super::window::{Counter, SlidingWindow};
use crate::clock::{Clock, Time};
use crate::config::BreakerSettings;
use std::time::Duration;

/// One admission visits at most open, half-open, and the state that the round's result leads to.
const MAX_STATES_PER_ADMISSION: usize = 3;

/// A view of a breaker for one operation, which therefore sees one version of the settings.
pub(crate) struct StateMachine<'a, S: BreakerStorage> {
    pub window: SlidingWindow<'a, S>,
    /// The fast-path word, loaded before the configuration as `FastPathWord::try_enable` requires.
    pub fast_path_bits: FastPathBits,
    storage: &'a S,
    configuration: &'a Configuration<S::Array>,
}

impl<'a, S: BreakerStorage> StateMachine<'a, S> {
    #[inline(always)]
    pub fn new(storage: &'a S) -> Self {
        let fast_path_bits = storage.get_admission_state().fast_path.load();
        let configuration = storage.load_configuration();
        Self { window: storage.get_window(configuration), fast_path_bits, storage, configuration }
    }

    /// Admits or rejects a call that arrives in `state`.
    pub fn try_acquire(&self, mut state: PackedState) -> Result<RawPermit, Rejected> {
        let clock = self.get_clock();
        for _ in 0..MAX_STATES_PER_ADMISSION {
            state = match state.decode_phase() {
                Phase::Ramping { deadline, .. } if !self.is_admitted_by_ramp(deadline) => {
                    return self.reject_call(Rejected::new(Reason::Ramping));
                }
                Phase::Closed | Phase::Ramping { .. } => {
                    self.view_closed(state).record_admission();
                    return Ok(self.create_permit(state));
                }
                Phase::Open { deadline, .. } if !clock.has_reached(deadline) => {
                    return self.reject_call(Rejected::new_open(deadline, clock));
                }
                Phase::Open { .. } if !self.storage.is_probing_allowed(state) => break,
                Phase::Open { failed_rounds, .. } => self
                    .try_transition(state, Phase::HalfOpen { failed_rounds }, Cause::WaitOver, None)
                    .unwrap_or_else(|current| current),
                Phase::HalfOpen { failed_rounds } => {
                    // The last probe's thread may have been preempted before it ended the round.
                    self.try_end_round(state, failed_rounds);
                    let now = clock.now();
                    let lease_cutoff = self.storage.get_lease_cutoff(now);
                    if let Some(lease) = self.view_round(state).try_lease_slot(now, lease_cutoff) {
                        return Ok(RawPermit { lease: lease.pack(), ..self.create_permit(state) });
                    }
                    match self.storage.load_state() {
                        current if current == state => break,
                        current => current,
                    }
                }
                Phase::ForcedOpen => return self.reject_call(Rejected::new(Reason::Forced)),
                Phase::ForcedClosed => return Ok(self.create_permit(state)),
            };
        }
        self.reject_call(Rejected::new(Reason::Probing))
    }

    /// Records a call's outcome. A permit from an earlier generation counts only in the totals.
    #[inline]
    pub fn record_outcome(&self, permit: RawPermit, outcome: Outcome) {
        let is_slow = self.is_slow_call(permit);
        if !permit.is_counted() {
            return;
        }
        let state = PackedState(permit.state);
        let phase = (self.storage.load_state() == state).then(|| state.decode_phase());
        if let Some(Phase::Closed | Phase::Ramping { .. }) = phase {
            if let Some(cause) = self.view_closed(state).record_outcome(outcome, is_slow) {
                self.try_open(state, self.count_failed_rounds_after_trip(state), cause);
            }
            return;
        }
        self.storage.increment(match outcome {
            Outcome::Success => Counter::OtherSuccesses,
            Outcome::Failure => Counter::OtherFailures,
            Outcome::Ignored => Counter::Ignored,
        });
        if let Some(Phase::HalfOpen { failed_rounds }) = phase {
            let (round, lease) = (self.view_round(state), Lease::unpack(permit.lease));
            if outcome == Outcome::Ignored {
                round.release_slot(lease);
            } else {
                round.record_result(lease, is_slow || outcome == Outcome::Failure);
                self.try_end_round(state, failed_rounds);
            }
        }
    }

    /// Counts a rejection. In a dry run the call is admitted anyway, unless forced open.
    pub fn reject_call(&self, rejected: Rejected) -> Result<RawPermit, Rejected> {
        self.storage.increment(rejected.reason().into());
        if self.get_settings().enforce || rejected.reason() == Reason::Forced {
            Err(rejected)
        } else {
            Ok(RawPermit::UNCOUNTED)
        }
    }

    /// Opens for `duration`, unless the breaker is forced or is already open for longer.
    pub fn trip(&self, duration: Duration) {
        self.force_transition(Cause::Tripped, Some(duration), |phase| {
            let now = self.get_clock().now();
            let deadline = now.saturating_add(duration);
            let failed_rounds = match phase {
                Phase::ForcedOpen | Phase::ForcedClosed => return None,
                Phase::Open { deadline: current, .. }
                    if current.as_millis_floor() >= deadline.as_millis_floor() =>
                {
                    return None;
                }
                Phase::Ramping { deadline: end, failed_rounds } if now < end => failed_rounds,
                Phase::Closed | Phase::Ramping { .. } => 0,
                Phase::Open { failed_rounds, .. } | Phase::HalfOpen { failed_rounds } => {
                    failed_rounds
                }
            };
            Some(Phase::Open { deadline, failed_rounds })
        });
    }

    /// Enters the phase `forced`, and returns the new state unless it was in that phase already.
    pub fn force_phase(&self, forced: Phase, cause: Cause) -> Option<PackedState> {
        self.force_transition(cause, None, |phase| (phase != forced).then_some(forced))
    }

    pub fn reset(&self, cause: Cause) {
        self.force_transition(cause, None, |_| Some(Phase::Closed));
    }

    /// Closes without an event, so that another key can reuse the breaker. Fails unless in `state`.
    pub fn try_recycle(&self, state: PackedState) -> bool {
        self.try_start_generation(state, Phase::Closed).is_ok()
    }

    /// The state as a caller would find it, and the time remaining if that is open.
    pub fn get_status(&self, state: PackedState) -> (State, Option<Duration>) {
        match state.decode_phase() {
            Phase::Open { deadline, .. } => match deadline.duration_since(self.get_clock().now()) {
                Duration::ZERO => (State::HalfOpen, None),
                remaining => (State::Open, Some(remaining)),
            },
            phase => (phase.to_state(), None),
        }
    }

    /// Ends the probe round `state`, if its result is determined.
    fn try_end_round(&self, state: PackedState, failed_rounds: u8) {
        let probes = self.get_settings().probes;
        match self.view_round(state).evaluate_results() {
            None => {}
            Some(RoundResult::Failed { failures }) => {
                let cause = Cause::ProbesFailed { failures, probes };
                self.try_open(state, failed_rounds.saturating_add(1), cause);
            }
            Some(RoundResult::Passed { failures }) => {
                self.try_close(state, failed_rounds, Cause::ProbesPassed { failures, probes });
            }
        }
    }

    pub(super) fn try_close(&self, from: PackedState, failed_rounds: u8, cause: Cause) {
        let to = self.get_settings().ramp.map_or(Phase::Closed, |ramp| Phase::Ramping {
            deadline: self.get_clock().now().saturating_add(ramp),
            failed_rounds,
        });
        let _ = self.try_transition(from, to, cause, None);
    }

    fn try_open(&self, from: PackedState, failed_rounds: u8, cause: Cause) {
        let (settings, now) = (self.get_settings(), self.get_clock().now());
        let duration = settings.compute_open_duration(failed_rounds);
        let random = self.storage.get_rng().next_random(now.as_nanos());
        let jitter = duration.mul_f64(settings.open_jitter.as_fraction() * random);
        let duration = duration.saturating_sub(jitter);
        let to = Phase::Open { deadline: now.saturating_add(duration), failed_rounds };
        let _ = self.try_transition(from, to, cause, Some(duration));
    }

    /// Manual control must take effect, so this is the only transition that retries. It returns
    /// the new state, unless `choose_phase` returns `None`.
    fn force_transition(
        &self,
        cause: Cause,
        wait: Option<Duration>,
        choose_phase: impl Fn(Phase) -> Option<Phase>,
    ) -> Option<PackedState> {
        let mut state = self.storage.load_state();
        loop {
            match self.try_transition(state, choose_phase(state.decode_phase())?, cause, wait) {
                Ok(new_state) => return Some(new_state),
                Err(current) => state = current,
            }
        }
    }

    /// Makes one transition and dispatches its event. The error is the current state.
    pub(super) fn try_transition(
        &self,
        from: PackedState,
        to: Phase,
        cause: Cause,
        wait: Option<Duration>,
    ) -> Result<PackedState, PackedState> {
        let (new_state, sequence) = self.try_start_generation(from, to)?;
        if let Phase::Closed | Phase::Ramping { .. } = to {
            self.window.clear(new_state);
        }
        let (from, to) = (from.decode_phase().to_state(), to.to_state());
        self.storage.dispatch_event(&Event { sequence, from, to, cause, wait });
        Ok(new_state)
    }

    #[inline]
    fn try_start_generation(
        &self,
        from: PackedState,
        to: Phase,
    ) -> Result<(PackedState, u64), PackedState> {
        let admission = self.storage.get_admission_state();
        let (new_state, generation) = admission.state.try_transition(from, to)?;
        // The fast-path word's tag is short, and would match again after enough generations.
        admission.fast_path.disable_after_transition(generation);
        Ok((new_state, generation))
    }

    /// A trip during a ramp counts as a failed round. Any other trip restarts the count.
    fn count_failed_rounds_after_trip(&self, state: PackedState) -> u8 {
        match state.decode_phase() {
            Phase::Ramping { deadline, failed_rounds }
                if !self.get_clock().has_reached(deadline) =>
            {
                failed_rounds.saturating_add(1)
            }
            _ => 0,
        }
    }

    fn is_admitted_by_ramp(&self, deadline: Time) -> bool {
        let remaining = deadline.duration_since(self.get_clock().now());
        let is_admitted =
            |ramp| self.storage.get_rng().next_quasirandom() >= remaining.div_duration_f64(ramp);
        remaining.is_zero() || self.get_settings().ramp.is_none_or(is_admitted)
    }

    #[inline]
    fn create_permit(&self, state: PackedState) -> RawPermit {
        let start_stopwatch = |_| self.get_clock().read_stopwatch().wrapping_add(1);
        let started = self.get_settings().slow_after.map_or(0, start_stopwatch);
        RawPermit { state: state.0, started, lease: 0 }
    }

    #[inline]
    fn is_slow_call(&self, permit: RawPermit) -> bool {
        match (self.get_settings().slow_after, permit.started.checked_sub(1)) {
            (Some(limit), Some(start_ticks)) => {
                self.get_clock().measure_elapsed(start_ticks) > limit
            }
            _ => false,
        }
    }

    #[inline(always)]
    fn view_closed(&self, state: PackedState) -> ClosedBreaker<'_, S> {
        ClosedBreaker {
            state,
            window: &self.window,
            fast_path: &self.storage.get_admission_state().fast_path,
            fast_path_bits: self.fast_path_bits,
        }
    }

    pub(super) fn view_round(&self, state: PackedState) -> ProbeRound<'a, S::Array> {
        ProbeRound {
            state,
            state_word: self.window.state_word,
            settings: self.get_settings(),
            slot_arrays: &self.configuration.probe_slots,
            breaker_index: self.storage.get_index(),
        }
    }

    #[inline(always)]
    fn get_settings(&self) -> &'a BreakerSettings {
        self.window.settings
    }

    #[inline(always)]
    fn get_clock(&self) -> &'a Clock {
        self.window.clock
    }
}
