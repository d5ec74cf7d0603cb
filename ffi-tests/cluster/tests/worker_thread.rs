//! The lifecycle of the Redis worker thread. The test counts threads, so it needs its own process.

use halfopen::{Breaker, Outcome, State};
use halfopen_test_support::{RedisServer, record_call, wait_until};
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

fn count_worker_threads() -> usize {
    let read_name = |task: fs::DirEntry| fs::read_to_string(task.path().join("comm")).ok();
    let names = fs::read_dir("/proc/self/task").unwrap().flatten().filter_map(read_name);
    names.filter(|name| name.trim() == "halfopen-redis").count()
}

fn connect_node(redis: &RedisServer, name: &str) -> Breaker {
    let builder = Breaker::builder().cluster(&*redis.get_url()).cluster_name(name);
    let breaker = builder.open_for(Duration::from_millis(200)).build().unwrap();
    wait_until("the node connects", || breaker.cluster().unwrap().connected);
    breaker
}

fn run_in_child_process(test: impl FnOnce()) {
    let mut status = 0;
    // SAFETY: the child runs the test and exits, and `status` outlives the wait.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::_exit(catch_unwind(AssertUnwindSafe(test)).is_err().into());
        }
        libc::waitpid(child, &mut status, 0);
    }
    assert_eq!(status, 0);
}

#[test]
fn one_worker_runs_per_process_until_the_last_breaker_is_dropped() {
    let redis = RedisServer::start();
    let (fraud, ledger) = (connect_node(&redis, "fraud"), connect_node(&redis, "ledger"));
    assert_eq!(count_worker_threads(), 1);

    run_in_child_process(|| {
        fraud.trip(Duration::ZERO);
        wait_until("the inherited breaker probes locally", || {
            record_call(&fraud, Outcome::Success)
        });
        assert!(!fraud.cluster().unwrap().connected);
        let child_node = connect_node(&redis, "cards");
        redis.connect_operator().force_open("cards", None).unwrap();
        wait_until("the child's node applies the override", || {
            child_node.state() == State::ForcedOpen
        });
    });

    drop(fraud);
    wait_until("the node is deregistered", || {
        redis.connect_operator().breaker("fraud").unwrap().nodes.is_empty()
    });
    assert_eq!((count_worker_threads(), ledger.cluster().unwrap().last_error), (1, None));
    drop(ledger);
    wait_until("the worker exits", || count_worker_threads() == 0);
    wait_until("the worker disconnects", || redis.read_info_value("connected_clients:") == 1.0);

    let blocked_node = connect_node(&redis, "fraud");
    redis.pause();
    drop(blocked_node);
    wait_until("the worker exits while Redis is paused", || count_worker_threads() == 0);
}
