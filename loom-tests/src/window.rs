//! Records racing each other, a bucket rotation, a trip, a close, a reset and a snapshot.

use crate::fixture::{BUCKET_DURATION, CONSECUTIVE_FAILURES, COUNT_WINDOW, TIME_WINDOW};
use crate::fixture::{Fixture, TRIP_SETTINGS};
use crate::model::{check_model, race};
use halfopen::Outcome::{Failure, Ignored, Success};
use halfopen::State::{Closed, HalfOpen, Open};
use std::time::Duration;

// Time windows that these models never trip. Only a rate rule makes the breaker count traffic.
const WITH_TRAFFIC: &str = "window=200s buckets=2 min_calls=1 failure_rate=100%";
const WITHOUT_TRAFFIC: &str = "window=200s buckets=2 failure_count=9";

const CALL_LOST: &str = "I8: a bucket rotation lost a call";
const CALL_NOT_EXPIRED: &str = "I8: a call did not expire with its bucket";
const OLD_FAILURES_EVALUATED: &str = "I8: an earlier generation's failures were evaluated";
const SPURIOUS_TRIP: &str = "I9: no serial order of the calls causes this trip";
const MISSED_TRIP: &str = "I9: all racing records missed a trip";
const LATE_TRIP: &str = "I9: a trip was late by more than one failure";

fn get_calls_and_failures(fixture: &Fixture) -> (u64, u64) {
    let window = fixture.get_window();
    (window.calls, window.failures)
}

#[test]
fn records_race_to_rotate_buckets() {
    for settings in [WITH_TRAFFIC, WITHOUT_TRAFFIC] {
        check_model(2, &[()], move || {
            let fixture = Fixture::new(settings);
            fixture.run_calls(&[Success, Failure]);
            let (a, b) = (fixture.acquire_permit(), fixture.acquire_permit());
            fixture.clock.advance(BUCKET_DURATION);
            race!(a.record(Success), b.record(Failure));
            assert_eq!(get_calls_and_failures(&fixture), (4, 2), "{CALL_LOST}");
            fixture.clock.advance(BUCKET_DURATION);
            assert_eq!(get_calls_and_failures(&fixture), (2, 1), "{CALL_LOST}");
            fixture.clock.advance(BUCKET_DURATION);
            assert_eq!(get_calls_and_failures(&fixture), (0, 0), "{CALL_NOT_EXPIRED}");
        });
    }
}

#[test]
fn admissions_race_to_rotate_buckets() {
    check_model(2, &[()], || {
        let fixture = Fixture::new(WITH_TRAFFIC);
        fixture.run_calls(&[Success]);
        fixture.clock.advance(BUCKET_DURATION);
        let _permits = race!(fixture.acquire_permit(), fixture.acquire_permit());
        fixture.clock.advance(BUCKET_DURATION);
        assert_eq!(fixture.get_window().traffic, 2, "{CALL_LOST}");
    });
}

#[test]
fn record_races_bucket_boundary() {
    for outcome in [Success, Failure] {
        check_model(2, &[1, 2], move || {
            let fixture = Fixture::new(WITH_TRAFFIC);
            fixture.run_calls(&[Success]);
            let (a, b) = (fixture.acquire_permit(), fixture.acquire_permit());
            race!(a.record(outcome), {
                fixture.clock.advance(BUCKET_DURATION);
                b.record(Success);
            });
            assert_eq!(fixture.get_window().calls, 3, "{CALL_LOST}");
            fixture.clock.advance(BUCKET_DURATION);
            fixture.get_window().calls
        });
    }
}

/// The bucket ring wraps around, so the row that a preempted thread is about to write is reused.
/// Either call may be counted in either thread's bucket.
#[test]
fn rotation_races_ring_wraparound() {
    check_model(2, &[0, 1, 2], || {
        let fixture = Fixture::new(WITHOUT_TRAFFIC);
        fixture.run_calls(&[Failure]);
        let (a, b) = (fixture.acquire_permit(), fixture.acquire_permit());
        fixture.clock.advance(BUCKET_DURATION);
        race!(a.record(Success), {
            fixture.clock.advance(2 * BUCKET_DURATION);
            b.record(Failure);
        });
        fixture.run_calls(&[Ignored]);
        let (calls, failures) = get_calls_and_failures(&fixture);
        assert!(failures <= 1, "{CALL_NOT_EXPIRED}");
        calls
    });
}

/// A rotation rewrites the window's start row one word at a time. A torn read of that row excludes
/// the oldest successes but includes the oldest failures.
#[test]
fn rule_evaluation_races_rotation() {
    check_model(2, &[()], || {
        let fixture = Fixture::new(TIME_WINDOW);
        // Every admission expires before the race, so the rate's denominator is the recorded calls.
        let [failing_permit, rotating_permit, setup_permit] =
            [(); 3].map(|()| fixture.acquire_permit());
        let old_calls = [Success, Success, Success, Success, Failure, Failure]
            .map(|outcome| (fixture.acquire_permit(), outcome));
        fixture.clock.advance(2 * BUCKET_DURATION);
        old_calls.into_iter().for_each(|(permit, outcome)| permit.record(outcome));
        fixture.clock.advance(BUCKET_DURATION);
        setup_permit.record(Ignored);
        race!(failing_permit.record(Failure), {
            fixture.clock.advance(BUCKET_DURATION);
            rotating_permit.record(Ignored);
        });
        assert_eq!(fixture.get_state(), Closed, "{SPURIOUS_TRIP}");
    });
}

/// A failure that finds the fast path enabled evaluates the rules without a fence, so it relies on
/// the fast-path word to publish the earlier counts.
#[test]
fn failure_races_fast_path_enabling() {
    check_model(3, &[()], || {
        let fixture = Fixture::new("window=4calls min_calls=2 failure_rate=30%");
        fixture.run_calls(&[Success]);
        let (a, b) = (fixture.acquire_permit(), fixture.acquire_permit());
        race!(a.record(Failure), b.record(Success));
        assert_eq!(fixture.get_transitions(), [Open], "{MISSED_TRIP}");
    });
}

#[test]
fn two_failures_race_to_trip() {
    for settings in TRIP_SETTINGS {
        // Either failure alone reaches the threshold.
        check_model(2, &[()], move || {
            let fixture = Fixture::new(settings);
            fixture.run_calls(&[Failure]);
            let (a, b) = (fixture.acquire_permit(), fixture.acquire_permit());
            race!(a.record(Failure), b.record(Failure));
            assert_eq!(fixture.get_transitions(), [Open], "I1: expected one event per transition");
        });
        // Only both failures together reach it.
        check_model(2, &[()], move || {
            let fixture = Fixture::new(settings);
            let (a, b) = (fixture.acquire_permit(), fixture.acquire_permit());
            race!(a.record(Failure), b.record(Failure));
            assert_eq!(fixture.get_transitions(), [Open], "{MISSED_TRIP}");
        });
    }
}

/// While the fast path is enabled, failures evaluate the rules without a fence.
#[test]
fn two_failures_race_while_fast_path_is_enabled() {
    let cases = [
        ("window=200s buckets=2 min_calls=2", &[Open][..]),
        ("window=4calls min_calls=2", &[Open]),
        // These two read the sample ring, and may miss an entry that is not yet written.
        ("window=3calls min_calls=2", &[Open, Closed]),
        (CONSECUTIVE_FAILURES, &[Open, Closed]),
    ];
    for (settings, expected_states) in cases {
        check_model(3, expected_states, move || {
            let fixture = Fixture::new(settings);
            fixture.run_calls(&[Success, Success]);
            if expected_states.contains(&Closed) {
                fixture.run_calls(&[Success, Success]);
            }
            let (a, b) = (fixture.acquire_permit(), fixture.acquire_permit());
            race!(a.record(Failure), b.record(Failure));
            let state_after_race = fixture.get_state();
            if state_after_race == Closed {
                fixture.run_calls(&[Failure]);
            }
            assert_eq!(fixture.get_transitions(), [Open], "{LATE_TRIP}");
            state_after_race
        });
    }
}

#[test]
fn success_that_reaches_min_calls_races_failure() {
    for window in ["window=4calls", "window=200s buckets=2"] {
        check_model(3, &[()], move || {
            let fixture = Fixture::new(&format!("{window} min_calls=2"));
            let (a, b) = (fixture.acquire_permit(), fixture.acquire_permit());
            race!(a.record(Success), b.record(Failure));
            assert_eq!(fixture.get_transitions(), [Open], "{MISSED_TRIP}");
        });
    }
    // The same race after earlier successes have expired, and the fast path with them.
    check_model(2, &[()], || {
        let fixture = Fixture::new("window=200s buckets=2 min_calls=3");
        fixture.run_calls(&[Success; 4]);
        fixture.clock.advance(BUCKET_DURATION);
        fixture.run_calls(&[Failure]);
        let (a, b) = (fixture.acquire_permit(), fixture.acquire_permit());
        fixture.clock.advance(BUCKET_DURATION);
        race!(a.record(Success), b.record(Failure));
        assert_eq!(fixture.get_transitions(), [Open], "{MISSED_TRIP}");
    });
}

/// An ignored call lowers the traffic and so raises the failure rate. It disables the fast path if
/// the new rate would trip. A race can prevent that, which defers the trip to the next failure.
#[test]
fn ignored_call_races_failure() {
    check_model(2, &[Open, Closed], || {
        let fixture = Fixture::new(TIME_WINDOW);
        let [a, b, later_permit] = [(); 3].map(|()| fixture.acquire_permit());
        fixture.run_calls(&[Failure]);
        race!(a.record(Failure), b.record(Ignored));
        later_permit.record(Success);
        let state_after_race = fixture.get_state();
        if state_after_race == Closed {
            fixture.run_calls(&[Failure]);
        }
        assert_eq!(fixture.get_transitions(), [Open], "{LATE_TRIP}");
        state_after_race
    });
}

#[test]
fn success_races_last_consecutive_failure() {
    check_model(3, &[Open, Closed], || {
        let fixture = Fixture::new(CONSECUTIVE_FAILURES);
        fixture.run_calls(&[Failure]);
        let (a, b) = (fixture.acquire_permit(), fixture.acquire_permit());
        race!(a.record(Success), b.record(Failure));
        let state_after_race = fixture.get_state();
        if state_after_race == Closed {
            fixture.run_calls(&[Success, Failure]);
            assert_eq!(fixture.get_state(), Closed, "{SPURIOUS_TRIP}");
        }
        state_after_race
    });
}

#[test]
fn record_races_trip() {
    for settings in TRIP_SETTINGS {
        for outcome in [Success, Ignored] {
            check_model(2, &[()], move || {
                let fixture = Fixture::new(&format!("{settings} failure_count=2"));
                fixture.run_calls(&[Failure]);
                let (a, b) = (fixture.acquire_permit(), fixture.acquire_permit());
                race!(a.record(Failure), b.record(outcome));
                assert!(fixture.try_acquire().is_err(), "I2: a call was admitted while open");
            });
        }
    }
}

/// The call may be admitted before the thread that closed the breaker has cleared the window.
#[test]
fn call_races_close() {
    for settings in TRIP_SETTINGS {
        check_model(2, &[false, true], move || {
            let fixture = Fixture::new(&format!("{settings} buckets=1"));
            fixture.run_calls(&[Failure, Failure]);
            fixture.open_and_reach_deadline();
            let probe = fixture.acquire_permit();
            let ((), is_admitted) = race!(probe.record(Success), fixture.try_call(Failure));
            assert_eq!(
                fixture.get_transitions(),
                [Open, HalfOpen, Closed],
                "{OLD_FAILURES_EVALUATED}"
            );
            let expected_counts = (is_admitted.into(), is_admitted.into());
            assert_eq!(
                get_calls_and_failures(&fixture),
                expected_counts,
                "I8: wrong counts after a close"
            );
            is_admitted
        });
    }
}

#[test]
fn call_races_reset() {
    for settings in TRIP_SETTINGS {
        check_model(2, &[(Open, 0), (Closed, 0), (Closed, 1)], move || {
            let fixture = Fixture::new(settings);
            fixture.run_calls(&[Failure]);
            race!(fixture.run_calls(&[Failure]), fixture.breaker.reset());
            assert_eq!(fixture.get_state(), Closed, "{OLD_FAILURES_EVALUATED}");
            (fixture.get_transitions()[0], fixture.get_window().failures)
        });
    }
}

/// Only the racing record of the old generation may be counted in the new one.
#[test]
fn record_races_reset_and_later_call() {
    for settings in [COUNT_WINDOW, TIME_WINDOW] {
        check_model(2, &[1, 2], move || {
            let fixture = Fixture::new(settings);
            fixture.run_calls(&[Success, Success]);
            let old_permit = fixture.acquire_permit();
            race!(old_permit.record(Success), {
                fixture.breaker.reset();
                fixture.run_calls(&[Failure]);
            });
            assert_eq!(fixture.get_window().failures, 1, "I8: a reset lost a later call");
            fixture.get_window().calls
        });
    }
}

#[test]
fn two_slow_calls_race_to_trip() {
    for window in ["window=4calls", "window=200s buckets=2"] {
        check_model(2, &[()], move || {
            let fixture =
                Fixture::new(&format!("{window} min_calls=2 slow_after=1s slow_rate=100%"));
            let (a, b) = (fixture.acquire_permit(), fixture.acquire_permit());
            fixture.clock.advance(Duration::from_secs(2));
            race!(a.record(Success), b.record(Success));
            assert_eq!(fixture.get_transitions(), [Open], "{MISSED_TRIP}");
        });
    }
}

#[test]
fn snapshot_races_rotation() {
    const CONSISTENT_COUNTS: [(u64, u64); 3] = [(4, 2), (1, 0), (2, 1)];
    check_model(2, &CONSISTENT_COUNTS, || {
        let fixture = Fixture::new(WITHOUT_TRAFFIC);
        fixture.run_calls(&[Success, Failure, Failure]);
        fixture.clock.advance(BUCKET_DURATION);
        fixture.run_calls(&[Success]);
        let permit = fixture.acquire_permit();
        let (counts, ()) = race!(get_calls_and_failures(&fixture), {
            fixture.clock.advance(BUCKET_DURATION);
            permit.record(Failure);
        });
        assert!(CONSISTENT_COUNTS.contains(&counts), "I8: a snapshot mixed two windows");
        counts
    });
}

/// Thread 1 owns a stripe, and threads 2 and 3 share one. The fixture checks the totals on drop.
#[test]
fn totals_are_exact_in_owned_and_shared_stripes() {
    check_model(2, &[()], || {
        let fixture = Fixture::new(COUNT_WINDOW);
        fixture.run_calls(&[Success, Success]);
        let run_call = || fixture.run_calls(&[Success]);
        model_atomic::run_on_next_thread(|| race!(run_call(), run_call(), run_call()));
    });
}
