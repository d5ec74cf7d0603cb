//! One wrapped call on a breaker that all threads share.

use crate::from_c;
use crate::harness::{Peer, Suite, Workload};
use crate::policy::create_tower_breaker_workload;
use failsafe::{CircuitBreaker, backoff, failure_policy};
use halfopen::Breaker;
use halfopen_test_support::{HOUR, SECOND, parse_config};
use std::hint::black_box;
use std::time::Duration;

/// Longer than a benchmark run, so that an open breaker stays open.
const OPEN_FOR: Duration = HOUR;
/// More consecutive failures than 16 interleaved threads can produce under any `Load::Failing`.
const CONSECUTIVE_FAILURES: u32 = 50;

/// The common interface of the compared breakers.
pub trait BreakerAdapter: Sync + 'static {
    /// Makes one call, which fails if `should_fail`. Returns whether it was admitted.
    fn try_call(&self, should_fail: bool) -> bool;
}

fn create_result(should_fail: bool) -> Result<(), ()> {
    if should_fail { Err(()) } else { Ok(()) }
}

impl BreakerAdapter for Breaker {
    #[inline(always)]
    fn try_call(&self, should_fail: bool) -> bool {
        !matches!(self.call(|| create_result(should_fail)), Err(halfopen::Error::Rejected(_)))
    }
}

impl BreakerAdapter for recloser::Recloser {
    #[inline(always)]
    fn try_call(&self, should_fail: bool) -> bool {
        !matches!(self.call(|| create_result(should_fail)), Err(recloser::Error::Rejected))
    }
}

impl<P: failure_policy::FailurePolicy + Send + Sync + 'static> BreakerAdapter
    for failsafe::StateMachine<P, ()>
{
    #[inline(always)]
    fn try_call(&self, should_fail: bool) -> bool {
        !matches!(self.call(|| create_result(should_fail)), Err(failsafe::Error::Rejected))
    }
}

pub fn create_breaker(settings: &str) -> Breaker {
    Breaker::new(parse_config(&format!("{settings} open_for={}s", OPEN_FOR.as_secs()))).unwrap()
}

pub fn create_recloser() -> impl BreakerAdapter {
    recloser::Recloser::custom().error_rate(0.5).closed_len(100).open_wait(OPEN_FOR).build()
}

pub fn create_failsafe_consecutive() -> impl BreakerAdapter {
    let policy =
        failure_policy::consecutive_failures(CONSECUTIVE_FAILURES, backoff::constant(OPEN_FOR));
    failsafe::Config::new().failure_policy(policy).build()
}

pub fn create_failsafe_time_window() -> impl BreakerAdapter {
    let (window, wait) = (Duration::from_secs(10), backoff::constant(OPEN_FOR));
    let policy = failure_policy::success_rate_over_time_window(0.5, 20, window, wait);
    failsafe::Config::new().failure_policy(policy).build()
}

#[derive(Clone, Copy)]
pub enum Load {
    /// This percentage of calls fails, evenly spaced so that no window reaches 50%.
    Failing(u32),
    /// The breaker is open, and rejects every call.
    Open,
}

/// The workload asserts that `breaker` stays in the state that is being timed.
pub fn create_workload(breaker: impl BreakerAdapter, load: Load) -> Workload {
    let Load::Failing(failure_percent) = load else {
        while breaker.try_call(true) {}
        return Box::new(move |call_count| {
            assert!(
                (0..call_count).all(|_| !breaker.try_call(false)),
                "an open breaker admitted a call"
            );
        });
    };
    assert!((0..1000).all(|_| breaker.try_call(false)));
    Box::new(move |call_count| {
        let (failure_percent, mut accumulator) = (black_box(failure_percent), 0);
        for _ in 0..call_count {
            accumulator += failure_percent;
            let should_fail = accumulator >= 100;
            if should_fail {
                accumulator -= 100;
            }
            assert!(breaker.try_call(should_fail), "a closed breaker opened");
        }
    })
}

fn create_peers(rule: &str, load: Load) -> Vec<Peer> {
    vec![match (rule, load) {
        ("count", _) => ("recloser", create_workload(create_recloser(), load)),
        ("time", Load::Failing(_)) => {
            ("failsafe", create_workload(create_failsafe_time_window(), load))
        }
        // Also serves time/open: failsafe evaluates no rule while open, and this rule trips sooner.
        _ => ("failsafe", create_workload(create_failsafe_consecutive(), load)),
    }]
}

pub fn run_cases(suite: &mut Suite) {
    run_rule_cases(suite);
    run_c_cases(suite);
    run_slow_call_cases(suite);
    run_large_window_cases(suite);
}

fn run_rule_cases(suite: &mut Suite) {
    let consecutive = format!("consecutive_failures={CONSECUTIVE_FAILURES}");
    let rules = [
        ("count", "window=100calls".to_owned()),
        ("time", String::new()),
        ("consecutive", consecutive.clone()),
        ("consecutive-count-window", consecutive + " window=100calls"),
    ];
    let loads = [
        ("healthy", Load::Failing(0)),
        ("fail1", Load::Failing(1)),
        ("fail10", Load::Failing(10)),
        ("fail40", Load::Failing(40)),
        ("open", Load::Open),
    ];
    for (rule, settings) in &rules {
        for (load_name, load) in loads {
            for thread_count in [1, 2, 16] {
                let case = format!("breaker/{rule}/{load_name}");
                let workload = create_workload(create_breaker(settings), load);
                suite.run_case(&case, thread_count, workload, create_peers(rule, load));
            }
        }
    }
}

fn run_c_cases(suite: &mut Suite) {
    for (rule, name, value) in [
        ("count", c"window", c"100calls"),
        ("time", c"window", c"10s"),
        ("consecutive", c"consecutive_failures", c"50"),
    ] {
        for thread_count in [1, 2, 16] {
            let workload = from_c::create_breaker_workload(name, value);
            let peers = create_peers(rule, Load::Failing(0));
            suite.run_case(&format!("breaker/{rule}/from-c"), thread_count, workload, peers);
        }
    }
}

fn run_slow_call_cases(suite: &mut Suite) {
    for (rule, window) in [("count", "100calls"), ("time", "10s")] {
        for thread_count in [1, 2] {
            let breaker = create_breaker(&format!("window={window} slow_rate=50% slow_after=1s"));
            // The only peer that measures call duration.
            let peers = vec![("tower-resilience", create_tower_breaker_workload(Some(SECOND)))];
            let case = format!("breaker/{rule}/slow-after");
            suite.run_case(&case, thread_count, create_workload(breaker, Load::Failing(0)), peers);
        }
    }
}

fn run_large_window_cases(suite: &mut Suite) {
    let load = Load::Failing(10);
    let recloser = recloser::Recloser::custom().error_rate(0.5).closed_len(1_000_000).build();
    let breaker = create_breaker("window=1000000calls");
    let peers = vec![("recloser", create_workload(recloser, load))];
    suite.run_case("breaker/huge-count/fail10", 1, create_workload(breaker, load), peers);
    // failsafe's bucket count is fixed at 5.
    let workload = create_workload(create_breaker("window=1h buckets=3600"), load);
    suite.run_case("breaker/huge-time/fail10", 1, workload, create_peers("time", load));
}
