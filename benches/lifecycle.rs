//! Operations other than steady-state calls: transitions, construction, snapshots and scrapes.

use crate::breaker::{BreakerAdapter, Load, create_breaker, create_workload};
use crate::breaker::{create_failsafe_time_window, create_recloser};
use crate::harness::{Suite, Workload};
use crate::policy::{TIMEOUT, block_on, create_tower_breaker, create_tower_stack_workload};
use halfopen::{Breaker, Policy, Registry, Window};
use halfopen_test_support::MILLISECOND;
use std::future::ready;
use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread;
use tower::{Layer, ServiceExt, service_fn};
use tower_resilience_circuitbreaker::CircuitBreakerLayer;

const SCRAPED_POLICY_COUNT: u64 = 100;

fn repeat_operation<T>(operation: impl Fn() -> T + Sync + 'static) -> Workload {
    Box::new(move |iteration_count| (0..iteration_count).for_each(|_| drop(black_box(operation()))))
}

/// Runs `workload` while another thread runs `background` in a loop.
fn add_background_load(workload: Workload, background: Workload) -> Workload {
    Box::new(move |iteration_count| {
        let is_done = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                while !is_done.load(Relaxed) {
                    background(10);
                }
            });
            workload(iteration_count);
            is_done.store(true, Relaxed);
        });
    })
}

/// Returns the number of events that the listener has received.
fn add_counting_listener(breaker: &Breaker) -> Arc<AtomicU64> {
    let event_count = Arc::new(AtomicU64::new(0));
    let counter = Arc::clone(&event_count);
    breaker.on_event(move |_| _ = counter.fetch_add(1, Relaxed));
    event_count
}

/// 60% of admitted calls fail, so the breaker cycles through open, half-open and closed.
fn create_flapping_workload(breaker: impl BreakerAdapter) -> Workload {
    Box::new(move |call_count| {
        let mut admitted_count = 0;
        for _ in 0..call_count {
            admitted_count += u64::from(breaker.try_call(admitted_count % 5 >= 2));
        }
        assert!(
            call_count < 1_000_000 || (1..call_count).contains(&admitted_count),
            "the breaker admitted all calls or none"
        );
    })
}

fn create_transition_workload() -> Workload {
    let breaker = Breaker::default();
    let event_count = add_counting_listener(&breaker);
    Box::new(move |transition_count| {
        let initial_event_count = event_count.load(Relaxed);
        for _ in 0..transition_count.div_ceil(2) {
            breaker.force_open();
            breaker.reset();
        }
        assert!(event_count.load(Relaxed) - initial_event_count >= transition_count);
    })
}

fn create_tower_transition_workload() -> Workload {
    let event_count = AtomicU64::new(0);
    let builder = CircuitBreakerLayer::builder().on_state_transition(move |_, _| {
        event_count.fetch_add(1, Relaxed);
    });
    let breaker = builder.build().unwrap().layer(service_fn(|()| ready(Ok::<(), ()>(()))));
    Box::new(move |transition_count| {
        block_on(async {
            for _ in 0..transition_count.div_ceil(2) {
                breaker.force_open().await;
                breaker.reset().await;
            }
        });
    })
}

fn run_listener_cases(suite: &mut Suite) {
    let breaker = create_breaker("window=100calls");
    add_counting_listener(&breaker);
    let peers = vec![("recloser", create_workload(create_recloser(), Load::Failing(0)))];
    suite.run_case("breaker/count/listened", 1, create_workload(breaker, Load::Failing(0)), peers);

    for thread_count in [1, 2] {
        let breaker =
            Breaker::builder().window(Window::Calls(100)).open_for(MILLISECOND).build().unwrap();
        add_counting_listener(&breaker);
        // recloser has no listeners. failsafe's minimum wait is 1 s.
        let recloser =
            recloser::Recloser::custom().error_rate(0.5).closed_len(100).open_wait(MILLISECOND);
        let peers = vec![("recloser", create_flapping_workload(recloser.build()))];
        suite.run_case(
            "breaker/count/flapping",
            thread_count,
            create_flapping_workload(breaker),
            peers,
        );
    }

    let workload = create_transition_workload();
    let peers = vec![("tower-resilience", create_tower_transition_workload())];
    suite.run_case("breaker/transition", 1, workload, peers);
}

fn run_construction_cases(suite: &mut Suite) {
    let peers = vec![("failsafe", repeat_operation(create_failsafe_time_window))];
    suite.run_case("breaker/new", 1, repeat_operation(Breaker::default), peers);
    let peers =
        vec![("tower-resilience", repeat_operation(|| create_tower_stack_workload(Some(TIMEOUT))))];
    suite.run_case("policy/new", 1, repeat_operation(Policy::default), peers);
}

/// Two workloads on the same breaker, which has a window of 100 calls.
struct SnapshotWorkloads {
    calls: Workload,
    snapshots: Workload,
}

impl SnapshotWorkloads {
    fn for_halfopen() -> Self {
        let breaker = create_breaker("window=100calls");
        let calls = create_workload(breaker.clone(), Load::Failing(0));
        Self { calls, snapshots: repeat_operation(move || breaker.snapshot()) }
    }

    /// tower-resilience is the only peer with snapshots.
    fn for_tower() -> Self {
        let breaker = create_tower_breaker(None).layer(service_fn(|()| ready(Ok::<(), ()>(()))));
        let service = breaker.clone();
        let calls = move |call_count| {
            let mut service = service.clone();
            block_on(async {
                for _ in 0..call_count {
                    assert!((&mut service).oneshot(()).await.is_ok());
                }
            });
        };
        let snapshots = move |snapshot_count| {
            block_on(async {
                for _ in 0..snapshot_count {
                    black_box(breaker.metrics().await);
                }
            });
        };
        Self { calls: Box::new(calls), snapshots: Box::new(snapshots) }
    }

    fn into_timed_snapshots(self) -> Workload {
        add_background_load(self.snapshots, self.calls)
    }

    fn into_timed_calls(self) -> Workload {
        add_background_load(self.calls, self.snapshots)
    }
}

fn run_snapshot_cases(suite: &mut Suite) {
    let workload = SnapshotWorkloads::for_halfopen().into_timed_snapshots();
    let peers = vec![("tower-resilience", SnapshotWorkloads::for_tower().into_timed_snapshots())];
    suite.run_case("breaker/snapshot", 1, workload, peers);

    let workload = SnapshotWorkloads::for_halfopen().into_timed_calls();
    let peers = vec![("tower-resilience", SnapshotWorkloads::for_tower().into_timed_calls())];
    suite.run_case("breaker/count/watched", 1, workload, peers);

    let breaker = create_breaker("window=1000000calls");
    create_workload(breaker.clone(), Load::Failing(10))(20_000_000);
    let workload = repeat_operation(move || breaker.snapshot());
    suite.run_case("breaker/huge-count/snapshot", 1, workload, vec![]);
}

fn run_scrape_case(suite: &mut Suite) {
    let registry = Registry::new();
    let policies: Vec<_> = (0..SCRAPED_POLICY_COUNT).map(|_| Policy::default()).collect();
    for (index, policy) in policies.iter().enumerate() {
        registry.add_policy(&format!("service-{index}"), policy).unwrap();
    }
    // One iteration is one policy's share of a scrape.
    let scrapes = move |iteration_count: u64| {
        (0..iteration_count.div_ceil(SCRAPED_POLICY_COUNT))
            .for_each(|_| drop(registry.metrics().to_string()));
    };
    let run_call = |policy: &Policy| policy.request().call(|_| Ok::<(), ()>(())).unwrap();
    let calls = repeat_operation(move || policies.iter().for_each(run_call));
    suite.run_case("policy/scrape", 1, add_background_load(Box::new(scrapes), calls), vec![]);
}

pub fn run_cases(suite: &mut Suite) {
    run_listener_cases(suite);
    run_construction_cases(suite);
    run_snapshot_cases(suite);
    run_scrape_case(suite);
}
