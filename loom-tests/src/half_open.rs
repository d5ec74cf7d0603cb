//! Probe admission, and the transitions into and out of the half-open state.

use crate::fixture::{
    AcquireResult, COUNT_WINDOW, Fixture, OPEN_FOR, PROBE_TIMEOUT, get_rejection,
};
use crate::model::{check_model, race};
use halfopen::Outcome::{self, Failure, Ignored, Success};
use halfopen::Reason::{self, Probing};
use halfopen::State::{self, Closed, HalfOpen, Open};
use std::cell::Cell;
use std::time::Duration;

const EARLY_PROBE: &str = "I2: a probe preceded the deadline";
const TOO_MANY_PROBES: &str = "I3: too many probes";
const SLOT_UNUSED: &str = "I4: a caller was rejected while a slot was free";
const FIRST_RESULT_OVERWRITTEN: &str = "I5: a slot's first result was overwritten";
const STALE_PROBE_CHANGED_SLOT: &str = "I6: a stale probe changed a slot";

/// Creates an open breaker at its deadline, with a count window and `extra_settings`.
fn create_fixture(extra_settings: &str) -> Fixture {
    Fixture::new_at_deadline(&format!("{COUNT_WINDOW} {extra_settings}"))
}

/// Asserts that exactly `expected_count` of `results` are permits, and returns which.
#[track_caller]
fn assert_admitted<const N: usize>(
    expected_count: usize,
    results: [&AcquireResult<'_>; N],
) -> [bool; N] {
    let admitted_count = results.iter().filter(|result| result.is_ok()).count();
    assert!(admitted_count <= expected_count, "{TOO_MANY_PROBES}");
    assert!(admitted_count == expected_count, "{SLOT_UNUSED}");
    results.map(Result::is_ok)
}

#[track_caller]
fn assert_transitions(fixture: &Fixture, expected: &[State]) {
    assert_eq!(fixture.get_transitions(), expected, "I1: expected one event per transition");
}

#[test]
fn three_callers_race_for_one_slot() {
    check_model(2, &[[true, false, false], [false, true, false], [false, false, true]], || {
        let fixture = create_fixture("probes=1");
        let (a, b, c) = race!(fixture.try_acquire(), fixture.try_acquire(), fixture.try_acquire());
        let is_admitted = assert_admitted(1, [&a, &b, &c]);
        assert_transitions(&fixture, &[Open, HalfOpen]);
        is_admitted
    });
}

#[test]
fn three_callers_race_for_two_slots() {
    check_model(2, &[[false, true, true], [true, false, true], [true, true, false]], || {
        let fixture = create_fixture("probes=2");
        let (a, b, c) = race!(fixture.try_acquire(), fixture.try_acquire(), fixture.try_acquire());
        assert_admitted(2, [&a, &b, &c])
    });
}

#[test]
fn callers_race_while_a_probe_is_in_flight() {
    check_model(2, &[[false, false]], || {
        let fixture = create_fixture("probes=1");
        let _probe = fixture.acquire_permit();
        let (a, b) = race!(fixture.try_acquire(), fixture.try_acquire());
        assert_admitted(0, [&a, &b])
    });
    check_model(3, &[[true, false], [false, true]], || {
        let fixture = create_fixture("probes=2");
        let _probe = fixture.acquire_permit();
        let (a, b) = race!(fixture.try_acquire(), fixture.try_acquire());
        assert_admitted(1, [&a, &b])
    });
}

#[test]
fn callers_race_probe_failure() {
    let (open, probing) = (Some(Reason::Open), Some(Probing));
    check_model(2, &[(open, open), (open, probing), (probing, open), (probing, probing)], || {
        let fixture = create_fixture("");
        let probe = fixture.acquire_permit();
        let ((), a, b) = race!(probe.record(Failure), fixture.try_acquire(), fixture.try_acquire());
        assert_admitted(0, [&a, &b]);
        assert_transitions(&fixture, &[Open, HalfOpen, Open]);
        (get_rejection(&a), get_rejection(&b))
    });
}

#[test]
fn caller_races_probe_success() {
    check_model(3, &[None, Some(Probing)], || {
        let fixture = create_fixture("");
        let probe = fixture.acquire_permit();
        let ((), result) = race!(probe.record(Success), fixture.try_acquire());
        assert_transitions(&fixture, &[Open, HalfOpen, Closed]);
        let rejection = get_rejection(&result);
        if let Ok(permit) = result {
            // Only a permit of the closed state is counted in the window.
            permit.record(Success);
            assert_eq!(fixture.get_window().calls, 1, "{TOO_MANY_PROBES}");
        }
        rejection
    });
}

#[test]
fn two_callers_race_release_of_timed_out_probe() {
    check_model(2, &[[true, false], [false, true]], || {
        let fixture = create_fixture("");
        let timed_out_probe = fixture.acquire_permit();
        fixture.clock.advance(PROBE_TIMEOUT);
        let (a, b, ()) =
            race!(fixture.try_acquire(), fixture.try_acquire(), timed_out_probe.record(Ignored));
        assert!(fixture.try_acquire().is_err(), "I3: a replaced probe released the slot");
        assert_admitted(1, [&a, &b])
    });
}

#[test]
fn caller_races_release_of_timed_out_probe() {
    check_model(3, &[[true]], || {
        let fixture = create_fixture("");
        let timed_out_probe = fixture.acquire_permit();
        fixture.clock.advance(PROBE_TIMEOUT);
        let (result, ()) = race!(fixture.try_acquire(), timed_out_probe.record(Ignored));
        assert_admitted(1, [&result])
    });
}

#[test]
fn caller_races_failure_of_timed_out_probe() {
    check_model(3, &[None, Some(Probing), Some(Reason::Open)], || {
        let fixture = create_fixture("");
        let timed_out_probe = fixture.acquire_permit();
        fixture.clock.advance(PROBE_TIMEOUT);
        let ((), result) = race!(timed_out_probe.record(Failure), fixture.try_acquire());
        let rejection = get_rejection(&result);
        if let Ok(replacement) = result {
            replacement.record(Success);
        }
        assert_eq!(fixture.get_transitions(), [Open, HalfOpen, Open], "{FIRST_RESULT_OVERWRITTEN}");
        rejection
    });
}

#[test]
fn timed_out_probe_and_its_replacement_race_to_record() {
    check_model(3, &[Closed, Open], || {
        let fixture = create_fixture("probes=2");
        let timed_out_probe = fixture.acquire_permit();
        fixture.clock.advance(PROBE_TIMEOUT);
        let (replacement, second_probe) = (fixture.acquire_permit(), fixture.acquire_permit());
        let has_failure_started = Cell::new(false);
        let record_success = || {
            timed_out_probe.record(Success);
            !has_failure_started.get()
        };
        let (was_success_first, ()) = race!(record_success(), {
            has_failure_started.set(true);
            replacement.record(Failure);
        });
        assert_ne!(fixture.get_state(), Closed, "I5: one slot contributed two results");
        second_probe.record(Success);
        assert!(!was_success_first || fixture.get_state() == Closed, "{FIRST_RESULT_OVERWRITTEN}");
        fixture.get_state()
    });
}

#[test]
fn racing_probe_results_decide_the_round() {
    let cases: [(&str, [Outcome; 2], State); 5] = [
        ("probes=2", [Success, Success], Closed),
        ("probes=2", [Success, Failure], Open),
        ("probes=2", [Failure, Failure], Open),
        ("probes=2 probe_failures=1", [Success, Failure], Closed),
        ("probes=2 probe_failures=1", [Failure, Failure], Open),
    ];
    for (settings, outcomes, expected_state) in cases {
        check_model(3, &[()], move || {
            let fixture = create_fixture(settings);
            let (a, b) = (fixture.acquire_permit(), fixture.acquire_permit());
            race!(a.record(outcomes[0]), b.record(outcomes[1]));
            assert_eq!(
                fixture.get_transitions(),
                [Open, HalfOpen, expected_state],
                "I5: the round's result was not applied"
            );
        });
    }
}

#[test]
fn ignored_probe_releases_its_slot_once() {
    check_model(2, &[[true, false, false], [false, true, false], [false, false, true]], || {
        let fixture = create_fixture("");
        let probe = fixture.acquire_permit();
        let ((), a, b) = race!(probe.record(Ignored), fixture.try_acquire(), fixture.try_acquire());
        assert_admitted(1, [&a, &b, &fixture.try_acquire()])
    });
}

#[test]
fn stale_permit_changes_neither_state_nor_window() {
    for outcome in [Success, Failure, Ignored] {
        check_model(2, &[()], move || {
            let fixture = create_fixture("");
            fixture.breaker.reset();
            let stale_permit = fixture.acquire_permit();
            fixture.open_and_reach_deadline();
            race!(stale_permit.record(outcome), fixture.run_calls(&[Success, Success]));
            assert_eq!(fixture.get_state(), Closed, "I6: a stale permit changed the state");
            assert_eq!(fixture.get_window().calls, 1, "I6: a stale permit changed the window");
        });
    }
}

#[test]
fn probe_result_races_start_of_next_round() {
    let cases = [(Success, &[4, 5][..]), (Failure, &[4, 5]), (Ignored, &[4])];
    for (outcome, expected_transition_counts) in cases {
        check_model(2, expected_transition_counts, move || {
            let fixture = create_fixture("");
            let old_probe = fixture.acquire_permit();
            let ((), new_probe) = race!(old_probe.record(outcome), {
                // Longer than the wait after a failed round, so that `trip` always takes effect.
                fixture.breaker.trip(2 * OPEN_FOR);
                fixture.clock.advance(2 * OPEN_FOR);
                fixture.acquire_permit()
            });
            let transition_count = fixture.get_transitions().len();
            let rejection = get_rejection(&fixture.try_acquire());
            assert_eq!(rejection, Some(Probing), "{STALE_PROBE_CHANGED_SLOT}");
            new_probe.record(Success);
            assert_eq!(fixture.get_state(), Closed, "{STALE_PROBE_CHANGED_SLOT}");
            transition_count
        });
    }
}

#[test]
fn stale_probe_result_does_not_overwrite_next_round() {
    check_model(2, &[()], || {
        let fixture = create_fixture("probes=2");
        let old_probe = fixture.acquire_permit();
        race!(old_probe.record(Success), {
            fixture.open_and_reach_deadline();
            fixture.run_calls(&[Success]);
        });
        fixture.run_calls(&[Success]);
        assert_eq!(fixture.get_state(), Closed, "{STALE_PROBE_CHANGED_SLOT}");
    });
}

#[test]
fn slot_acquisition_races_start_of_next_round() {
    check_model(3, &[(true, true), (true, false), (false, true)], || {
        let fixture = create_fixture("");
        let (a, b) = race!(fixture.try_acquire(), {
            fixture.open_and_reach_deadline();
            fixture.try_acquire()
        });
        let is_admitted = (a.is_ok(), b.is_ok());
        assert!(is_admitted != (false, false), "{SLOT_UNUSED}");
        assert!(fixture.try_acquire().is_err(), "{TOO_MANY_PROBES}");
        if let (Ok(old_probe), Ok(_new_probe)) = (a, b) {
            old_probe.record(Success);
            assert_eq!(fixture.get_state(), HalfOpen, "{TOO_MANY_PROBES}");
        }
        is_admitted
    });
}

#[test]
fn trip_races_admission() {
    let open = Some(Reason::Open);
    check_model(2, &[(None, None), (None, open), (open, None), (open, open)], || {
        let fixture = Fixture::new(COUNT_WINDOW);
        fixture.run_calls(&[Failure]);
        let permit = fixture.acquire_permit();
        let ((), a, b) =
            race!(permit.record(Failure), fixture.try_acquire(), fixture.try_acquire());
        assert_eq!(fixture.get_transitions(), [Open], "{EARLY_PROBE}");
        (get_rejection(&a), get_rejection(&b))
    });
}

#[test]
fn callers_race_the_deadline() {
    check_model(2, &[(false, false), (true, false), (false, true)], || {
        let fixture = Fixture::new(COUNT_WINDOW);
        fixture.breaker.trip(OPEN_FOR);
        let tick = Duration::from_nanos(1);
        fixture.clock.advance(OPEN_FOR - tick);
        let try_acquire = || {
            let result = fixture.try_acquire();
            assert!(result.is_err() || fixture.clock.elapsed() == OPEN_FOR, "{EARLY_PROBE}");
            result
        };
        let (a, b, ()) = race!(try_acquire(), try_acquire(), fixture.clock.advance(tick));
        assert_admitted(1, [&a, &b, &fixture.try_acquire()]);
        (a.is_ok(), b.is_ok())
    });
}

#[test]
fn caller_races_start_of_ramp() {
    check_model(3, &[Some(Probing), Some(Reason::Ramping)], || {
        let fixture = create_fixture("ramp=1m");
        let probe = fixture.acquire_permit();
        get_rejection(&race!(probe.record(Success), fixture.try_acquire()).1)
    });
}

#[test]
fn racing_probe_failures_apply_backoff_once() {
    check_model(2, &[()], || {
        let fixture = create_fixture("probes=2 open_backoff=2");
        let (a, b) = (fixture.acquire_permit(), fixture.acquire_permit());
        race!(a.record(Failure), b.record(Failure));
        let retry_after = fixture.breaker.snapshot().retry_after;
        assert_eq!(
            retry_after,
            Some(2 * OPEN_FOR),
            "I5: open_backoff was not applied exactly once"
        );
    });
}

/// The fast-path word's generation tag has at most 20 bits, and each round is two transitions, so
/// the tag wraps around within 2^19 rounds.
#[test]
fn fast_path_tag_wraparound_admits_no_extra_probe() {
    let fixture = Fixture::new("consecutive_failures=1 window=30d buckets=1 open_for=1ms");
    fixture.run_calls(&[Success, Failure]);
    for _ in 0..1 << 19 {
        fixture.clock.advance(Duration::from_millis(1));
        let probe = fixture.acquire_permit();
        assert!(fixture.try_acquire().is_err(), "{TOO_MANY_PROBES}");
        probe.record(Failure);
    }
}
