//! `Breaker`: reading and controlling a standalone breaker.

use crate::breaker::fast_path;
use crate::breaker::machine::StateMachine;
use crate::breaker::standalone::StandaloneBreaker;
use crate::breaker::state::Phase;
use crate::breaker::storage::BreakerStorage;
use crate::breaker::types::{Cause, Event, Outcome, RawPermit, Rejected, Snapshot, State};
use crate::clock::{Clock, Time};
use crate::config::BreakerSettings;
use crate::events::Subscription;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::time::Duration;

/// A circuit breaker. Clones are handles to the same breaker.
///
/// ```
/// use halfopen::{Breaker, Outcome};
///
/// let breaker = Breaker::default();
/// match breaker.try_acquire() {
///     Ok(permit) => permit.record(Outcome::Success),
///     Err(rejected) => println!("try again in {:?}", rejected.retry_after()),
/// }
/// ```
#[derive(Clone)]
pub struct Breaker {
    pub(crate) storage: Arc<StandaloneBreaker>,
}

impl Breaker {
    /// Creates a breaker that ignores `settings.cluster`.
    pub(crate) fn new_local(settings: BreakerSettings, clock: Clock, seed: Option<u64>) -> Self {
        Self { storage: StandaloneBreaker::new(settings, clock, seed) }
    }

    /// `coarse_now` is a reading of the coarse clock, if the caller has just taken one.
    #[inline(always)]
    pub(crate) fn try_acquire_raw(&self, coarse_now: Option<Time>) -> Result<RawPermit, Rejected> {
        fast_path::try_acquire(&*self.storage, self.storage.load_state(), coarse_now)
    }

    #[inline(always)]
    pub(crate) fn record_raw(&self, permit: RawPermit, outcome: Outcome) {
        fast_path::record_outcome(&*self.storage, permit, outcome);
    }

    #[inline(always)]
    pub(crate) fn create_state_machine(&self) -> StateMachine<'_, StandaloneBreaker> {
        StateMachine::new(&*self.storage)
    }

    /// The current state. An open breaker past its deadline is reported as half-open.
    pub fn state(&self) -> State {
        self.create_state_machine().get_status(self.storage.load_state()).0
    }

    /// Reads the state, the window and the lifetime totals, without blocking any call.
    pub fn snapshot(&self) -> Snapshot {
        self.storage.take_snapshot()
    }

    /// Calls `listener` on every later state transition, until it is unsubscribed.
    ///
    /// It runs on the thread that made the transition: inside a call, or on the cluster's thread.
    /// It should therefore be short. It may call the breaker, and a panic in it is caught. A
    /// listener that owns a clone of its breaker keeps both alive until it is unsubscribed.
    pub fn on_event(&self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Subscription {
        self.storage.listeners.subscribe(Box::new(listener))
    }

    /// Opens the breaker for `wait`. It has no effect if the breaker is forced, or is already open
    /// for longer.
    pub fn trip(&self, wait: Duration) {
        self.create_state_machine().trip(wait);
    }

    /// Rejects every call, until [`reset`](Self::reset) or [`force_closed`](Self::force_closed).
    pub fn force_open(&self) {
        self.create_state_machine().force_phase(Phase::ForcedOpen, Cause::Forced);
    }

    /// Admits every call without evaluating the trip rules, until [`reset`](Self::reset) or
    /// [`force_open`](Self::force_open).
    pub fn force_closed(&self) {
        self.create_state_machine().force_phase(Phase::ForcedClosed, Cause::Forced);
    }

    /// Closes the breaker, and clears its window and its count of failed probe rounds.
    pub fn reset(&self) {
        self.create_state_machine().reset(Cause::Reset);
    }
}

impl fmt::Debug for Breaker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Breaker").field("state", &self.state()).finish_non_exhaustive()
    }
}

// A breaker is consistent after every atomic step, so a panic cannot expose a partial update.
impl UnwindSafe for Breaker {}
impl RefUnwindSafe for Breaker {}
