//! When an open breaker requests the probe lease, and how it applies other nodes' results.

use super::membership::get_membership;
use super::protocol::{LeaseRequest, ServerTime, SyncResponse};
use crate::breaker::{ControlHandle, ObservedState};
use crate::clock::{Time, read_system_clock};
use std::mem;
use std::time::Duration;

const SECOND: Duration = Duration::from_secs(1);
const MILLISECOND: Duration = Duration::from_millis(1);

/// The protocol's intervals, derived from the breaker's open duration.
pub(super) struct Intervals {
    /// Between probe rounds.
    pub probe: Duration,
    /// Between sync requests.
    pub sync: Duration,
    /// How late a sync may be before the node counts as disconnected.
    pub sync_timeout: Duration,
    /// How long before its open deadline a node requests the lease, so that it has it on time.
    lead_time: Duration,
}

impl Intervals {
    pub fn new(control: ControlHandle<'_>) -> Self {
        let failed_rounds = control.observe_state().get_failed_rounds();
        let probe = control.get_settings().compute_open_duration(failed_rounds.unwrap_or(0));
        let sync = failed_rounds.map_or(SECOND, |_| (probe / 5).clamp(20 * MILLISECOND, SECOND));
        let sync_timeout = (probe / 2).clamp(250 * MILLISECOND, 2 * SECOND);
        Self { probe, sync, sync_timeout, lead_time: sync / 10 }
    }
}

/// A member's progress in its breaker's current state.
pub(super) struct LeaseState {
    state: ObservedState,
    /// When the breaker's own calls caused `state`. Earlier results of other nodes are stale.
    start_time: Time,
    /// Whether it has acquired the lease in this state.
    is_granted: bool,
    /// The start of another node's failed round, whose lease replaces this node's open deadline.
    followed_lease: Option<ServerTime>,
    /// When to close after another node's passed round.
    recovery_time: Option<Time>,
    rejection_count: u64,
    /// The node counts as having traffic until this time.
    traffic_until: Time,
}

impl LeaseState {
    pub fn new(control: ControlHandle<'_>) -> Self {
        Self {
            state: control.observe_state(),
            start_time: read_system_clock(),
            is_granted: false,
            followed_lease: None,
            recovery_time: None,
            rejection_count: control.take_snapshot().totals.rejected.total(),
            traffic_until: Time::ZERO,
        }
    }

    /// Restarts if the breaker's state has changed, and returns whether it has.
    pub fn refresh_state(&mut self, control: ControlHandle<'_>) -> bool {
        let has_changed = control.observe_state() != self.state;
        if has_changed {
            *self = Self { traffic_until: self.traffic_until, ..Self::new(control) };
        }
        has_changed
    }

    /// When to request the lease, ahead of the next periodic sync. A node that follows another's
    /// lease does not, because all such nodes would request it simultaneously.
    pub fn compute_early_request_time(&self, control: ControlHandle<'_>) -> Option<Time> {
        self.compute_due_time(control).filter(|_| self.followed_lease.is_none())
    }

    /// `None` unless the breaker is rejecting calls and could use the lease.
    pub fn create_request(
        &mut self,
        control: ControlHandle<'_>,
        rejection_count: u64,
        last_lease_time: ServerTime,
    ) -> Option<LeaseRequest> {
        let (now, intervals) = (read_system_clock(), Intervals::new(control));
        let due_time = self.compute_due_time(control);
        if mem::replace(&mut self.rejection_count, rejection_count) != rejection_count {
            // A call that would have been a probe counts as traffic until the lease is next free.
            let is_overdue = self.followed_lease.is_some() || due_time.is_some_and(|it| it <= now);
            let duration = if is_overdue { intervals.probe } else { intervals.sync };
            self.traffic_until = now.saturating_add(duration + intervals.sync);
        }
        let due_time =
            due_time.filter(|_| now < self.traffic_until && self.recovery_time.is_none())?;
        let failed_rounds = self.state.get_failed_rounds()?.saturating_add(1);
        Some(LeaseRequest {
            due_in: due_time.duration_since(now),
            lease_duration: control.get_settings().compute_open_duration(failed_rounds),
            last_lease_time,
            grace_period: intervals.sync_timeout / 2,
        })
    }

    pub fn apply_lease(&mut self, control: ControlHandle<'_>) {
        self.is_granted = true;
        control.grant_round(self.state);
    }

    /// Schedules the close, after a delay that `random` selects within `open_jitter`.
    pub fn handle_peer_success(
        &mut self,
        control: ControlHandle<'_>,
        pass_time: Time,
        random: f64,
    ) {
        let settings = control.get_settings();
        if self.state.get_failed_rounds().is_some() && pass_time >= self.start_time {
            let delay = settings.open_for.mul_f64(settings.open_jitter.as_fraction() * random);
            self.recovery_time.get_or_insert(read_system_clock().saturating_add(delay));
        }
    }

    /// Closes the breaker if its scheduled recovery is due. Otherwise returns when it is.
    pub fn recover_if_due(&mut self, control: ControlHandle<'_>) -> Option<Time> {
        let due_time = self.recovery_time?.max(get_membership(control).load_manual_trip_deadline());
        if read_system_clock() < due_time {
            return Some(due_time);
        }
        self.recovery_time = None;
        control.apply_peer_success(self.state);
        None
    }

    /// Adopts another node's failed round, if this node was waiting for the lease: it stays open
    /// until the lease is free, and backs off in step with the other nodes.
    pub fn handle_peer_failure(&mut self, control: ControlHandle<'_>, response: &SyncResponse) {
        let (now, lease_start) =
            (read_system_clock(), response.to_local_time(response.lease_start));
        let is_waiting = self.state.get_open_deadline().is_some_and(|deadline| deadline <= now)
            && !self.is_granted
            && self.recovery_time.is_none();
        let is_new_round =
            lease_start >= self.start_time && self.followed_lease != Some(response.lease_start);
        let Some(failed_rounds) =
            self.state.get_failed_rounds().filter(|_| is_waiting && is_new_round)
        else {
            return;
        };
        let own_duration =
            control.get_settings().compute_open_duration(failed_rounds.saturating_add(1));
        let remaining = lease_start
            .saturating_add(response.lease_duration.min(own_duration))
            .duration_since(now);
        if !remaining.is_zero()
            && let Some(state) = control.apply_peer_failure(self.state, remaining)
        {
            (self.state, self.followed_lease) = (state, Some(response.lease_start));
        }
    }

    /// The earliest time at which the breaker could use the lease.
    fn compute_due_time(&self, control: ControlHandle<'_>) -> Option<Time> {
        self.state.get_failed_rounds()?;
        let Some(deadline) = self.state.get_open_deadline() else {
            return control.find_next_probe_expiry(self.state);
        };
        // A grant remains valid until a call uses it, so a node with low traffic is not starved.
        let lead_time_ns = Intervals::new(control).lead_time.as_nanos() as u64;
        (!self.is_granted)
            .then(|| Time::from_nanos(deadline.as_nanos().saturating_sub(lead_time_ns)))
    }
}
