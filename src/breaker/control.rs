//! What an external controller, such as a cluster, stores inside a breaker.

#![cfg_attr(not(feature = "cluster"), allow(dead_code, reason = "no controller is compiled in"))]

use super::state::PackedState;
use super::types::Event;
use crate::clock::Time;
use crate::sync::Atomic;
use std::any::Any;
use std::fmt::Debug;

/// A controller's per-breaker state. The controller acts through a `ControlHandle`.
pub(crate) trait ControlHook: Any + Debug + Send + Sync {
    /// Runs before the listeners, inside the call that made the transition. It must be wait-free.
    fn handle_event(&self, event: &Event);
}

/// Stops a breaker from probing without the controller's grant.
///
/// A suspension has a deadline, which the controller must keep extending. If the controller stops,
/// the breaker therefore resumes probing on its own (C3). A grant names one open state, so it
/// starts at most one round, and a late grant has no effect.
#[derive(Debug)]
pub(super) struct ProbeSuspension {
    deadline_ns: Atomic,
    granted_state: Atomic,
    grant_time_ns: Atomic,
}

impl ProbeSuspension {
    pub fn new() -> Self {
        Self {
            deadline_ns: Atomic::new(0),
            granted_state: Atomic::new(PackedState::NONE.0),
            grant_time_ns: Atomic::new(0),
        }
    }

    pub fn set_deadline(&self, deadline: Time) {
        self.deadline_ns.store(deadline.as_nanos());
    }

    pub fn grant_round(&self, state: PackedState, now: Time) {
        self.granted_state.store(state.0);
        self.grant_time_ns.store(now.as_nanos());
    }

    pub fn is_probing_allowed(&self, state: PackedState, now: Time) -> bool {
        !self.is_active(now) || self.granted_state.load() == state.0
    }

    /// While suspended, only probes that were lost before the last grant may be replaced.
    pub fn get_lease_cutoff(&self, now: Time) -> Time {
        if self.is_active(now) { self.load_grant_time() } else { now }
    }

    pub fn load_grant_time(&self) -> Time {
        Time::from_nanos(self.grant_time_ns.load())
    }

    fn is_active(&self, now: Time) -> bool {
        now.as_nanos() < self.deadline_ns.load()
    }
}
