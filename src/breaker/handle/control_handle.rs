//! The operations that an external controller, such as a cluster, performs on a breaker.

#![cfg_attr(halfopen_model, allow(dead_code, reason = "the models replace the cluster"))]

use super::breaker::Breaker;
use crate::breaker::control::ControlHook;
use crate::breaker::machine::StateMachine;
use crate::breaker::standalone::StandaloneBreaker;
use crate::breaker::state::{PackedState, Phase};
use crate::breaker::storage::BreakerStorage;
use crate::breaker::types::{Cause, Snapshot, State};
use crate::clock::{Clock, Time};
use crate::config::BreakerSettings;
use std::any::Any;
use std::sync::{Arc, Weak};
use std::time::Duration;

/// A state that a controller loaded. An operation on it has no effect after the next transition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObservedState(PackedState);

impl ObservedState {
    /// The number of consecutive failed probe rounds, if the breaker is open or half-open.
    pub(crate) fn get_failed_rounds(self) -> Option<u8> {
        match self.0.decode_phase() {
            Phase::Open { failed_rounds, .. } | Phase::HalfOpen { failed_rounds } => {
                Some(failed_rounds)
            }
            _ => None,
        }
    }

    pub(crate) fn get_open_deadline(self) -> Option<Time> {
        self.0.get_open_deadline()
    }
}

/// A controller's access to a breaker.
#[derive(Clone, Copy, Debug)]
pub struct ControlHandle<'a>(&'a StandaloneBreaker);

impl<'a> ControlHandle<'a> {
    /// Creates a handle to `breaker`.
    pub fn new(breaker: &'a Breaker) -> Self {
        Self(&breaker.storage)
    }

    /// Loads the current state.
    pub fn observe_state(self) -> ObservedState {
        ObservedState(self.0.load_state())
    }

    /// For `duration`, lets a probe round start only after [`grant_round`](Self::grant_round).
    pub fn suspend_probes(self, duration: Duration) {
        self.0.probe_suspension.set_deadline(self.0.get_clock().now().saturating_add(duration));
    }

    /// Lets an open breaker start one round, or a half-open breaker replace the probes lost so far.
    pub fn grant_round(self, state: ObservedState) {
        self.0.probe_suspension.grant_round(state.0, self.0.get_clock().now());
    }

    /// The earliest lease deadline of a half-open breaker that the last grant does not cover.
    pub(crate) fn find_next_probe_expiry(self, state: ObservedState) -> Option<Time> {
        let grant_time = self.0.probe_suspension.load_grant_time();
        let round = StateMachine::new(self.0).view_round(state.0);
        round.iter_lease_deadlines().filter(|&deadline| deadline > grant_time).min()
    }

    /// Applies a peer's failed round: the breaker stays open for another `duration`.
    pub fn apply_peer_failure(
        self,
        state: ObservedState,
        duration: Duration,
    ) -> Option<ObservedState> {
        let failed_rounds = state.get_failed_rounds()?.saturating_add(1);
        let deadline = self.0.get_clock().now().saturating_add(duration);
        let (machine, to) = (StateMachine::new(self.0), Phase::Open { deadline, failed_rounds });
        machine
            .try_transition(state.0, to, Cause::PeerFailed, Some(duration))
            .ok()
            .map(ObservedState)
    }

    /// Applies a peer's passed round: the breaker closes, as after its own.
    pub fn apply_peer_success(self, state: ObservedState) {
        if let Some(failed_rounds) = state.get_failed_rounds() {
            StateMachine::new(self.0).try_close(state.0, failed_rounds, Cause::PeerPassed);
        }
    }

    /// Enters the state `forced`, and returns it unless the breaker was in that state already.
    pub fn apply_override(self, forced: State) -> Option<ObservedState> {
        let to = if forced == State::ForcedOpen { Phase::ForcedOpen } else { Phase::ForcedClosed };
        StateMachine::new(self.0).force_phase(to, Cause::Ordered).map(ObservedState)
    }

    /// Closes the breaker if it is still in the `state` that `apply_override` returned.
    pub fn clear_override(self, state: ObservedState) {
        let _ =
            StateMachine::new(self.0).try_transition(state.0, Phase::Closed, Cause::Ordered, None);
    }

    /// Applies an operator's reset.
    pub fn apply_reset(self) {
        StateMachine::new(self.0).reset(Cause::Ordered);
    }

    pub(crate) fn take_snapshot(self) -> Snapshot {
        self.0.take_snapshot()
    }

    pub(crate) fn get_settings(self) -> &'a BreakerSettings {
        &self.0.load_configuration().settings
    }

    pub(crate) fn has_system_clock(self) -> bool {
        matches!(self.0.get_clock(), Clock::System)
    }

    /// A breaker has at most one hook, which lasts for its lifetime.
    pub(crate) fn get_or_install_hook<H: ControlHook + Default>(self) -> &'a H {
        let hook: &dyn Any = &**self.0.control_hook.get_or_init(|| Box::<H>::default());
        hook.downcast_ref().expect("only one type of hook is installed on a breaker")
    }
}

/// A handle that does not keep its breaker alive.
pub struct WeakBreaker(Weak<StandaloneBreaker>);

impl WeakBreaker {
    pub(crate) fn new(breaker: &Breaker) -> Self {
        Self(Arc::downgrade(&breaker.storage))
    }

    pub(crate) fn upgrade(&self) -> Option<Breaker> {
        self.0.upgrade().map(|storage| Breaker { storage })
    }
}
