//! Joining and leaving a cluster as a breaker's settings change.

use super::membership::get_membership;
use super::status::Status;
use super::worker::{InitialSync, register_breaker};
use crate::breaker::{Breaker, ControlHandle};
use crate::config::ClusterSettings;
use std::time::Duration;

impl Breaker {
    /// The breaker's status in its cluster, if it is in one.
    ///
    /// A breaker with a manual clock is never in a cluster. Creating a clustered breaker waits up to
    /// half a second for Redis, so that an override applies to the first call. No call or reload waits.
    pub fn cluster(&self) -> Option<Status> {
        let control = ControlHandle::new(self);
        get_cluster_settings(control)?;
        Some(get_membership(control).lock_state().get_status())
    }
}

/// Joins, leaves or switches cluster to match the breaker's current settings.
///
/// It installs the hook even without a cluster, so that a `trip` before a later join is recorded.
pub(crate) fn update_membership(breaker: &Breaker) -> Option<InitialSync> {
    let control = ControlHandle::new(breaker);
    let membership = get_membership(control);
    let mut state = membership.lock_state();
    let settings = get_cluster_settings(control);
    if state.registration.as_ref().map_or(settings.is_none(), |it| it.matches(settings)) {
        return None;
    }
    // An override survives a new password or server, but not a new name.
    let previous = state.registration.take().map(|it| it.settings.name.clone());
    if previous.is_none() || previous.as_ref() != settings.map(|it| &it.name) {
        state.override_record = None;
    }
    state.connected_until = None;
    membership.clear_round_result();
    let Some(settings) = settings else {
        control.suspend_probes(Duration::ZERO);
        membership.set_waker(None);
        return None;
    };
    let (registration, initial_sync) =
        register_breaker(breaker, settings).map_err(|error| state.record_error(error)).ok()?;
    membership.set_waker(Some(registration.waker.0.clone()));
    state.registration = Some(registration);
    initial_sync
}

/// `None` with a manual clock, whose durations mean nothing to other nodes.
fn get_cluster_settings(control: ControlHandle<'_>) -> Option<&ClusterSettings> {
    control.get_settings().cluster.as_deref().filter(|_| control.has_system_clock())
}
