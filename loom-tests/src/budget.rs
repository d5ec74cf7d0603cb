//! Concurrent withdrawals from the retry budget.

use crate::fixture::STRIPE_COUNT;
use crate::model::{check_model, race};
use crate::policy_fixture::{count_steps, create_policy, enumerate_schedules};
use halfopen::{Call, ManualClock, Policy, Step, Verdict};
use std::time::Duration;

/// Credit expires at the end of the epoch after the one in which it was deposited.
const EPOCH: Duration = Duration::from_secs(5);

fn create_retry_policy(settings: &str, clock: &ManualClock) -> Policy {
    create_policy(&format!("only=retry failure_rate=off attempts=1000 {settings}"), clock)
}

/// Returns a call whose first attempt is running.
fn start_call(policy: &Policy) -> Call<'_> {
    let mut call = policy.request().idempotent(true).begin();
    assert!(matches!(call.step(), Step::Attempt(_)));
    call
}

/// Reports a failure. Returns 1 if a retry was granted, and 0 otherwise.
fn fail_attempt(call: &mut Call<'_>) -> u64 {
    matches!(call.report(Verdict::FAILURE), Step::Sleep(_)).into()
}

/// Retries `call` until the budget is exhausted, and returns the number of retries.
fn drain_budget(mut call: Call<'_>) -> u64 {
    let try_retry =
        |_: &u64| fail_attempt(&mut call) == 1 && matches!(call.step(), Step::Attempt(_));
    (0..).take_while(try_retry).count() as u64
}

#[test]
fn two_failures_race_for_one_retry() {
    for settings in ["retry_budget=50% retry_floor=0", "retry_budget=1% retry_floor=1"] {
        check_model(2, &[(1, 0), (0, 1)], move || {
            let policy = &create_retry_policy(settings, &ManualClock::new());
            let [mut a, mut b, last_call] = [(); 3].map(|()| start_call(policy));
            let retries = race!(fail_attempt(&mut a), fail_attempt(&mut b));
            let retry_count = retries.0 + retries.1 + drain_budget(last_call);
            assert!(retry_count <= 1, "P4: the retries exceeded the budget");
            retries
        });
    }
}

#[test]
fn rejected_withdrawal_loses_no_credit() {
    check_model(2, &[(1, 0), (0, 1)], || {
        let policy = &create_retry_policy("retry_budget=50% retry_floor=0", &ManualClock::new());
        let [mut a, mut b] = [(); 2].map(|()| start_call(policy));
        let retries = race!(fail_attempt(&mut a), fail_attempt(&mut b));
        // At 50%, two more calls deposit the credit for one retry.
        let [_depositing_call, last_call] = [(); 2].map(|()| start_call(policy));
        assert_eq!(drain_budget(last_call), 1, "P4: credit was lost");
        retries
    });
}

#[test]
fn failures_race_to_refill_the_retry_floor() {
    check_model(2, &[(1, 0), (0, 1)], || {
        let clock = ManualClock::new();
        let policy = &create_retry_policy("retry_floor=1", &clock);
        clock.advance(100 * EPOCH);
        let [mut a, mut b, last_call] = [(); 3].map(|()| start_call(policy));
        let retries = race!(fail_attempt(&mut a), fail_attempt(&mut b));
        let retry_count = retries.0 + retries.1 + drain_budget(last_call);
        assert_eq!(retry_count, 1, "P4: the retries differ from retry_floor");
        retries
    });
}

#[test]
fn failures_race_credit_expiry() {
    // One thread may withdraw expired credit while the other is discarding it.
    check_model(2, &[0, 1], || {
        let clock = ManualClock::new();
        let policy = &create_retry_policy("retry_budget=100% retry_floor=0", &clock);
        let [mut a, mut b, last_call] = [(); 3].map(|()| start_call(policy));
        clock.advance(2 * EPOCH);
        let retries = race!(fail_attempt(&mut a), fail_attempt(&mut b));
        assert_eq!(drain_budget(last_call), 0, "P4: expired credit remained after the race");
        retries.0 + retries.1
    });
}

#[test]
fn withdrawal_step_bound_holds_under_interference() {
    type Interferer = fn(&Policy, &ManualClock);
    let interferers: [Interferer; 3] = [
        |policy, _| _ = fail_attempt(&mut start_call(policy)),
        |_, clock| clock.advance(EPOCH),
        |policy, clock| {
            clock.advance(2 * EPOCH);
            fail_attempt(&mut start_call(policy));
        },
    ];
    let count_failure_steps = |settings: &str, interferer: Interferer, schedule| {
        let clock = ManualClock::new();
        let policy = &create_retry_policy(settings, &clock);
        let mut calls = [(); 4].map(|()| start_call(policy));
        clock.advance(EPOCH);
        count_steps(schedule, || interferer(policy, &clock), || _ = fail_attempt(&mut calls[0]))
    };
    // P5's bound, plus 1 step to read the manual clock and 3 to count a rejected retry.
    let max_steps = 19 + STRIPE_COUNT + 1 + 3;
    let budgets = ["retry_budget=100%", "retry_budget=25% retry_floor=1", "retry_floor=1"];
    for interferer in interferers {
        for schedule in enumerate_schedules() {
            let baseline_steps = count_failure_steps("retry_budget=off", interferer, schedule);
            for settings in budgets {
                let steps = count_failure_steps(settings, interferer, schedule);
                assert!(
                    steps <= baseline_steps + max_steps,
                    "P5: the budget exceeded its step bound"
                );
            }
        }
    }
}
