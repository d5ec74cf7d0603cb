//! Probe lease assignment, and propagation of probe results to other nodes.

use crate::fixture::{
    INTERVAL, collect_probes, connect_node, connect_nodes, trip_nodes, wait_for_state,
};
use halfopen::Outcome::{Failure, Success};
use halfopen::State::{Closed, Open};
use halfopen::{Breaker, Cause, Reason};
use halfopen_test_support::{RedisServer, record_call, wait_until};
use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::{Duration, Instant};

fn get_lease_count(node: &Breaker) -> u64 {
    node.cluster().unwrap().leases
}

#[test]
fn failures_on_one_node_open_no_other_node() {
    let redis = RedisServer::start();
    let nodes = connect_nodes(&redis, 2, "");
    trip_nodes(&nodes[..1]);
    assert!(!collect_probes(5 * INTERVAL / 2, &nodes[..1]).is_empty());
    assert_eq!(nodes[1].snapshot().totals.transitions, 0);
}

#[test]
fn lease_goes_to_a_node_with_traffic_and_idle_nodes_close() {
    let redis = RedisServer::start();
    let nodes = connect_nodes(&redis, 20, "");
    trip_nodes(&nodes);
    wait_until("the busy node probes", || record_call(&nodes[7], Success));
    wait_for_state(Closed, &nodes);
    assert_eq!((get_lease_count(&nodes[7]), nodes.iter().map(get_lease_count).sum()), (1, 1));
}

#[test]
fn low_traffic_node_keeps_its_lease_until_its_next_call() {
    let redis = RedisServer::start();
    let nodes = connect_nodes(&redis, 2, "");
    trip_nodes(&nodes);
    collect_probes(3 * INTERVAL / 2, &nodes[..1]);
    wait_until("the low-traffic node has the lease", || {
        assert!(get_lease_count(&nodes[1]) > 0 || !record_call(&nodes[1], Success));
        collect_probes(INTERVAL + INTERVAL / 2, &nodes[..1]);
        get_lease_count(&nodes[1]) > 0
    });
    assert!(!collect_probes(2 * INTERVAL, &nodes[..1]).is_empty());
    assert!(record_call(&nodes[1], Success));
}

#[test]
fn lease_rotates_across_nodes() {
    let redis = RedisServer::start();
    let nodes = connect_nodes(&redis, 4, "open_jitter=0%");
    trip_nodes(&nodes);
    let mut node_indices = Vec::new();
    wait_until("four probes are admitted", || {
        node_indices.extend(collect_probes(INTERVAL / 10, &nodes));
        node_indices.len() >= 4
    });
    node_indices.sort();
    assert_eq!(node_indices, [0, 1, 2, 3]);
}

/// The node that cannot reach the dependency has either a short `open_for` or a long backoff.
#[test]
fn partitioned_node_cannot_keep_other_nodes_open() {
    let redis = RedisServer::start();
    for (name, settings) in
        [("short_open_for", "open_for=300ms"), ("long_backoff", "open_backoff=100")]
    {
        let connect = |extra_settings| {
            connect_node(&redis.get_url(), &format!("cluster_name={name} {extra_settings}"))
        };
        let (partitioned, others) = ([connect(settings)], [connect(""), connect("")]);
        trip_nodes(&partitioned);
        wait_until("the partitioned node fails a probe", || record_call(&partitioned[0], Failure));
        trip_nodes(&others);
        let start = Instant::now();
        wait_until("the other nodes close", || {
            record_call(&partitioned[0], Failure);
            others
                .iter()
                .filter(|node| record_call(node, Success) && node.state() == Closed)
                .count()
                == 2
        });
        assert!(start.elapsed() < 3 * INTERVAL, "{name}: {:?}", start.elapsed());
    }
}

#[test]
fn hung_probes_are_replaced_once_per_interval() {
    let redis = RedisServer::start();
    let nodes = connect_nodes(&redis, 3, "probe_timeout=100ms");
    trip_nodes(&nodes);
    let (start, mut hung_probes) = (Instant::now(), Vec::new());
    wait_until("five probes hang", || {
        hung_probes.extend(nodes.iter().filter_map(|node| node.try_acquire().ok()));
        hung_probes.len() >= 5
    });
    assert!(start.elapsed() > 4 * INTERVAL, "five probes in {:?}", start.elapsed());
    hung_probes.pop().unwrap().record(Success);
    wait_for_state(Closed, &nodes);
}

#[test]
fn lease_holder_gets_every_probe_of_the_round() {
    let redis = RedisServer::start();
    let nodes = connect_nodes(&redis, 5, "probes=3");
    trip_nodes(&nodes);
    let mut probes = Vec::new();
    wait_until("three probes are admitted", || {
        probes.extend((0..5).filter_map(|n| Some((n, nodes[n].try_acquire().ok()?))));
        probes.len() >= 3
    });
    assert!(probes.iter().all(|(n, _)| *n == probes[0].0));
    probes.into_iter().for_each(|(_, probe)| probe.record(Success));
    wait_for_state(Closed, &nodes);
}

#[test]
fn open_backoff_is_shared_across_nodes() {
    let redis = RedisServer::start();
    let nodes = connect_nodes(&redis, 10, "open_backoff=2 open_jitter=0%");
    trip_nodes(&nodes);
    // Probes are due at 1 s, 3 s and 7 s.
    assert_eq!(collect_probes(5 * INTERVAL, &nodes).len(), 2);
    let get_retry_after = |node: &Breaker| node.try_acquire().unwrap_err().retry_after();
    assert!(nodes.iter().all(|node| get_retry_after(node).unwrap() < 4 * INTERVAL));
}

#[test]
fn nodes_with_different_settings_interoperate() {
    let redis = RedisServer::start();
    let mut mixed = connect_nodes(&redis, 5, "");
    mixed.extend(connect_nodes(&redis, 5, "open_for=2s window=50calls ramp=off probe_timeout=5s"));
    trip_nodes(&mixed);
    let probes = collect_probes(9 * INTERVAL / 2, &mixed).len();
    assert!((3..=4).contains(&probes), "{probes} probes; the shorter open_for allows 4");
    wait_until("a probe succeeds", || mixed.iter().any(|node| record_call(node, Success)));
    wait_for_state(Closed, &mixed);
}

#[test]
fn recovery_is_jittered_and_ramped_by_default() {
    let redis = RedisServer::start();
    let (first, others) =
        (connect_node(&redis.get_url(), ""), connect_nodes(&redis, 30, "open_for=8s"));
    let close_events = Arc::new(Mutex::new(Vec::new()));
    trip_nodes(&others);
    for node in &others {
        let close_events = close_events.clone();
        node.on_event(move |event| {
            close_events.lock().unwrap().push((Instant::now(), event.cause))
        });
    }
    trip_nodes(std::slice::from_ref(&first));
    wait_until("the first node's probe succeeds", || record_call(&first, Success));
    wait_until("the other nodes close", || close_events.lock().unwrap().len() == others.len());
    let is_ramping = |node: &Breaker| {
        node.try_acquire()
            .map(|permit| permit.record(Success))
            .is_err_and(|rejected| rejected.reason() == Reason::Ramping)
    };
    let close_events = close_events.lock().unwrap().clone();
    assert!(close_events.iter().all(|(_, cause)| *cause == Cause::PeerPassed));
    assert!(close_events[29].0 - close_events[0].0 > Duration::from_secs(1));
    assert!(others.iter().any(is_ramping));
}

#[test]
fn peer_success_closes_neither_a_manual_trip_nor_a_later_trip() {
    let redis = RedisServer::start();
    let (first, others) = (
        connect_node(&redis.get_url(), ""),
        connect_nodes(&redis, 3, "open_for=1h open_jitter=0%"),
    );
    let [control, tripped, opened_later] = &others[..] else { unreachable!() };
    tripped.trip(3600 * INTERVAL);
    trip_nodes(&[first.clone(), control.clone()]);
    wait_until("the first node's probe succeeds", || record_call(&first, Success));
    wait_for_state(Closed, &others[..1]);
    trip_nodes(&others[2..]);
    sleep(2 * INTERVAL);
    assert_eq!((tripped.state(), opened_later.state()), (Open, Open));
}

#[test]
fn redis_traffic_does_not_grow_with_the_call_rate() {
    let redis = RedisServer::start();
    let nodes = connect_nodes(&redis, 1, "");
    for (outcome, max_scripts_per_second) in [(Success, 1.0), (Failure, 8.0)] {
        let count_scripts = || redis.read_info_value("cmdstat_evalsha:calls=");
        let (start, initial_count, mut call_count) = (Instant::now(), count_scripts(), 0);
        while call_count < 100_000 || start.elapsed() < 2 * INTERVAL {
            for _ in 0..2000 {
                record_call(&nodes[0], outcome);
                call_count += 1;
            }
            sleep(Duration::from_millis(20));
        }
        let script_count = count_scripts() - initial_count;
        assert!(
            script_count <= max_scripts_per_second * start.elapsed().as_secs_f64() + 2.0,
            "{script_count} scripts"
        );
    }
}
