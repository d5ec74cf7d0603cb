//! The storage of a breaker without keys, laid out for speed.

use super::control::{ControlHook, ProbeSuspension};
use super::machine::StateMachine;
use super::reload::migrate_window;
use super::state::{AdmissionState, PackedState};
use super::storage::{BreakerStorage, Configuration, WordArray};
use super::types::{Event, Outcome, RawPermit, Rejected, Snapshot};
use super::window::{Counter, CounterStore, Counters, StripedCallCounters, compute_totals};
use crate::clock::{Clock, Time};
use crate::config::BreakerSettings;
use crate::events::Listeners;
use crate::sync::{Atomic, AtomicRng, VersionedCell};
use crossbeam_utils::CachePadded;
use std::sync::{Arc, OnceLock};

impl WordArray for Arc<[Atomic]> {
    const IS_COMPACT: bool = false;

    fn new(words_per_breaker: usize) -> Self {
        (0..words_per_breaker).map(|_| Atomic::new(0)).collect()
    }

    #[inline(always)]
    fn get_words(&self, _: usize) -> &[Atomic] {
        self
    }
}

#[derive(Debug)]
pub(crate) struct StandaloneBreaker {
    pub(crate) admission: CachePadded<AdmissionState>,
    pub(crate) striped_counters: StripedCallCounters,
    failures: CachePadded<Atomic>,
    slow: Atomic,
    configuration: VersionedCell<Configuration<Arc<[Atomic]>>>,
    clock: Clock,
    rng: CachePadded<AtomicRng>,
    pub(super) listeners: Listeners<dyn Fn(&Event) + Send + Sync>,
    pub(super) probe_suspension: ProbeSuspension,
    pub(super) control_hook: OnceLock<Box<dyn ControlHook>>,
}

impl StandaloneBreaker {
    pub fn new(settings: BreakerSettings, clock: Clock, seed: Option<u64>) -> Arc<Self> {
        if settings.slow_after.is_some() {
            clock.calibrate_stopwatch();
        }
        let breaker = Arc::new(Self {
            admission: CachePadded::new(AdmissionState::new()),
            striped_counters: StripedCallCounters::new(),
            failures: CachePadded::new(Atomic::new(0)),
            slow: Atomic::new(0),
            configuration: VersionedCell::new(Configuration::new(settings)),
            clock,
            rng: CachePadded::new(AtomicRng::new(seed)),
            listeners: Listeners::default(),
            probe_suspension: ProbeSuspension::new(),
            control_hook: OnceLock::new(),
        });
        breaker.get_window(breaker.load_configuration()).initialize();
        breaker
    }

    pub fn apply_settings(&self, settings: BreakerSettings) {
        if settings.slow_after.is_some() {
            self.clock.calibrate_stopwatch();
        }
        self.configuration.update(|versions| {
            let successor = self.load_configuration().create_successor(settings, versions);
            migrate_window(self, &successor);
            successor
        });
        self.admission.fast_path.disable();
    }

    pub fn take_snapshot(&self) -> Snapshot {
        let machine = StateMachine::new(self);
        let (state, window) = machine.window.take_snapshot();
        let (state, retry_after) = machine.get_status(state);
        let failures = self.failures.load();
        let transitions = self.admission.state.load_transition_count();
        let sums = self.striped_counters.sum_all();
        let totals = compute_totals(|counter| sums[counter as usize], failures, transitions);
        Snapshot { state, retry_after, window, totals }
    }
}

impl CounterStore for StandaloneBreaker {
    #[inline(always)]
    fn add(&self, counter: Counter, amount: u64) {
        self.striped_counters.add(counter, amount);
    }

    #[inline(always)]
    fn sum(&self, counter: Counter) -> u64 {
        self.striped_counters.sum(counter)
    }
}

impl BreakerStorage for StandaloneBreaker {
    type Array = Arc<[Atomic]>;

    #[inline(always)]
    fn get_admission_state(&self) -> &AdmissionState {
        &self.admission
    }

    #[inline(always)]
    fn get_counters(&self) -> Counters<'_, Self> {
        Counters { store: self, failures: &self.failures, slow: &self.slow }
    }

    #[inline(always)]
    fn get_clock(&self) -> &Clock {
        &self.clock
    }

    #[inline(always)]
    fn get_rng(&self) -> &AtomicRng {
        &self.rng
    }

    #[inline(always)]
    fn load_configuration(&self) -> &Configuration<Self::Array> {
        self.configuration.get()
    }

    #[inline(always)]
    fn get_index(&self) -> usize {
        0
    }

    fn dispatch_event(&self, event: &Event) {
        if let Some(hook) = self.control_hook.get() {
            hook.handle_event(event);
        }
        self.listeners.dispatch(|listener| listener(event));
    }

    fn is_probing_allowed(&self, state: PackedState) -> bool {
        self.probe_suspension.is_probing_allowed(state, self.clock.now())
    }

    fn get_lease_cutoff(&self, now: Time) -> Time {
        self.probe_suspension.get_lease_cutoff(now)
    }

    #[inline(never)]
    fn acquire_slow(&self, state: PackedState) -> Result<RawPermit, Rejected> {
        StateMachine::new(self).try_acquire(state)
    }

    #[inline(never)]
    fn record_slow(&self, state: u64, started: u64, lease: u64, outcome: Outcome) {
        StateMachine::new(self).record_outcome(RawPermit { state, started, lease }, outcome);
    }
}
