//! Redis faults, including those that occur during an outage of the dependency.

use crate::fixture::{
    INTERVAL, collect_probes, connect_node, connect_nodes, create_config, is_connected, trip_nodes,
    wait_for_state,
};
use halfopen::Outcome::{Failure, Success};
use halfopen::State::{Closed, ForcedOpen};
use halfopen::cluster::ErrorKind;
use halfopen::{Breaker, Policy, Registry};
use halfopen_test_support::{RedisServer, record_call, wait_until};
use std::collections::BTreeMap;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

/// Counts this thread's voluntary context switches, which do not depend on CPU load.
fn count_blocking_waits() -> i64 {
    // SAFETY: all-zero bytes are a valid `rusage`, and the pointer refers to it.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        usage.ru_nvcsw
    }
}

fn assert_local_fallback_and_rejoin(
    inject_fault: fn(&mut RedisServer),
    kind: ErrorKind,
    repair_fault: fn(&mut RedisServer),
) {
    let mut redis = RedisServer::start();
    let nodes = connect_nodes(&redis, 20, "");
    let healthy = connect_node(&redis.get_url(), "cluster_name=ledger cluster_node=n0");
    let registry = Registry::new();
    registry.add_breaker("fraud", &nodes[0]).unwrap();
    let has_metric = |line: &str| registry.metrics().to_string().contains(line);
    trip_nodes(&nodes);
    assert!((1..=2).contains(&collect_probes(2 * INTERVAL, &nodes).len()));
    assert!(has_metric("halfopen_cluster_connected{name=\"fraud\"} 1"));

    inject_fault(&mut redis);
    let (mut first_probes, mut blocked_count) = (BTreeMap::new(), 0);
    wait_until("every node probes locally and reports the error", || {
        let before = count_blocking_waits();
        assert!(record_call(&healthy, Success));
        for n in (0..nodes.len()).filter(|&n| record_call(&nodes[n], Failure)) {
            first_probes.entry(n).or_insert_with(Instant::now);
        }
        blocked_count += count_blocking_waits() - before;
        let has_error = |node: &Breaker| node.cluster().unwrap().errors(kind) > 0;
        first_probes.len() == nodes.len() && nodes.iter().all(has_error)
    });
    // The tolerance is for page faults. Blocking on Redis would add one switch per node.
    assert!(blocked_count <= 3, "calls blocked {blocked_count} times");
    let spread = *first_probes.values().max().unwrap() - *first_probes.values().min().unwrap();
    assert!(spread > INTERVAL / 3, "all first probes were within {spread:?}");
    assert!(has_metric("halfopen_cluster_connected{name=\"fraud\"} 0"));
    assert!(!has_metric(&format!(
        "halfopen_cluster_errors_total{{name=\"fraud\",kind=\"{kind}\"}} 0"
    )));

    repair_fault(&mut redis);
    wait_until("every node reconnects", || nodes.iter().all(is_connected));
    assert!(!has_metric("halfopen_cluster_rejoins_total{name=\"fraud\"} 0"));
    let probes = collect_probes(5 * INTERVAL / 2, &nodes).len();
    assert!((1..=4).contains(&probes), "{probes} probes");
    wait_until("a probe succeeds", || nodes.iter().any(|node| record_call(node, Success)));
    wait_for_state(Closed, &nodes);
}

#[test]
fn nodes_probe_locally_while_redis_is_down() {
    assert_local_fallback_and_rejoin(
        RedisServer::kill,
        ErrorKind::Connection,
        RedisServer::restart,
    );
}

#[test]
fn nodes_probe_locally_while_redis_is_unresponsive() {
    assert_local_fallback_and_rejoin(
        |redis| redis.pause(),
        ErrorKind::Timeout,
        |redis| redis.resume(),
    );
}

/// Checks that the node reports `expected_message`, and reconnects after `repair_command`.
fn assert_server_error_and_rejoin(
    options: &str,
    inject_fault: fn(&mut RedisServer),
    expected_message: &str,
    repair_command: &str,
) {
    let mut redis = RedisServer::start_with_options(options);
    let node = connect_node(&redis.get_url(), "");
    inject_fault(&mut redis);
    wait_until("the node reports the server error", || {
        let error = node.cluster().unwrap().last_error;
        error.is_some_and(|error| {
            error.kind() == ErrorKind::Server && error.to_string().contains(expected_message)
        })
    });
    redis.run_command::<()>(repair_command);
    wait_until("the node reconnects", || is_connected(&node));
}

#[test]
fn node_recovers_from_an_out_of_memory_error() {
    let limit_memory = |redis: &mut RedisServer| redis.run_command("CONFIG SET maxmemory 1");
    assert_server_error_and_rejoin("", limit_memory, "maxmemory", "CONFIG SET maxmemory 0");
}

#[test]
fn node_recovers_from_a_busy_error() {
    let run_infinite_script = |redis: &mut RedisServer| {
        let command = redis::cmd("EVAL").arg(("while true do end", 0)).get_packed_command();
        TcpStream::connect(("127.0.0.1", redis.port)).unwrap().write_all(&command).unwrap();
    };
    assert_server_error_and_rejoin(
        "--lua-time-limit 10",
        run_infinite_script,
        "BUSY",
        "SCRIPT KILL",
    );
}

#[test]
fn node_recovers_from_a_loading_error() {
    // Loading 200 keys takes 8 s, during which Redis handles requests after every 2 MB.
    let mut redis = RedisServer::start_with_options("--key-load-delay 40000 --rdbcompression no");
    let node = connect_node(&redis.get_url(), "");
    (0..200).for_each(|n| redis.run_command(&format!("SETRANGE {n} 262144 x")));
    redis.run_command::<()>("SAVE");
    redis.restart();
    let get_last_error = || node.cluster().unwrap().last_error.map(|error| error.to_string());
    wait_until("the node reports the server error", || {
        get_last_error().is_some_and(|error| error.contains("loading"))
    });
    std::fs::remove_file(redis.get_directory().join("dump.rdb")).unwrap();
    redis.restart();
    wait_until("the node reconnects", || is_connected(&node));
}

#[test]
fn node_restores_an_evicted_override() {
    let redis = RedisServer::start_with_options("--maxmemory-policy allkeys-random");
    let nodes = connect_nodes(&redis, 1, "");
    redis.connect_operator().force_open("fraud", None).unwrap();
    wait_for_state(ForcedOpen, &nodes);
    redis.run_command::<()>("CONFIG SET maxmemory 1");
    wait_until("every key is evicted", || redis.run_command::<u64>("DBSIZE") == 0);
    redis.run_command::<()>("CONFIG SET maxmemory 0");
    let mut operator = redis.connect_operator();
    wait_until("the override is restored", || {
        operator.breakers().unwrap().iter().any(|breaker| breaker.order.is_some())
    });
    assert_eq!(nodes[0].snapshot().totals.transitions, 1);
}

#[test]
fn key_of_the_wrong_type_affects_no_other_breaker() {
    let redis = RedisServer::start();
    redis.run_command::<()>("SET halfopen:{breaker:fraud}:state x");
    let node = Breaker::new(create_config(&redis.get_url(), "")).unwrap();
    let other = connect_node(&redis.get_url(), "cluster_name=ledger");
    wait_until("the node reports two server errors", || {
        node.cluster().unwrap().errors(ErrorKind::Server) > 1
    });
    assert_eq!(other.cluster().unwrap().errors(ErrorKind::Server), 0);
}

#[test]
fn config_load_waiting_for_redis_does_not_block_registry_readers() {
    let registry = Registry::new();
    registry.add_policy("local", &Policy::default()).unwrap();
    // Each node has its own connection, which is accepted and gets no response.
    let unresponsive_server = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut file =
        format!("[defaults]\ncluster = 'redis://{}'\n", unresponsive_server.local_addr().unwrap());
    file.extend((0..6).map(|n| format!("[policies.p{n}]\ncluster_node = 'n{n}'\n")));
    thread::scope(|scope| {
        scope.spawn(|| registry.load_text("a.toml", &file).unwrap());
        let mut connections = vec![unresponsive_server.accept().unwrap()];
        registry.policy("local").unwrap();
        assert!(
            !registry.metrics().to_string().contains("p0"),
            "metrics() blocked until the load ended"
        );
        connections.extend((1..6).map(|_| unresponsive_server.accept().unwrap()));
    });
    registry.policy("p5").unwrap();
}

#[test]
fn nodes_rejoin_after_flushall() {
    let redis = RedisServer::start();
    let nodes = connect_nodes(&redis, 20, "");
    trip_nodes(&nodes);
    collect_probes(3 * INTERVAL / 2, &nodes);
    redis.run_command::<()>("FLUSHALL");
    redis.run_command::<()>("SCRIPT FLUSH");
    let probes = collect_probes(5 * INTERVAL / 2, &nodes).len();
    assert!((1..=4).contains(&probes), "{probes} probes");
    assert!(nodes.iter().all(|node| node.cluster().unwrap().rejoins > 0));
    assert_eq!(redis.connect_operator().breakers().unwrap()[0].nodes.len(), nodes.len());
}

#[test]
fn unresponsive_redis_does_not_delay_every_breaker_construction() {
    let redis = RedisServer::start();
    redis.pause();
    let start = Instant::now();
    let create_node =
        |n| Breaker::new(create_config(&redis.get_url(), &format!("cluster_name=b{n}"))).unwrap();
    let nodes: Vec<_> = (0..40).map(create_node).collect();
    assert!(start.elapsed() < Duration::from_secs(8));
    assert!(nodes.iter().all(|node| !is_connected(node) && record_call(node, Success)));
    redis.resume();
    wait_until("every node connects", || nodes.iter().all(is_connected));
}

#[test]
fn unknown_storage_format_is_not_modified_and_affects_no_other_breaker() {
    let redis = RedisServer::start();
    let state = "halfopen:{breaker:fraud}:state";
    redis.run_command::<()>(&format!("HSET {state} format 2"));
    let (node, other) = (
        Breaker::new(create_config(&redis.get_url(), "")).unwrap(),
        connect_node(&redis.get_url(), "cluster_name=ledger"),
    );
    trip_nodes(std::slice::from_ref(&node));
    wait_until("the node probes locally", || record_call(&node, Success));
    let error = node.cluster().unwrap().last_error.unwrap();
    assert!(error.kind() == ErrorKind::Format && error.to_string().contains("stored in format 2"));
    assert_eq!(redis.connect_operator().reset("fraud").unwrap_err().kind(), ErrorKind::Format);
    assert_eq!(redis.run_command::<u64>(&format!("HLEN {state}")), 1);
    assert_eq!(other.cluster().unwrap().last_error, None);
}

#[test]
fn server_clock_rollback_does_not_block_probes() {
    let redis = RedisServer::start();
    let future_ms = 4_000_000_000_000_u64;
    redis.run_command::<()>(&format!(
        "HSET halfopen:{{breaker:fraud}}:state format 1 lease x lease_at {future_ms} \
         lease_for 1000 passed_at {future_ms} next x next_at {future_ms} next_rank 0"
    ));
    let nodes = connect_nodes(&redis, 2, "");
    trip_nodes(&nodes);
    assert!((1..=2).contains(&collect_probes(5 * INTERVAL / 2, &nodes).len()));
    assert!(nodes.iter().all(|node| node.state() != Closed));
}

#[test]
fn server_clock_rollback_does_not_extend_an_override() {
    let redis = RedisServer::start();
    let (nodes, mut operator) = (connect_nodes(&redis, 1, ""), redis.connect_operator());
    operator.force_open("fraud", Some(60 * INTERVAL)).unwrap();
    wait_for_state(ForcedOpen, &nodes);
    redis.run_command::<()>("HINCRBY halfopen:{breaker:fraud}:state order_ends 3600000");
    wait_until("the node corrects the expiry time", || {
        let remaining = operator.breaker("fraud").unwrap().order.unwrap().left.unwrap();
        (20 * INTERVAL..=62 * INTERVAL).contains(&remaining)
    });
}

#[test]
fn expired_nodes_are_unlisted_and_then_deleted() {
    let redis = RedisServer::start();
    let key = "halfopen:{breaker:fraud}:nodes";
    let mut connection = redis.open_connection();
    redis::cmd("HSET").arg((key, "x", "1000 open 0 0 1000 0 dead")).exec(&mut connection).unwrap();
    assert_eq!(redis.connect_operator().breaker("fraud").unwrap().nodes, []);
    let _node = connect_node(&redis.get_url(), "");
    assert_eq!(redis.run_command::<u64>(&format!("HLEN {key}")), 1);
}
