//! `Operator`: setting and clearing overrides, and reading node status.

use crate::fixture::{
    INTERVAL, connect_node, connect_nodes, create_config, is_connected, trip_nodes, wait_for_state,
};
use halfopen::Outcome::{Failure, Success};
use halfopen::State::{Closed, ForcedClosed, ForcedOpen, Open};
use halfopen::cluster::ErrorKind;
use halfopen::{Breaker, Reason};
use halfopen_test_support::{RedisServer, record_call, wait_until};
use std::thread::sleep;
use std::time::{Duration, Instant};

#[test]
fn override_applies_to_every_node_until_reset() {
    let redis = RedisServer::start();
    let (nodes, mut operator) = (connect_nodes(&redis, 3, ""), redis.connect_operator());
    let unrelated_node = connect_node(&redis.get_url(), "cluster_name=ledger");
    operator.force_open("fraud", None).unwrap();
    wait_for_state(ForcedOpen, &nodes);
    assert_eq!(nodes[0].try_acquire().unwrap_err().reason(), Reason::Forced);
    assert_eq!(nodes[0].cluster().unwrap().order.map(|order| order.left), Some(None));
    assert_eq!(redis.run_command::<i64>("TTL halfopen:{breaker:fraud}:state"), -1);

    nodes[0].reset();
    wait_for_state(ForcedOpen, &nodes);
    operator.force_closed("fraud", None).unwrap();
    wait_for_state(ForcedClosed, &nodes);
    assert!((0..10).all(|_| record_call(&nodes[0], Failure)));
    operator.reset("fraud").unwrap();
    wait_for_state(Closed, &nodes);
    assert!(redis.run_command::<i64>("TTL halfopen:{breaker:fraud}:state") > 0);
    assert_eq!(unrelated_node.snapshot().totals.transitions, 0);
}

#[test]
fn reset_closes_each_running_node_once() {
    let redis = RedisServer::start();
    let nodes = connect_nodes(&redis, 2, "open_for=1h");
    trip_nodes(&nodes);
    redis.connect_operator().reset("fraud").unwrap();
    wait_for_state(Closed, &nodes);
    trip_nodes(&nodes);
    let late_node = connect_node(&redis.get_url(), "");
    sleep(2 * INTERVAL);
    assert!(nodes.iter().all(|node| node.state() == Open));
    assert_eq!(late_node.snapshot().totals.transitions, 0);
}

#[test]
fn new_node_applies_an_existing_override_before_its_first_call() {
    let redis = RedisServer::start();
    redis.connect_operator().force_open("fraud", None).unwrap();
    let start = Instant::now();
    let node = Breaker::new(create_config(&redis.get_url(), "")).unwrap();
    let initial_sync_timed_out = start.elapsed() >= Duration::from_millis(500);
    assert!(initial_sync_timed_out || !record_call(&node, Success));
    wait_for_state(ForcedOpen, &[node]);
}

#[test]
fn timed_override_expires_with_or_without_redis() {
    let mut redis = RedisServer::start();
    let (nodes, mut operator) = (connect_nodes(&redis, 2, ""), redis.connect_operator());
    for with_redis in [true, false] {
        let start = Instant::now();
        operator.force_open("fraud", Some(3 * INTERVAL)).unwrap();
        wait_for_state(ForcedOpen, &nodes);
        assert!(operator.breaker("fraud").unwrap().order.unwrap().left.unwrap() <= 3 * INTERVAL);
        if !with_redis {
            redis.kill();
        }
        wait_for_state(Closed, &nodes);
        let elapsed = start.elapsed() + Duration::from_millis(2);
        assert!((3 * INTERVAL..5 * INTERVAL).contains(&elapsed), "{elapsed:?}");
        assert_eq!(nodes[0].cluster().unwrap().order, None);
    }
}

#[test]
fn running_nodes_restore_an_override_after_redis_loses_its_data() {
    let mut redis = RedisServer::start();
    let nodes = connect_nodes(&redis, 2, "");
    redis.connect_operator().force_open("fraud", Some(3600 * INTERVAL)).unwrap();
    wait_for_state(ForcedOpen, &nodes);
    let erase_methods: [fn(&mut RedisServer); 2] =
        [|redis| redis.run_command("FLUSHALL"), RedisServer::restart];
    for erase_data in erase_methods {
        let initial_rejoins = nodes[0].cluster().unwrap().rejoins;
        erase_data(&mut redis);
        let mut operator = redis.connect_operator();
        wait_until("the node rejoins", || nodes[0].cluster().unwrap().rejoins > initial_rejoins);
        let remaining = operator.breakers().unwrap()[0].order.unwrap().left.unwrap();
        assert!((3500 * INTERVAL..3601 * INTERVAL).contains(&remaining));
        wait_for_state(ForcedOpen, &[connect_node(&redis.get_url(), "")]);
    }
    assert!(nodes.iter().all(|node| node.snapshot().totals.transitions == 1));
}

#[test]
fn node_that_missed_a_reset_does_not_restore_the_cleared_override() {
    let redis = RedisServer::start();
    redis.run_command::<()>("ACL SETUSER stale on >secret ~* +@all");
    let stale = connect_node(&redis.get_url().replace("//", "//stale:secret@"), "");
    let nodes = [stale.clone(), connect_node(&redis.get_url(), "")];
    redis.connect_operator().force_open("fraud", None).unwrap();
    wait_for_state(ForcedOpen, &nodes);

    redis.run_command::<()>("ACL SETUSER stale -@all");
    wait_until("the stale node is disconnected", || !is_connected(&stale));
    redis.connect_operator().reset("fraud").unwrap();
    wait_for_state(Closed, &nodes[1..]);
    assert_eq!(stale.state(), ForcedOpen);
    redis.run_command::<()>("FLUSHALL");
    redis.run_command::<()>("ACL SETUSER stale +@all");
    wait_for_state(Closed, &nodes);
    assert_eq!(nodes[1].snapshot().totals.transitions, 2);
}

#[test]
fn operator_reads_the_status_of_every_node() {
    let redis = RedisServer::start();
    let mut nodes = connect_nodes(&redis, 2, "open_for=2s");
    nodes.push(connect_node(&redis.get_url(), ""));
    let mut operator = redis.connect_operator();
    operator.force_open("ledger", None).unwrap();
    operator.reset("forgotten").unwrap();
    trip_nodes(&nodes[..1]);
    wait_until("node n0 probes", || record_call(&nodes[0], Failure));
    let find_node = |operator: &mut halfopen::cluster::Operator, name: &str| {
        let nodes = operator.breaker("fraud").unwrap().nodes;
        nodes.into_iter().find(|node| node.name.ends_with(name))
    };
    wait_until("the status of n0 includes the probe", || {
        let node = find_node(&mut operator, "n0").unwrap();
        (node.state, node.leases, node.failures, node.interval) == (Open, 1, 1, 2 * INTERVAL)
            && node.lease_left.is_some()
    });
    let other = find_node(&mut operator, "n1").unwrap();
    assert_eq!((other.state, other.lease_left), (Closed, None));
    assert!(find_node(&mut operator, &format!("-{}", std::process::id())).is_some());

    let breakers = operator.breakers().unwrap();
    let summaries: Vec<_> = breakers
        .iter()
        .map(|breaker| (&*breaker.name, breaker.order.is_some(), breaker.nodes.len()))
        .collect();
    assert_eq!(summaries, [("fraud", false, 3), ("ledger", true, 0)]);
}

#[test]
fn operator_rejects_invalid_names_and_durations() {
    let redis = RedisServer::start();
    let mut operator = redis.connect_operator();
    let year = Duration::from_secs(365 * 24 * 3600);
    for (name, duration) in
        [("", None), ("a\nb", None), ("x", Some(Duration::ZERO)), ("x", Some(year))]
    {
        assert_eq!(operator.force_open(name, duration).unwrap_err().kind(), ErrorKind::Input);
    }
    assert_eq!(redis.run_command::<u64>("DBSIZE"), 0);
}
