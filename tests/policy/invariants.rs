//! Property test: invariants over random histories of overlapping calls, with random settings.

use crate::fixture::{
    create_back_off_verdict, create_policy, get_breaker_totals, get_bulkhead_counts,
};
use fastrand::Rng;
use halfopen::{Call, Guard, ManualClock, Policy, Priority, Step, Verdict};
use halfopen_test_support::MILLISECOND;
use std::collections::HashSet;
use std::task::Waker;
use std::time::Duration;

fn choose_one<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// A call, and the state that its driver has observed.
struct TrackedCall<'a> {
    call: Call<'a>,
    step: Step,
    idempotent: bool,
    deadline: Option<Duration>,
    attempts: u32,
    sent: bool,
}

struct History<'a> {
    policy: &'a Policy,
    clock: &'a ManualClock,
    max_attempts: u32,
    bulkhead_limit: u64,
    queue_capacity: u64,
    calls: Vec<TrackedCall<'a>>,
    call_count: u64,
    attempt_count: u64,
    observed_guards: &'a mut HashSet<Guard>,
}

impl<'a> History<'a> {
    fn begin_random_call(&mut self, rng: &mut Rng) {
        let (idempotent, within) =
            (rng.u8(..4) > 0, rng.bool().then(|| rng.u32(..900) * MILLISECOND));
        let priority = choose_one(rng, &[Priority::Low, Priority::Normal, Priority::High]);
        let request = self.policy.request().idempotent(idempotent).priority(priority);
        let mut call = request.within(within).begin();
        let (step, deadline) =
            (call.step(), within.map(|remaining| self.clock.elapsed() + remaining));
        self.call_count += 1;
        self.check_step(TrackedCall { call, step, idempotent, deadline, attempts: 0, sent: false });
    }

    fn advance_random_call(&mut self, rng: &mut Rng) {
        let mut tracked = self.calls.swap_remove(rng.usize(..self.calls.len()));
        let attempting = matches!(tracked.step, Step::Attempt(_));
        tracked.step = match rng.u8(..20) {
            0 => return,
            1 => {
                tracked.sent |= attempting;
                tracked.call.cancel()
            }
            _ if attempting => {
                let verdicts = [
                    Verdict::SUCCESS,
                    Verdict::IGNORED,
                    Verdict::FAILURE,
                    Verdict::TIMEOUT,
                    Verdict::UNREACHABLE,
                    create_back_off_verdict(rng.u32(..400) * MILLISECOND),
                ];
                let verdict = choose_one(rng, &verdicts);
                tracked.sent |= verdict.sent;
                let step = tracked.call.report(verdict);
                assert_eq!(step == Step::Done, verdict.is_answer);
                assert!(
                    !matches!(step, Step::Sleep(duration) if Some(duration) < verdict.retry_after)
                );
                step
            }
            _ => tracked.call.step(),
        };
        self.check_step(tracked);
    }

    fn check_step(&mut self, mut tracked: TrackedCall<'a>) {
        let now = self.clock.elapsed();
        let remaining =
            tracked.deadline.map_or(Duration::MAX, |deadline| deadline.saturating_sub(now));
        match tracked.step {
            Step::Attempt(attempt) => {
                tracked.attempts += 1;
                self.attempt_count += 1;
                assert_eq!(attempt.number, tracked.attempts);
                assert!(tracked.attempts <= if tracked.idempotent { self.max_attempts } else { 1 });
                assert!((Duration::from_nanos(1)..=remaining).contains(&attempt.timeout.unwrap()));
            }
            Step::Sleep(duration) => assert!(duration < remaining),
            Step::Queue(duration) => assert!(duration <= remaining),
            Step::Done => return,
            Step::Stopped(stop) => {
                assert_eq!(!stop.never_sent, tracked.sent);
                assert_eq!(stop.attempts, tracked.attempts);
                assert_eq!(stop.retried, tracked.attempts > 1 || stop.guard == Guard::Budget);
                assert_eq!(
                    (tracked.call.step(), tracked.call.cancel()),
                    (tracked.step, tracked.step)
                );
                self.observed_guards.insert(stop.guard);
                return;
            }
        }
        self.calls.push(tracked);
    }

    fn check_counters(&self) {
        let [mut attempting, mut admitted, mut waiting] = [0; 3];
        for tracked in &self.calls {
            match tracked.step {
                Step::Attempt(_) => attempting += 1,
                Step::Queue(_) if tracked.call.poll_turn(Waker::noop()).is_ready() => admitted += 1,
                Step::Queue(_) => waiting += 1,
                _ => {}
            }
        }
        let slots = attempting + admitted;
        assert_eq!(get_bulkhead_counts(self.policy), [attempting, slots, waiting]);
        assert!(slots <= self.bulkhead_limit && waiting <= self.queue_capacity);
        assert!(
            waiting == 0 || slots == self.bulkhead_limit,
            "a call is queued while a slot is free"
        );

        let snapshot = self.policy.snapshot();
        let stopped: u64 = Guard::ALL.map(|guard| snapshot.stopped(guard)).iter().sum();
        assert_eq!(snapshot.answered + stopped + self.calls.len() as u64, self.call_count);
        assert_eq!(snapshot.first_attempts + snapshot.retries, self.attempt_count);
        assert_eq!(
            get_breaker_totals(self.policy).iter().sum::<u64>() + attempting,
            self.attempt_count
        );
        let floor = 2 + self.clock.elapsed().as_secs() / 5;
        assert!(
            snapshot.retries <= snapshot.first_attempts / 5 + floor,
            "retries exceed the budget"
        );
    }
}

#[test]
fn invariants_hold_in_every_history() {
    let mut observed_guards = HashSet::new();
    for seed in 0..200 {
        println!("seed {seed}");
        let rng = &mut Rng::with_seed(seed);
        let (max_attempts, bulkhead_limit, queue_capacity) =
            (rng.u32(1..5), rng.u64(1..6), rng.u64(..4));
        let (policy, clock) = &create_policy(&format!(
            "attempts={max_attempts} bulkhead={bulkhead_limit} bulkhead_queue={queue_capacity} \
             timeout=300ms retry_budget=20% retry_floor=2 open_for=200ms {} {}",
            choose_one(rng, &["", "consecutive_failures=3 probes=2", "min_calls=5 ramp=1s"]),
            choose_one(rng, &["", "shed_low=100%", "shed_normal=60%", "deadline=500ms"]),
        ));
        let (calls, observed_guards) = (Vec::new(), &mut observed_guards);
        let mut history = History {
            policy,
            clock,
            max_attempts,
            bulkhead_limit,
            queue_capacity,
            calls,
            call_count: 0,
            attempt_count: 0,
            observed_guards,
        };
        for _ in 0..400 {
            match rng.u8(..100) {
                0 => policy.breaker().trip(100 * MILLISECOND),
                1 => clock.advance(rng.u32(..12_000) * MILLISECOND),
                2..15 => clock.advance(rng.u32(..150) * MILLISECOND),
                15..55 if !history.calls.is_empty() => history.advance_random_call(rng),
                55..70 if history.calls.len() > 3 => history.advance_random_call(rng),
                _ => history.begin_random_call(rng),
            }
            history.check_counters();
        }
        history.calls.clear();
        history.check_counters();
    }
    assert_eq!(observed_guards.len(), Guard::ALL.len(), "not every Guard stopped a call");
}
