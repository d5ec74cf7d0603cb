//! The default settings under realistic load: concurrent calls with Poisson arrivals.

use crate::fixture::build_with_manual_clock;
use fastrand::Rng;
use halfopen::{Breaker, Builder, Outcome, Permit, State, Window};
use halfopen_test_support::{HOUR, MILLISECOND, MINUTE, SECOND, scale_count};
use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

/// A call's outcome and latency.
type Response = (Outcome, Duration);

const FAST_FAILURE: Response = (Outcome::Failure, Duration::from_millis(5));
const SLOW_SUCCESS: Response = (Outcome::Success, Duration::from_millis(800));

struct SimulationResult {
    /// The times of closed-to-open transitions, relative to the start of traffic.
    trips: Vec<Duration>,
    rejected_ratio: f64,
    state: State,
}

struct Workload {
    create_builder: fn() -> Builder,
    calls_per_second: f64,
    duration: Duration,
}

impl Workload {
    fn new(calls_per_second: f64, duration: Duration) -> Self {
        Self { create_builder: Breaker::builder, calls_per_second, duration }
    }

    /// Runs one simulation per seed. `dependency` receives the time and a sample from `0.0..1.0`.
    fn simulate(
        self,
        dependency: impl Fn(Duration, f64) -> Response,
    ) -> impl Iterator<Item = SimulationResult> {
        let seed_count = scale_count(5, 500);
        (0..seed_count).map(move |seed| {
            println!("seed {seed}");
            self.simulate_once(Rng::with_seed(seed), &dependency)
        })
    }

    fn simulate_once(
        &self,
        mut rng: Rng,
        dependency: impl Fn(Duration, f64) -> Response,
    ) -> SimulationResult {
        let (breaker, clock) = build_with_manual_clock((self.create_builder)());
        // Traffic starts at a random offset within a bucket.
        let start = SECOND.mul_f64(rng.f64());
        let advance_to = |time: Duration| clock.advance(start + time - clock.elapsed());
        let mut trips = Vec::new();
        let mut in_flight = BTreeMap::<_, (Permit<'_>, _)>::new();
        let (mut now, mut call_count) = (Duration::ZERO, 0);
        while now < self.duration {
            while let Some(completed) =
                in_flight.first_entry().filter(|call| *call.key() < (now, call_count))
            {
                let ((end, _), (permit, outcome)) = completed.remove_entry();
                advance_to(end);
                let previous_state = breaker.state();
                permit.record(outcome);
                if (previous_state, breaker.state()) == (State::Closed, State::Open) {
                    trips.push(end);
                }
            }
            advance_to(now);
            let (outcome, latency) = dependency(now, rng.f64());
            if let Ok(permit) = breaker.try_acquire() {
                in_flight.insert((now + latency, call_count), (permit, outcome));
            }
            call_count += 1_u32;
            now += Duration::from_secs_f64((1.0 - rng.f64()).ln().abs() / self.calls_per_second);
        }
        let snapshot = breaker.snapshot();
        let rejected_ratio = snapshot.totals.rejected.total() as f64 / f64::from(call_count);
        SimulationResult { trips, rejected_ratio, state: snapshot.state }
    }
}

fn fail_randomly(failure_ratio: f64, success: Response) -> impl Fn(Duration, f64) -> Response {
    move |_, sample| if sample < failure_ratio { FAST_FAILURE } else { success }
}

/// Fails 100% of calls during `outage`, and 5% otherwise.
fn fail_during(outage: Range<Duration>) -> impl Fn(Duration, f64) -> Response {
    move |now, sample| {
        if sample < 0.05 || outage.contains(&now) { FAST_FAILURE } else { SLOW_SUCCESS }
    }
}

fn assert_no_trips(runs: impl Iterator<Item = SimulationResult>) {
    runs.for_each(|run| assert_eq!((run.trips, run.rejected_ratio), (vec![], 0.0)));
}

#[test]
fn five_percent_fast_failures_among_slow_successes_do_not_trip() {
    assert_no_trips(Workload::new(1000.0, MINUTE).simulate(fail_randomly(0.05, SLOW_SUCCESS)));
}

/// In a few runs per thousand, 20 of the first 40 calls fail by chance.
#[test]
fn thirty_percent_fast_failures_trip_rarely_and_only_at_startup() {
    let runs: Vec<_> =
        Workload::new(1000.0, MINUTE).simulate(fail_randomly(0.3, SLOW_SUCCESS)).collect();
    let trips: Vec<_> = runs.iter().flat_map(|run| &run.trips).collect();
    println!("{} trips in {} runs", trips.len(), runs.len());
    assert!(trips.len() <= runs.len() / 50, "{trips:?}");
    assert!(trips.iter().all(|&&trip| trip < MILLISECOND * 100), "{trips:?}");
}

#[test]
fn successes_slower_than_the_window_do_not_trip() {
    let success = (Outcome::Success, SECOND * 20);
    assert_no_trips(Workload::new(50.0, MINUTE * 10).simulate(fail_randomly(0.05, success)));
}

/// The count window's limitation in B4. It also shows that this workload can cause a false trip.
#[test]
fn count_window_rejects_most_of_the_same_traffic() {
    let create_builder = || Breaker::builder().window(Window::Calls(100));
    for run in (Workload { create_builder, ..Workload::new(1000.0, MINUTE) })
        .simulate(fail_randomly(0.05, SLOW_SUCCESS))
    {
        assert!(run.rejected_ratio > 0.9, "{}", run.rejected_ratio);
    }
}

#[test]
fn outage_trips_once_and_the_breaker_stays_closed_afterwards() {
    let outage = SECOND * 20..SECOND * 28;
    for run in Workload::new(1000.0, MINUTE).simulate(fail_during(outage.clone())) {
        assert!(matches!(run.trips[..], [trip] if outage.contains(&trip)), "{:?}", run.trips);
        assert_eq!(run.state, State::Closed);
    }
}

#[test]
fn short_failure_burst_does_not_trip() {
    assert_no_trips(Workload::new(1000.0, MINUTE).simulate(fail_during(SECOND * 20..SECOND * 22)));
}

#[test]
fn outage_at_startup_trips_within_50_ms() {
    for run in Workload::new(1000.0, SECOND).simulate(|_, _| FAST_FAILURE) {
        assert!(run.trips[0] <= MILLISECOND * 50, "{:?}", run.trips);
    }
}

#[test]
fn hung_calls_trip_within_a_window_of_the_first_timeout() {
    let timeout = SECOND * 30;
    for run in Workload::new(1000.0, SECOND * 45).simulate(|_, _| (Outcome::Failure, timeout)) {
        assert!((timeout..=timeout + SECOND * 10).contains(&run.trips[0]), "{:?}", run.trips);
    }
}

#[test]
fn low_traffic_trips_at_80_percent_failures() {
    for run in Workload::new(0.5, MINUTE * 10).simulate(fail_randomly(0.8, SLOW_SUCCESS)) {
        // `quiet_calls` is 40, and 40 calls take 80 s on average.
        assert!(run.trips[0] < MINUTE * 3, "{:?}", run.trips);
    }
}

#[test]
fn low_traffic_does_not_trip_in_ten_hours_at_10_percent_failures() {
    assert_no_trips(Workload::new(0.5, HOUR * 10).simulate(fail_randomly(0.1, SLOW_SUCCESS)));
}
