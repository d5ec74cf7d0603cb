//! One breaker's task on the worker thread: it syncs with Redis, and applies the responses.

use super::connection::Connection;
use super::error::ClusterError;
use super::lease::{Intervals, LeaseState};
use super::membership::get_membership;
use super::override_record::{OverrideKind, OverrideRecord};
use super::protocol::{ServerTime, SyncRequest, SyncResponse};
use crate::breaker::{Breaker, ControlHandle, WeakBreaker};
use crate::clock::{Time, read_system_clock};
use crate::config::ClusterSettings;
use crate::sync::AtomicRng;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, RandomState};
use std::mem;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Weak};
use std::time::Duration;

/// Between renewals of the keys' expiry and of the breaker's entry in the set of names.
const MAINTENANCE_INTERVAL: Duration = Duration::from_secs(30);

pub(super) struct Member {
    breaker: WeakBreaker,
    /// Live while the breaker's registration is.
    registration: Weak<ClusterSettings>,
    breaker_name: String,
    node_name: String,
    /// Distinguishes nodes that have the same name.
    node_id: String,
    /// Dropped after the first request.
    initial_sync_sender: Option<Sender<()>>,
    rng: AtomicRng,
    /// The phase of the periodic syncs. It is the same for a node's breakers, and differs by node.
    sync_offset_ns: u64,
    next_sync_time: Time,
    next_maintenance_time: Time,
    has_last_sync_failed: bool,
    has_joined: bool,
    last_lease_time: ServerTime,
    /// The latest passed round that this member has reported or applied.
    last_pass_time: ServerTime,
    lease_state: LeaseState,
}

impl Member {
    pub fn new(
        breaker: &Breaker,
        settings: &Arc<ClusterSettings>,
        node_name: &str,
        initial_sync_sender: Sender<()>,
    ) -> Self {
        let random_id =
            RandomState::new().hash_one((std::process::id(), read_system_clock().as_nanos()));
        Self {
            breaker: WeakBreaker::new(breaker),
            registration: Arc::downgrade(settings),
            breaker_name: settings.name.clone(),
            node_name: node_name.to_owned(),
            node_id: format!("{random_id:016x}"),
            initial_sync_sender: Some(initial_sync_sender),
            rng: AtomicRng::new(Some(random_id)),
            sync_offset_ns: BuildHasherDefault::<DefaultHasher>::new().hash_one(node_name) >> 32,
            next_sync_time: Time::ZERO,
            next_maintenance_time: Time::ZERO,
            has_last_sync_failed: false,
            has_joined: false,
            last_lease_time: ServerTime::default(),
            last_pass_time: ServerTime::default(),
            lease_state: LeaseState::new(ControlHandle::new(breaker)),
        }
    }

    /// Returns when the next task is due, or `None` once the breaker has left the cluster.
    pub fn run_due_tasks(&mut self, connection: &mut Connection) -> Option<Time> {
        let breaker = self.breaker.upgrade();
        let control = breaker.as_ref().map(ControlHandle::new);
        let Some(control) = control.filter(|_| self.is_registered()) else {
            control.into_iter().for_each(reconcile_override);
            // On an error, the node's record expires instead.
            let _ = connection.remove_node(&self.breaker_name, &self.node_id);
            return None;
        };
        let membership = get_membership(control);
        if self.lease_state.refresh_state(control) {
            self.next_sync_time = self.next_sync_time.min(self.compute_next_sync_time(control));
        }
        if read_system_clock() >= self.next_sync_time || membership.has_round_result() {
            let result = self.send_sync_request(control, connection);
            self.next_sync_time = self.compute_next_sync_time(control);
            match result {
                Ok(response) => self.apply_response(control, &response),
                Err(error) => {
                    self.has_last_sync_failed = true;
                    membership.lock_state().record_error(error);
                }
            }
            reconcile_override(control);
            self.initial_sync_sender = None;
        }
        let recovery_time = self.lease_state.recover_if_due(control);
        let override_deadline = membership.lock_state().override_record.and_then(|it| it.deadline);
        let pending_deadline = override_deadline.filter(|&deadline| deadline > read_system_clock());
        if override_deadline != pending_deadline {
            reconcile_override(control);
        }
        [Some(self.next_sync_time), recovery_time, pending_deadline].into_iter().flatten().min()
    }

    fn is_registered(&self) -> bool {
        self.registration.strong_count() > 0
    }

    fn compute_next_sync_time(&self, control: ControlHandle<'_>) -> Time {
        let (now, interval_ns) =
            (read_system_clock(), Intervals::new(control).sync.as_nanos() as u64);
        let delay_ns = interval_ns - (now.as_nanos() + self.sync_offset_ns) % interval_ns;
        let periodic_time = now.saturating_add(Duration::from_nanos(delay_ns));
        let request_time =
            self.lease_state.compute_early_request_time(control).filter(|&it| it > now);
        request_time.map_or(periodic_time, |it| it.min(periodic_time))
    }

    fn send_sync_request(
        &mut self,
        control: ControlHandle<'_>,
        connection: &mut Connection,
    ) -> Result<SyncResponse, ClusterError> {
        let (membership, snapshot) = (get_membership(control), control.take_snapshot());
        let has_round_passed = membership.take_round_result();
        let rejection_count = snapshot.totals.rejected.total();
        let lease_request =
            self.lease_state.create_request(control, rejection_count, self.last_lease_time);
        let (override_record, lease_count) = {
            let state = membership.lock_state();
            (state.override_record.unwrap_or_default(), state.lease_count)
        };
        let is_maintenance_due = read_system_clock() >= self.next_maintenance_time;
        let response = connection.sync_node(&SyncRequest {
            breaker_name: &self.breaker_name,
            node_id: &self.node_id,
            node_name: &self.node_name,
            snapshot,
            probe_interval: Intervals::new(control).probe,
            lease_count,
            is_maintenance_due,
            has_round_passed,
            override_record,
            lease_request,
        })?;
        if is_maintenance_due || response.is_new_node {
            self.next_maintenance_time = match connection.register_name(&self.breaker_name) {
                Ok(()) => read_system_clock().saturating_add(MAINTENANCE_INTERVAL),
                Err(_) => Time::ZERO,
            };
        }
        if has_round_passed == Some(true) {
            self.last_pass_time = response.last_pass_time;
        }
        Ok(response)
    }

    fn apply_response(&mut self, control: ControlHandle<'_>, response: &SyncResponse) {
        let connected_until =
            self.next_sync_time.saturating_add(Intervals::new(control).sync_timeout);
        let mut state = get_membership(control).lock_state();
        // Checked under the lock, because a reload may have given the breaker to another member.
        if !self.is_registered() {
            return;
        }
        state.connected_until = Some(connected_until);
        state.lease_count += u64::from(response.lease_wait == Some(Duration::ZERO));
        state.rejoin_count +=
            u64::from(self.has_last_sync_failed || (self.has_joined && response.is_new_node));
        let is_reset_requested =
            merge_override(&mut state.override_record, response.override_record);
        // The jitter keeps the nodes from probing simultaneously if Redis stops responding.
        let jitter = control.get_settings().open_for.mul_f64(self.rng.next_random(0));
        control.suspend_probes(connected_until.duration_since(read_system_clock()) + jitter);
        drop(state);
        (self.has_last_sync_failed, self.has_joined) = (false, true);

        if is_reset_requested {
            control.apply_reset();
        }
        match response.lease_wait {
            Some(Duration::ZERO) => {
                self.last_lease_time = response.server_time;
                self.lease_state.apply_lease(control);
            }
            Some(wait) => {
                self.next_sync_time =
                    self.next_sync_time.min(read_system_clock().saturating_add(wait));
            }
            None => {}
        }
        if mem::replace(&mut self.last_pass_time, response.last_pass_time)
            != response.last_pass_time
        {
            let pass_time = response.to_local_time(response.last_pass_time);
            self.lease_state.handle_peer_success(control, pass_time, self.rng.next_random(0));
        }
        if response.last_failure_time >= response.lease_start {
            self.lease_state.handle_peer_failure(control, response);
        }
    }
}

/// Keeps the newer override, and returns whether it is a reset that this node must apply.
fn merge_override(current: &mut Option<OverrideRecord>, received: OverrideRecord) -> bool {
    if current.is_some_and(|current| current.id >= received.id) {
        return false;
    }
    // A reset from before this node joined does not apply to it.
    current.replace(received).is_some() && received.kind == OverrideKind::Reset
}

/// Applies the active override to the breaker, or clears one that has ended.
fn reconcile_override(control: ControlHandle<'_>) {
    let membership = get_membership(control);
    let mut state = membership.lock_state();
    let active = state.get_active_override();
    let ended_state = state.overridden_state.take_if(|_| active.is_none());
    drop(state);
    if let Some(overridden_state) = active.and_then(|it| control.apply_override(it.state)) {
        membership.lock_state().overridden_state = Some(overridden_state);
    }
    if let Some(ended_state) = ended_state {
        control.clear_override(ended_state);
    }
}
