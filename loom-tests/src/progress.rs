//! Wait-freedom: one thread is preempted at each of its steps while other threads make calls.

use crate::fixture::{BUCKET_DURATION, COUNT_WINDOW, OPEN_FOR, PROBE_TIMEOUT, TIME_WINDOW};
use crate::fixture::{Fixture, TRIP_SETTINGS, parse_config};
use crate::interference::{Schedule, for_each_step, suspend_at_step};
use crate::model::{check_model, race};
use halfopen::Breaker;
use halfopen::Outcome::{self, Failure, Ignored, Success};
use halfopen::State::{Closed, HalfOpen, Open};
use model_atomic::{measure_cost, run_on_next_thread};
use std::cell::Cell;
use std::time::Duration;

const CANNOT_TRIP: &str = "C3: the other threads could not trip the breaker";
const CANNOT_CLOSE: &str = "C3: the other threads could not close the breaker";
const WINDOW_CORRUPTED: &str = "I8: a suspended thread corrupted the window";

// Settings that reach the code paths that the defaults skip.
const OPTIONAL_PROBING: &str = "probes=3 probe_failures=1 open_jitter=50%";
const OPTIONAL_RULES: &str =
    "slow_after=1s slow_rate=100% consecutive_failures=2 consecutive_within=1h ramp=1s";

fn enumerate_settings() -> impl Iterator<Item = String> {
    TRIP_SETTINGS.into_iter().flat_map(|base| {
        ["", OPTIONAL_PROBING, OPTIONAL_RULES].map(|extra| format!("{base} {extra}"))
    })
}

type Operation<'a> = Box<dyn FnOnce() + 'a>;

/// Prepares the fixture, and returns the operation under test.
type Scenario = fn(&Fixture) -> Operation<'_>;

const CALL_SCENARIOS: [Scenario; 12] = [
    // Closed: the first call, each outcome on the fast path, and the failure that trips.
    |fixture| prepare_call(fixture, &[], Success),
    |fixture| prepare_call(fixture, &[Success, Success], Success),
    |fixture| prepare_call(fixture, &[Success; 5], Failure),
    |fixture| prepare_call(fixture, &[Success, Success], Ignored),
    |fixture| prepare_call(fixture, &[Failure], Failure),
    // Bucket rotation: during admission, during a record, and after the whole window has expired.
    |fixture| {
        fixture.run_calls(&[Success, Success, Failure]);
        fixture.clock.advance(BUCKET_DURATION);
        prepare_call(fixture, &[], Success)
    },
    |fixture| prepare_delayed_failure(fixture, BUCKET_DURATION),
    |fixture| prepare_delayed_failure(fixture, 10_000 * BUCKET_DURATION),
    // A rejection while open.
    |fixture| {
        fixture.breaker.trip(OPEN_FOR);
        prepare_call(fixture, &[], Success)
    },
    |fixture| prepare_last_probe(fixture, Success),
    |fixture| prepare_last_probe(fixture, Failure),
    |fixture| prepare_last_probe(fixture, Ignored),
];

/// Control operations are not wait-free, but must not block calls.
const CONTROL_SCENARIOS: [Scenario; 2] = [
    |fixture| Box::new(|| fixture.breaker.trip(OPEN_FOR)),
    |fixture| {
        fixture.run_calls(&[Failure, Failure]);
        Box::new(|| fixture.breaker.reset())
    },
];

fn prepare_call<'a>(
    fixture: &'a Fixture,
    earlier_outcomes: &[Outcome],
    outcome: Outcome,
) -> Operation<'a> {
    fixture.run_calls(earlier_outcomes);
    Box::new(move || _ = fixture.try_call(outcome))
}

fn prepare_delayed_failure(fixture: &Fixture, delay: Duration) -> Operation<'_> {
    fixture.run_calls(&[Success, Success, Failure]);
    let permit = fixture.acquire_permit();
    fixture.clock.advance(delay);
    Box::new(|| permit.record(Failure))
}

fn prepare_last_probe(fixture: &Fixture, outcome: Outcome) -> Operation<'_> {
    fixture.run_calls(&[Failure, Failure]);
    fixture.clock.advance(OPEN_FOR);
    let earlier_outcomes: Vec<_> =
        (1..fixture.probe_count).map(|probe| if probe == 1 { Failure } else { Success }).collect();
    prepare_call(fixture, &earlier_outcomes, outcome)
}

/// Closes the breaker from any state, using only calls.
fn close_with_calls(fixture: &Fixture) {
    // Two rounds, because the current one may already contain a failure.
    for _ in 0..2 {
        fixture.clock.advance(PROBE_TIMEOUT);
        (0..fixture.probe_count).for_each(|_| _ = fixture.try_call(Success));
    }
    assert_eq!(fixture.get_state(), Closed, "{CANNOT_CLOSE}");
    // Ends any ramp, and empties a time window.
    fixture.clock.advance(2 * BUCKET_DURATION);
}

fn trip_with_calls(fixture: &Fixture) {
    // Three failures reach every `failure_rate` used here. The suspended thread may cost one more.
    (0..4).for_each(|_| _ = fixture.try_call(Failure));
    assert_eq!(fixture.get_state(), Open, "{CANNOT_TRIP}");
}

/// Trips, probes and closes the breaker, and leaves two successes in its window.
fn run_outage_cycle(fixture: &Fixture) {
    close_with_calls(fixture);
    trip_with_calls(fixture);
    fixture.clock.advance(OPEN_FOR);
    let probes: Vec<_> =
        (0..=fixture.probe_count).filter_map(|_| fixture.try_acquire().ok()).collect();
    assert_eq!(probes.len() as u64, fixture.probe_count, "C3: wrong number of probes admitted");
    assert_eq!(fixture.get_state(), HalfOpen);
    probes.into_iter().for_each(|probe| probe.record(Success));
    assert_eq!(fixture.get_state(), Closed, "{CANNOT_CLOSE}");
    fixture.clock.advance(Duration::from_secs(1));
    fixture.run_calls(&[Success, Success]);
}

#[test]
fn suspended_thread_blocks_no_transition() {
    for settings in enumerate_settings() {
        for scenario in CALL_SCENARIOS.iter().chain(&CONTROL_SCENARIOS) {
            for_each_step(|step_index| {
                let fixture = Fixture::new(&settings);
                let was_suspended =
                    suspend_at_step(step_index, scenario(&fixture), || run_outage_cycle(&fixture));
                run_outage_cycle(&fixture);
                was_suspended
            });
        }
    }
}

#[test]
fn resumed_thread_miscounts_at_most_its_own_call() {
    for settings in enumerate_settings() {
        for scenario in CALL_SCENARIOS {
            for_each_step(|step_index| {
                let fixture = Fixture::new(&settings);
                let was_suspended =
                    suspend_at_step(step_index, scenario(&fixture), || run_outage_cycle(&fixture));
                let window = fixture.get_window();
                let is_intact = fixture.get_state() == Closed && (2..=3).contains(&window.calls);
                assert!(!was_suspended || is_intact, "{WINDOW_CORRUPTED}: {window:?}");
                was_suspended
            });
        }
    }
}

#[test]
fn thread_suspended_in_rotation_blocks_no_call_in_that_bucket() {
    for_each_step(|step_index| {
        let fixture = Fixture::new(TIME_WINDOW);
        let operation = prepare_delayed_failure(&fixture, 2 * BUCKET_DURATION);
        suspend_at_step(step_index, operation, || trip_with_calls(&fixture))
    });
}

/// A count window stores the position of each slow call. Preemption must not make that position
/// more recent, which would keep the call in the window for too long.
#[test]
fn suspended_slow_call_expires_from_the_window_on_time() {
    for_each_step(|step_index| {
        let fixture = Fixture::new("window=20calls slow_after=1s slow_rate=100%");
        let permit = fixture.acquire_permit();
        let other_permits = Cell::new(Vec::from_iter((0..8).map(|_| fixture.acquire_permit())));
        fixture.clock.advance(Duration::from_secs(2));
        let record_others =
            || other_permits.take().into_iter().for_each(|other| other.record(Success));
        let was_suspended = suspend_at_step(step_index, || permit.record(Success), record_others);
        fixture.run_calls(&[Success; 21]);
        assert_eq!(fixture.get_window().slow, 0, "{WINDOW_CORRUPTED}");
        was_suspended
    });
}

#[test]
fn racing_callers_replace_a_suspended_probe() {
    for step_index in 0..16 {
        check_model(1, &[()], move || {
            let fixture = Fixture::new_at_deadline(COUNT_WINDOW);
            let replace_probe = || {
                fixture.clock.advance(PROBE_TIMEOUT);
                let results = <[_; 2]>::from(race!(fixture.try_acquire(), fixture.try_acquire()));
                results.into_iter().flatten().for_each(|permit| permit.record(Success));
                assert_eq!(fixture.get_state(), Closed, "{CANNOT_CLOSE}");
            };
            assert!(suspend_at_step(step_index, || _ = fixture.try_call(Success), replace_probe));
        });
    }
}

/// An unbounded CAS loop passes every loom model, because the other threads terminate. Here the
/// interfering thread runs between the operation's steps indefinitely.
#[test]
fn step_bounds_hold_under_interference() {
    let interferers: [fn(&Fixture); 8] = [
        |fixture| _ = fixture.try_call(Success),
        |fixture| _ = fixture.try_call(Ignored),
        |fixture| {
            for outcome in [Failure, Success, Success, Success] {
                fixture.try_call(outcome);
            }
        },
        |fixture| fixture.breaker.reset(),
        |fixture| fixture.open_and_reach_deadline(),
        |fixture| {
            fixture.clock.advance(BUCKET_DURATION);
            fixture.try_call(Success);
        },
        |fixture| {
            fixture.open_and_reach_deadline();
            fixture.try_call(Ignored);
        },
        |fixture| {
            fixture.clock.advance(PROBE_TIMEOUT);
            fixture.try_call(Failure);
        },
    ];
    for settings in enumerate_settings() {
        for scenario in CALL_SCENARIOS {
            for interferer in interferers {
                for schedule in Schedule::enumerate(24, &[1, 2, 5]) {
                    let fixture = Fixture::new(&settings);
                    schedule.interleave(|| interferer(&fixture), scenario(&fixture));
                }
            }
        }
    }
}

#[test]
fn step_bounds_hold_at_maximum_settings() {
    for window in ["window=1000000calls", "window=1h buckets=3600"] {
        let settings = format!(
            "{window} min_calls=2 failure_rate=60% {OPTIONAL_RULES} probes=1000 probe_failures=1"
        );
        for scenario in CALL_SCENARIOS.iter().chain(&CONTROL_SCENARIOS) {
            let fixture = Fixture::new(&settings);
            scenario(&fixture)();
        }
    }
}

/// Uses the system clock, because reading a manual clock is a step.
#[test]
fn fast_paths_meet_their_step_bounds_without_locked_steps() {
    for settings in ["", "window=100calls", "consecutive_failures=5"] {
        // A single bucket that outlasts the test.
        let config = parse_config(&format!("window=30d buckets=1 {settings}"));
        let breaker = Breaker::new(config).unwrap();
        let try_call = || breaker.call(|| Ok::<(), ()>(())).is_ok();
        run_on_next_thread(|| assert!((0..20).all(|_| try_call())));
        assert!(try_call());
        let (is_admitted, cost) = measure_cost(10, try_call);
        assert_eq!(
            (is_admitted, cost.locked_steps, cost.allocations),
            (true, 0, 0),
            "C2: {cost:?}"
        );

        breaker.trip(Duration::from_hours(1));
        let (is_admitted, cost) = measure_cost(6, try_call);
        assert_eq!(
            (is_admitted, cost.locked_steps, cost.allocations),
            (false, 0, 0),
            "C2: {cost:?}"
        );
    }
}
