//! C1: a half-open round admits exactly `probes` calls, and none before the deadline.

use crate::fixture::{run_on_threads, serialize_test};
use halfopen::{Breaker, ManualClock, Outcome, Permit, Reason, State};
use halfopen_test_support::{SECOND, scale_count};
use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Barrier, mpsc};
use std::thread;

const CALLER_COUNT: u64 = 200;

/// Threads that race for the probe slots in each round. Open deadlines are one second apart.
struct ConcurrentCallers {
    breaker: Breaker,
    clock: ManualClock,
    barrier: Barrier,
    arrival_count: AtomicU64,
    early_probe_count: AtomicU64,
    permit_sender: mpsc::Sender<Permit<'static>>,
}

impl ConcurrentCallers {
    /// A barrier wakes threads sequentially. To force a race, the first few spin on the open
    /// breaker until a later thread advances the clock to the deadline.
    fn race_for_probe(&self, round: u64) {
        if self.arrival_count.fetch_add(1, Relaxed) % CALLER_COUNT == round % 7 {
            self.clock.advance(SECOND);
        }
        for try_count in 1.. {
            match self.breaker.try_acquire() {
                Ok(permit) => {
                    let is_early = self.clock.elapsed().as_secs() <= round;
                    self.early_probe_count.fetch_add(is_early.into(), Relaxed);
                    return self.permit_sender.send(permit.into_owned()).unwrap();
                }
                Err(rejected) if rejected.reason() != Reason::Open => return,
                Err(_) if try_count % 256 == 0 => thread::yield_now(),
                Err(_) => {}
            }
        }
    }
}

fn assert_exact_probe_count(probes: u32) {
    let (_test_lock, round_count) = (serialize_test(), scale_count(200, 10_000));
    let (clock, (permit_sender, permits)) = (ManualClock::new(), mpsc::channel());
    let callers = ConcurrentCallers {
        breaker: Breaker::builder().probes(probes).open_for(SECOND).clock(&clock).build().unwrap(),
        clock,
        barrier: Barrier::new(CALLER_COUNT as usize + 1),
        arrival_count: AtomicU64::new(0),
        early_probe_count: AtomicU64::new(0),
        permit_sender,
    };
    callers.breaker.trip(SECOND);
    // Assert only after the threads exit: a panic would leave them blocked on the barrier.
    let mut incorrect_rounds = Vec::new();
    let run_caller = |_| {
        for round in 0..round_count {
            callers.barrier.wait();
            callers.race_for_probe(round);
            callers.barrier.wait();
        }
    };
    run_on_threads(CALLER_COUNT, run_caller, || {
        for round in 0..round_count {
            callers.barrier.wait();
            callers.barrier.wait();
            let outcome =
                [Outcome::Failure, Outcome::Success, Outcome::Ignored][round as usize % 3];
            let admitted_count = permits.try_iter().map(|probe| probe.record(outcome)).count();
            if admitted_count != probes as usize {
                incorrect_rounds.push((round, admitted_count));
            }
            callers.breaker.trip(SECOND);
        }
    });
    assert_eq!(incorrect_rounds, [], "rounds that did not have {probes} probes");
    assert_eq!(callers.early_probe_count.into_inner(), 0, "probes before the deadline");
    let rejected_count = callers.breaker.snapshot().totals.rejected.probing;
    assert_eq!(rejected_count, round_count * (CALLER_COUNT - u64::from(probes)));
}

#[test]
fn concurrent_callers_acquire_exactly_1_probe() {
    assert_exact_probe_count(1);
}

#[test]
fn concurrent_callers_acquire_exactly_3_probes() {
    assert_exact_probe_count(3);
}

#[test]
fn concurrent_callers_acquire_exactly_199_probes() {
    assert_exact_probe_count(CALLER_COUNT as u32 - 1);
}

/// A non-atomic counter that only the current probe's thread accesses.
struct ProbeGuardedCounter(UnsafeCell<u64>);

// SAFETY: the breaker admits one thread at a time, as the test below checks.
#[allow(unsafe_code)]
unsafe impl Sync for ProbeGuardedCounter {}

impl ProbeGuardedCounter {
    #[allow(unsafe_code)]
    fn increment(&self, _probe: &Permit<'_>) {
        // SAFETY: the caller holds the round's only probe.
        unsafe { *self.0.get() += 1 }
    }
}

/// With `probes=1` and no success, the probe slot is a mutex. No barrier synchronizes the threads,
/// so ThreadSanitizer also detects a missing happens-before edge between consecutive probes.
#[test]
fn single_probe_slot_provides_mutual_exclusion() {
    let (_test_lock, target_count) = (serialize_test(), scale_count(100_000, 10_000_000));
    let breaker =
        Breaker::builder().open_for(SECOND / 1000).probe_timeout(SECOND * 86_400).build().unwrap();
    breaker.trip(SECOND / 1000);
    let (counter, is_probing) = (ProbeGuardedCounter(UnsafeCell::new(0)), AtomicBool::new(false));
    let (probe_count, overlap_count) = (AtomicU64::new(0), AtomicU64::new(0));
    let run_caller = |_| {
        while probe_count.load(Relaxed) < target_count {
            let Ok(probe) = breaker.try_acquire() else { continue };
            overlap_count.fetch_add(is_probing.swap(true, Relaxed).into(), Relaxed);
            counter.increment(&probe);
            let probe_index = probe_count.fetch_add(1, Relaxed);
            is_probing.store(false, Relaxed);
            probe.record(if probe_index % 1000 == 0 { Outcome::Failure } else { Outcome::Ignored });
            // Without a yield, the thread that released the slot nearly always reacquires it.
            if probe_index % 100 == 50 {
                thread::yield_now();
            }
        }
    };
    run_on_threads(4, run_caller, || {});
    assert_eq!(overlap_count.into_inner(), 0);
    assert_eq!(counter.0.into_inner(), probe_count.into_inner());
    assert_ne!(breaker.state(), State::Closed);
}
