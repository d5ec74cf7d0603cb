//! The cluster's control hook: its state inside a breaker. It outlives reloads and registrations.

use super::error::{ClusterError, ErrorKind};
use super::override_record::{Order, OverrideRecord};
use super::registration::{Registration, WorkerWaker};
use super::status::Status;
use crate::breaker::{Cause, ControlHandle, ControlHook, Event, ObservedState, State};
use crate::clock::{Time, read_system_clock};
use crate::sync::{Atomic, Mutex, MutexGuard, VersionedCell, lock};
use std::sync::OnceLock;

const NO_RESULT: u64 = 0;
const PASSED: u64 = 1;
const FAILED: u64 = 2;

#[derive(Debug)]
pub(super) struct Membership {
    /// The result of the last probe round, until it is reported.
    round_result: Atomic,
    /// The deadline that `trip` set, which a peer's result must not shorten.
    manual_trip_deadline_ns: Atomic,
    /// Allocated when the breaker first joins.
    waker: OnceLock<VersionedCell<Option<WorkerWaker>>>,
    state: Mutex<MembershipState>,
}

/// Calls never lock this. Code that holds the lock neither blocks nor runs listeners.
#[derive(Debug, Default)]
pub(super) struct MembershipState {
    pub registration: Option<Registration>,
    /// `None` until the server has responded.
    pub override_record: Option<OverrideRecord>,
    /// The forced state that an override caused, as opposed to one that the program requested.
    pub overridden_state: Option<ObservedState>,
    /// A deadline instead of a flag, so that a blocked or missing worker reads as disconnected.
    pub connected_until: Option<Time>,
    pub lease_count: u64,
    pub rejoin_count: u64,
    error_counts: [u64; ErrorKind::NODE_KINDS.len()],
    last_error: Option<ClusterError>,
}

impl MembershipState {
    pub fn record_error(&mut self, error: ClusterError) {
        self.connected_until = None;
        self.error_counts[error.kind() as usize] += 1;
        self.last_error = Some(error);
    }

    pub fn get_active_override(&self) -> Option<Order> {
        self.override_record?.get_active(read_system_clock())
    }

    pub fn get_status(&self) -> Status {
        Status {
            connected: self.connected_until > Some(read_system_clock()),
            order: self.get_active_override(),
            leases: self.lease_count,
            rejoins: self.rejoin_count,
            last_error: self.last_error.clone(),
            error_counts: self.error_counts,
        }
    }
}

impl Default for Membership {
    fn default() -> Self {
        Self {
            round_result: Atomic::new(NO_RESULT),
            manual_trip_deadline_ns: Atomic::new(0),
            waker: OnceLock::new(),
            state: Mutex::default(),
        }
    }
}

impl ControlHook for Membership {
    fn handle_event(&self, event: &Event) {
        match event.cause {
            Cause::ProbesPassed { .. } => self.round_result.store(PASSED),
            Cause::ProbesFailed { .. } => self.round_result.store(FAILED),
            // The breaker reopened, so discard an unreported `PASSED` result.
            _ if event.to == State::Open => {
                _ = self.round_result.compare_exchange(PASSED, NO_RESULT)
            }
            _ => {}
        }
        match (event.cause, event.wait) {
            (Cause::Tripped, Some(wait)) => {
                self.manual_trip_deadline_ns
                    .store(read_system_clock().saturating_add(wait).as_nanos());
            }
            _ if event.to == State::Closed => self.manual_trip_deadline_ns.store(0),
            _ => {}
        }
        if let Some(Some(waker)) = self.waker.get().map(VersionedCell::get) {
            waker.wake();
        }
    }
}

/// The membership of the breaker that `control` refers to.
pub(super) fn get_membership(control: ControlHandle<'_>) -> &Membership {
    control.get_or_install_hook()
}

impl Membership {
    pub fn has_round_result(&self) -> bool {
        self.round_result.load() != NO_RESULT
    }

    /// Whether the last round passed. Each result is returned once.
    pub fn take_round_result(&self) -> Option<bool> {
        let result = self.round_result.load();
        let is_taken =
            result != NO_RESULT && self.round_result.compare_exchange(result, NO_RESULT).is_ok();
        is_taken.then_some(result == PASSED)
    }

    pub fn clear_round_result(&self) {
        self.round_result.store(NO_RESULT);
    }

    pub fn load_manual_trip_deadline(&self) -> Time {
        Time::from_nanos(self.manual_trip_deadline_ns.load())
    }

    pub fn set_waker(&self, waker: Option<WorkerWaker>) {
        self.waker.get_or_init(|| VersionedCell::new(None)).update(|_| waker);
    }

    pub fn lock_state(&self) -> MutexGuard<'_, MembershipState> {
        lock(&self.state)
    }
}
