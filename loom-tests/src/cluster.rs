//! The cluster worker's control operations racing calls on the breaker.

use crate::fixture::{COUNT_WINDOW, Fixture, OPEN_FOR, PROBE_TIMEOUT};
use crate::model::{check_model, race};
use halfopen::Outcome::{Failure, Success};
use halfopen::State::{Closed, ForcedClosed, ForcedOpen, HalfOpen, Open};
use std::time::Duration;

const SUSPENSION: Duration = Duration::from_hours(1);

/// Creates an open breaker at its deadline, with probing suspended unless it gets a lease.
fn create_suspended_fixture() -> Fixture {
    let fixture = Fixture::new_at_deadline(COUNT_WINDOW);
    fixture.get_control().suspend_probes(SUSPENSION);
    fixture
}

fn grant_lease(fixture: &Fixture) {
    fixture.get_control().grant_round(fixture.get_control().observe_state());
}

/// Makes a failing call. Returns 1 if it was admitted, and 0 otherwise.
fn try_probe(fixture: &Fixture) -> usize {
    fixture.try_call(Failure).into()
}

#[test]
fn lease_admits_one_round() {
    check_model(2, &[0, 1], || {
        let fixture = create_suspended_fixture();
        let ((), a, b) = race!(grant_lease(&fixture), try_probe(&fixture), try_probe(&fixture));
        assert_eq!(a + b + try_probe(&fixture), 1, "I11: a lease did not admit exactly one round");
        fixture.clock.advance(OPEN_FOR);
        assert_eq!(try_probe(&fixture), 0, "I11: a round started without a lease");
        a + b
    });
}

#[test]
fn stale_lease_admits_no_probe() {
    check_model(3, &[0], || {
        let fixture = create_suspended_fixture();
        let observed = fixture.get_control().observe_state();
        let ((), probe_count) = race!(fixture.get_control().grant_round(observed), {
            fixture.breaker.reset();
            fixture.open_and_reach_deadline();
            try_probe(&fixture)
        });
        assert_eq!(probe_count + try_probe(&fixture), 0, "I11: a round started without a lease");
        probe_count
    });
}

#[test]
fn probe_suspension_expires_unless_renewed() {
    check_model(2, &[0, 1], || {
        let fixture = create_suspended_fixture();
        assert_eq!(try_probe(&fixture), 0, "I11: a round started without a lease");
        let ((), probe_count) = race!(fixture.clock.advance(SUSPENSION), try_probe(&fixture));
        assert_eq!(probe_count + try_probe(&fixture), 1, "C3: the probe suspension did not expire");
        probe_count
    });
}

#[test]
fn timed_out_probe_is_replaced_only_under_a_new_lease() {
    check_model(2, &[0, 1], || {
        let fixture = create_suspended_fixture();
        grant_lease(&fixture);
        let _timed_out_probe = fixture.acquire_permit();
        fixture.clock.advance(PROBE_TIMEOUT);
        assert_eq!(try_probe(&fixture), 0, "I11: a probe was replaced without a lease");
        let ((), racing) = race!(grant_lease(&fixture), fixture.try_acquire());
        let later = fixture.try_acquire();
        assert_ne!(racing.is_ok(), later.is_ok(), "I11: a lease did not admit exactly one round");
        fixture.clock.advance(PROBE_TIMEOUT);
        assert_eq!(try_probe(&fixture), 0, "I11: a probe was replaced without a lease");
        usize::from(racing.is_ok())
    });
}

#[test]
fn peer_success_races_local_probe_failure() {
    check_model(3, &[Closed, Open], || {
        let fixture = create_suspended_fixture();
        grant_lease(&fixture);
        let (probe, observed) = (fixture.acquire_permit(), fixture.get_control().observe_state());
        race!(fixture.get_control().apply_peer_success(observed), probe.record(Failure));
        assert_eq!(
            fixture.get_transitions(),
            [Open, HalfOpen, fixture.get_state()],
            "I1: both round results were applied"
        );
        fixture.get_state()
    });
}

#[test]
fn peer_failure_races_unsuspended_probe() {
    check_model(3, &[Closed, Open], || {
        let fixture = Fixture::new_at_deadline(COUNT_WINDOW);
        let observed = fixture.get_control().observe_state();
        let (deferred, result) = race!(
            fixture.get_control().apply_peer_failure(observed, OPEN_FOR),
            fixture.try_acquire()
        );
        assert_ne!(deferred.is_some(), result.is_ok(), "I2: a probe preceded the deadline");
        if let Ok(probe) = result {
            probe.record(Success);
        }
        fixture.get_state()
    });
}

#[test]
fn clearing_an_override_preserves_a_racing_force_open() {
    check_model(3, &[2, 3], || {
        let fixture = Fixture::new(COUNT_WINDOW);
        let overridden = fixture.get_control().apply_override(ForcedClosed).unwrap();
        race!(fixture.get_control().clear_override(overridden), fixture.breaker.force_open());
        assert_eq!(fixture.get_state(), ForcedOpen, "I10: a control operation was lost");
        fixture.get_events().len()
    });
}
