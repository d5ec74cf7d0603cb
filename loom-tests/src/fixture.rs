//! A breaker fixture. It enforces the step bound of every call, and on drop checks the events and
//! the lifetime totals against the calls that were made.

use halfopen::ffi::ControlHandle;
use halfopen::{Breaker, Builder, Config, Event, ManualClock, Outcome, Permit, Reason, State};
use halfopen::{Totals, WindowCounts};
use halfopen_test_support::split_settings;
use model_atomic::thread_index;
use std::cell::RefCell;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// The default of `open_for`.
pub const OPEN_FOR: Duration = Duration::from_secs(5);
/// The default of `probe_timeout`.
pub const PROBE_TIMEOUT: Duration = Duration::from_secs(30);
/// The bucket duration of `window=200s buckets=2`.
pub const BUCKET_DURATION: Duration = Duration::from_secs(100);

pub const COUNT_WINDOW: &str = "window=4calls min_calls=2 failure_rate=60%";
pub const TIME_WINDOW: &str = "window=200s buckets=2 min_calls=2 failure_rate=60%";
pub const CONSECUTIVE_FAILURES: &str = "window=200s buckets=2 consecutive_failures=2";
/// Starting from an empty window, each of these trips on the second failure.
pub const TRIP_SETTINGS: [&str; 3] = [COUNT_WINDOW, TIME_WINDOW, CONSECUTIVE_FAILURES];

pub const STRIPE_COUNT: u64 = (thread_index::OWNED_STRIPES + thread_index::SHARED_STRIPES) as u64;

/// The step bounds in `docs/guarantees.md`.
struct StepBounds {
    acquire: u64,
    record: u64,
}

impl StepBounds {
    fn new(probe_count: u64, bucket_count: u64) -> Self {
        Self {
            acquire: 180 + 8 * STRIPE_COUNT + 24 * probe_count + 112 * bucket_count,
            record: 140 + 12 * STRIPE_COUNT + probe_count + 56 * bucket_count,
        }
    }
}

/// Parses `name=value` pairs. `test-support`'s version returns the uninstrumented crate's `Config`.
pub fn parse_config(settings: &str) -> Config {
    let mut config = Config::default();
    split_settings(settings).for_each(|(name, value)| config.set(name, value).unwrap());
    config
}

pub struct Fixture {
    pub breaker: Breaker,
    pub clock: ManualClock,
    pub probe_count: u64,
    step_bounds: StepBounds,
    events: Arc<Mutex<Vec<Event>>>,
    expected_totals: RefCell<Totals>,
}

impl Fixture {
    /// Creates a closed breaker.
    pub fn new(settings: &str) -> Self {
        let (mut probe_count, mut bucket_count) = (1, 10);
        for (name, value) in split_settings(settings) {
            match name {
                "probes" => probe_count = value.parse().unwrap(),
                "buckets" => bucket_count = value.parse().unwrap(),
                "window" if value.ends_with("calls") => bucket_count = 0,
                _ => {}
            }
        }
        let clock = ManualClock::new();
        let breaker = Builder::from(parse_config(settings)).clock(&clock).seed(1).build().unwrap();
        let events = Arc::new(Mutex::new(Vec::new()));
        let received_events = events.clone();
        breaker.on_event(move |event| received_events.lock().unwrap().push(*event));
        let step_bounds = StepBounds::new(probe_count, bucket_count);
        let expected_totals = RefCell::default();
        Self { breaker, clock, probe_count, step_bounds, events, expected_totals }
    }

    /// Creates an open breaker whose deadline has been reached.
    pub fn new_at_deadline(settings: &str) -> Self {
        let fixture = Self::new(settings);
        fixture.open_and_reach_deadline();
        fixture
    }

    /// The next call starts a probe round.
    pub fn open_and_reach_deadline(&self) {
        self.breaker.trip(OPEN_FOR);
        self.clock.advance(OPEN_FOR);
    }

    pub fn try_acquire(&self) -> AcquireResult<'_> {
        let result = self.run_bounded(self.step_bounds.acquire, || self.breaker.try_acquire());
        let permit = result.map_err(|rejected| rejected.reason()).inspect_err(|reason| {
            let counts = &mut self.expected_totals.borrow_mut().rejected;
            *match reason {
                Reason::Open => &mut counts.open,
                Reason::Probing => &mut counts.probing,
                Reason::Ramping => &mut counts.ramping,
                Reason::Forced => &mut counts.forced,
            } += 1;
        })?;
        Ok(TrackedPermit { fixture: self, permit: Some(permit) })
    }

    /// Panics if the call is rejected.
    #[track_caller]
    pub fn acquire_permit(&self) -> TrackedPermit<'_> {
        self.try_acquire().expect("C1: a call that must be admitted was rejected")
    }

    /// Makes one call per outcome, sequentially. Panics if one is rejected.
    #[track_caller]
    pub fn run_calls(&self, outcomes: &[Outcome]) {
        for &outcome in outcomes {
            self.acquire_permit().record(outcome);
        }
    }

    /// Makes one call, and returns whether it was admitted.
    pub fn try_call(&self, outcome: Outcome) -> bool {
        self.try_acquire().map(|permit| permit.record(outcome)).is_ok()
    }

    /// Returns the handle through which a cluster controls the breaker.
    pub fn get_control(&self) -> ControlHandle<'_> {
        ControlHandle::new(&self.breaker)
    }

    pub fn get_state(&self) -> State {
        self.breaker.state()
    }

    pub fn get_window(&self) -> WindowCounts {
        self.breaker.snapshot().window
    }

    /// Returns the received events, sorted by sequence number.
    pub fn get_events(&self) -> Vec<Event> {
        let mut events = self.events.lock().unwrap().clone();
        events.sort_by_key(|event| event.sequence);
        events
    }

    /// Returns the target state of each transition, in order.
    pub fn get_transitions(&self) -> Vec<State> {
        self.get_events().iter().map(|event| event.to).collect()
    }

    fn run_bounded<T>(&self, max_steps: u64, operation: impl FnOnce() -> T) -> T {
        // Prevents the listener from allocating inside `operation`.
        self.events.lock().unwrap().reserve(32);
        let (result, cost) = model_atomic::measure_cost(max_steps, operation);
        assert_eq!(cost.allocations, 0, "C2: an operation allocated");
        result
    }
}

impl Drop for Fixture {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        let (events, mut state) = (self.get_events(), State::Closed);
        for (event, sequence) in events.iter().zip(1..) {
            let is_successor = (event.sequence, event.from) == (sequence, state);
            assert!(is_successor, "I1: the events do not form one chain: {events:?}");
            state = event.to;
        }
        let snapshot = self.breaker.snapshot();
        let is_past_deadline = (state, snapshot.state) == (State::Open, State::HalfOpen);
        assert!(state == snapshot.state || is_past_deadline, "I1: a transition had no event");
        let mut expected_totals = self.expected_totals.take();
        expected_totals.transitions = events.len() as u64;
        assert_eq!(snapshot.totals, expected_totals, "I7: the lifetime totals are not exact");
    }
}

pub type AcquireResult<'a> = Result<TrackedPermit<'a>, Reason>;

/// Returns `None` if the call was admitted.
pub fn get_rejection(result: &AcquireResult<'_>) -> Option<Reason> {
    result.as_ref().err().copied()
}

/// A permit that adds its outcome to the expected totals. Dropping it records `Ignored`.
pub struct TrackedPermit<'a> {
    fixture: &'a Fixture,
    permit: Option<Permit<'a>>,
}

impl TrackedPermit<'_> {
    pub fn record(mut self, outcome: Outcome) {
        self.record_once(outcome);
    }

    fn record_once(&mut self, outcome: Outcome) {
        let Some(permit) = self.permit.take() else { return };
        self.fixture.run_bounded(self.fixture.step_bounds.record, || permit.record(outcome));
        let totals = &mut *self.fixture.expected_totals.borrow_mut();
        *match outcome {
            Outcome::Success => &mut totals.successes,
            Outcome::Failure => &mut totals.failures,
            Outcome::Ignored => &mut totals.ignored,
        } += 1;
    }
}

impl Drop for TrackedPermit<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            // Recording is a step, at which loom could switch threads during unwinding.
            std::mem::forget(self.permit.take());
        }
        self.record_once(Outcome::Ignored);
    }
}
