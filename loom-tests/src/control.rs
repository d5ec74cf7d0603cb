//! Control operations (`force_open`, `force_closed`, `reset`, `trip`) and `reload`, racing calls
//! and each other.

use crate::fixture::{COUNT_WINDOW, Fixture, OPEN_FOR, TIME_WINDOW, get_rejection, parse_config};
use crate::model::{check_model, race};
use halfopen::Outcome::{Failure, Success};
use halfopen::State::{self, Closed, ForcedClosed, ForcedOpen, Open};
use halfopen::{Breaker, Cause, Reason};
use halfopen_test_support::HOUR;

const OPERATION_LOST: &str = "I10: a control operation was lost";

#[derive(Clone, Copy)]
struct ControlOperation {
    apply: fn(&Breaker),
    expected_state: State,
    expected_rejection: Option<Reason>,
}

const OPERATIONS: [ControlOperation; 4] = [
    ControlOperation {
        apply: Breaker::force_open,
        expected_state: ForcedOpen,
        expected_rejection: Some(Reason::Forced),
    },
    ControlOperation {
        apply: Breaker::force_closed,
        expected_state: ForcedClosed,
        expected_rejection: None,
    },
    ControlOperation { apply: Breaker::reset, expected_state: Closed, expected_rejection: None },
    ControlOperation {
        apply: |breaker| breaker.trip(HOUR),
        expected_state: Open,
        expected_rejection: Some(Reason::Open),
    },
];

impl ControlOperation {
    /// Asserts that this operation made the last transition. Returns whether that is the only
    /// transition after the first `earlier_event_count`.
    #[track_caller]
    fn assert_applied_last(self, fixture: &Fixture, earlier_event_count: usize) -> bool {
        fixture.clock.advance(OPEN_FOR);
        assert_eq!(fixture.get_state(), self.expected_state, "{OPERATION_LOST}");
        assert_eq!(
            get_rejection(&fixture.try_acquire()),
            self.expected_rejection,
            "{OPERATION_LOST}"
        );
        let events = fixture.get_events();
        let last_cause = events.last().map(|event| event.cause);
        let is_manual = matches!(last_cause, Some(Cause::Forced | Cause::Reset | Cause::Tripped));
        assert!(is_manual, "{OPERATION_LOST}");
        events.len() == earlier_event_count + 1
    }
}

#[test]
fn control_operation_races_trip() {
    for operation in OPERATIONS {
        check_model(2, &[false, true], move || {
            let fixture = Fixture::new(COUNT_WINDOW);
            fixture.run_calls(&[Failure]);
            let permit = fixture.acquire_permit();
            race!((operation.apply)(&fixture.breaker), permit.record(Failure));
            operation.assert_applied_last(&fixture, 0)
        });
    }
}

#[test]
fn control_operation_races_first_probe() {
    for operation in OPERATIONS {
        check_model(2, &[false, true], move || {
            let fixture = Fixture::new_at_deadline(COUNT_WINDOW);
            let ((), result) = race!((operation.apply)(&fixture.breaker), fixture.try_acquire());
            if let Ok(permit) = result {
                permit.record(Failure);
            }
            operation.assert_applied_last(&fixture, 1)
        });
    }
}

#[test]
fn control_operation_races_probe_result() {
    for operation in OPERATIONS {
        for outcome in [Success, Failure] {
            check_model(2, &[false, true], move || {
                let fixture = Fixture::new_at_deadline(COUNT_WINDOW);
                let probe = fixture.acquire_permit();
                race!((operation.apply)(&fixture.breaker), probe.record(outcome));
                operation.assert_applied_last(&fixture, 2)
            });
        }
    }
}

#[test]
fn control_operation_races_fast_path_enabling() {
    for operation in OPERATIONS {
        check_model(2, &[true], move || {
            let fixture = Fixture::new(COUNT_WINDOW);
            fixture.run_calls(&[Success]);
            // The second success reaches `min_calls`, which enables the fast path.
            let permit = fixture.acquire_permit();
            race!((operation.apply)(&fixture.breaker), permit.record(Success));
            operation.assert_applied_last(&fixture, 0)
        });
    }
}

#[test]
fn control_operations_race_each_other() {
    // `trip` does not change a forced state, so the final state is `Open` only after the reset.
    check_model(2, &[ForcedOpen, Closed, Open], || {
        let fixture = Fixture::new(COUNT_WINDOW);
        race!(fixture.breaker.force_open(), fixture.breaker.reset(), fixture.breaker.trip(HOUR));
        let states = fixture.get_transitions();
        assert!(states.contains(&ForcedOpen) && states.contains(&Closed), "{OPERATION_LOST}");
        assert!(!states.windows(2).any(|pair| pair == [ForcedOpen, Open]), "{OPERATION_LOST}");
        fixture.get_state()
    });
}

#[test]
fn racing_trips_keep_the_later_deadline() {
    check_model(3, &[1, 2], || {
        let fixture = Fixture::new(COUNT_WINDOW);
        race!(fixture.breaker.trip(HOUR), fixture.breaker.trip(OPEN_FOR));
        let retry_after = fixture.breaker.snapshot().retry_after;
        assert_eq!(retry_after, Some(HOUR), "I10: a trip shortened the wait");
        fixture.get_events().len()
    });
}

#[test]
fn reload_races_fast_path_enabling() {
    for settings in [COUNT_WINDOW, TIME_WINDOW] {
        check_model(3, &[Open, Closed], move || {
            let fixture = Fixture::new(settings);
            let stricter_config = parse_config(&format!("{settings} failure_rate=30%"));
            fixture.run_calls(&[Failure]);
            let permit = fixture.acquire_permit();
            race!(permit.record(Success), fixture.breaker.reload(stricter_config).unwrap());
            let state_after_race = fixture.get_state();
            if state_after_race == Closed {
                fixture.run_calls(&[Success]);
            }
            assert_eq!(
                fixture.get_state(),
                Open,
                "I10: the fast path stayed enabled after a reload"
            );
            state_after_race
        });
    }
}

#[test]
fn reload_that_adds_a_probe_slot_races_callers() {
    check_model(2, &[1, 2], || {
        let new_settings = format!("{COUNT_WINDOW} probes=2");
        let fixture = Fixture::new_at_deadline(COUNT_WINDOW);
        let (a, b) = race!(fixture.try_acquire(), {
            fixture.breaker.reload(parse_config(&new_settings)).unwrap();
            fixture.try_acquire()
        });
        let results = [a, b, fixture.try_acquire(), fixture.try_acquire()];
        let count_admitted = |results: &[Result<_, _>]| results.iter().flatten().count();
        assert_eq!(count_admitted(&results), 2, "I3: the round did not admit exactly 2 probes");
        count_admitted(&results[..2])
    });
}

#[test]
fn reload_that_changes_the_window_kind_races_failure() {
    // The fixture starts with a time window, so that its step bounds include the buckets. A reload
    // back to a time window reuses that storage.
    for (old_settings, new_settings) in [(TIME_WINDOW, COUNT_WINDOW), (COUNT_WINDOW, TIME_WINDOW)] {
        check_model(2, &[0, 1], move || {
            let fixture = Fixture::new(TIME_WINDOW);
            fixture.breaker.reload(parse_config(old_settings)).unwrap();
            fixture.run_calls(&[Success]);
            let (permit, new_config) = (fixture.acquire_permit(), parse_config(new_settings));
            race!(permit.record(Failure), fixture.breaker.reload(new_config).unwrap());
            let failure_count = fixture.get_window().failures;
            let call_count = fixture.get_window().calls;
            assert_eq!(call_count, failure_count, "I10: the new window did not start empty");
            (failure_count..2).for_each(|_| fixture.run_calls(&[Failure]));
            assert_eq!(fixture.get_state(), Open, "C3: the new window did not trip");
            failure_count
        });
    }
}
