//! Setup for tests whose nodes run in the test process. A node is a breaker in cluster mode.

use halfopen::{Breaker, Config, Outcome, State};
use halfopen_test_support::{RedisServer, parse_config, record_call, wait_until};
use std::thread;
use std::time::{Duration, Instant};

/// The default `open_for` of [`create_config`], and thus the probe interval.
pub const INTERVAL: Duration = Duration::from_secs(1);

/// Returns the config of a node named `fraud`. The `name=value` pairs in `settings` override it.
pub fn create_config(url: &str, settings: &str) -> Config {
    let mut config =
        parse_config(&format!("cluster_name=fraud consecutive_failures=1 open_for=1s {settings}"));
    config.set("cluster", url).unwrap();
    config
}

/// Creates the ACL user that `docs/cluster.md` specifies, and returns its URL.
pub fn create_documented_user(redis: &RedisServer) -> String {
    let docs = include_str!("../../../../docs/cluster.md");
    let acl = docs.lines().find(|line| line.starts_with("ACL SETUSER")).unwrap();
    redis.run_command::<()>(&acl.replace("PASSWORD", "p@ss/Word"));
    redis.get_url().replace("//", "//halfopen:p%40ss%2FWord@")
}

pub fn is_connected(node: &Breaker) -> bool {
    node.cluster().unwrap().connected
}

/// Creates a node, and waits until it is connected.
pub fn connect_node(url: &str, settings: &str) -> Breaker {
    let node = Breaker::new(create_config(url, settings)).unwrap();
    wait_until("the node connects", || is_connected(&node));
    node
}

/// Connects nodes with distinct `cluster_node` names, so that each has its own connection.
pub fn connect_nodes(redis: &RedisServer, node_count: usize, settings: &str) -> Vec<Breaker> {
    (0..node_count)
        .map(|index| connect_node(&redis.get_url(), &format!("cluster_node=n{index} {settings}")))
        .collect()
}

/// Opens each node with one failure.
pub fn trip_nodes(nodes: &[Breaker]) {
    for node in nodes {
        assert!(record_call(node, Outcome::Failure));
        assert_eq!(node.state(), State::Open);
    }
}

/// Tries a failing call on each node every 5 ms. Returns the node index of each admitted call.
pub fn collect_probes(duration: Duration, nodes: &[Breaker]) -> Vec<usize> {
    let (start, mut node_indices) = (Instant::now(), Vec::new());
    while start.elapsed() < duration {
        let is_admitted = |&index: &usize| record_call(&nodes[index], Outcome::Failure);
        node_indices.extend((0..nodes.len()).filter(is_admitted));
        thread::sleep(Duration::from_millis(5));
    }
    node_indices
}

#[track_caller]
pub fn wait_for_state(state: State, nodes: &[Breaker]) {
    wait_until(&format!("every node is {state}"), || {
        nodes.iter().all(|node| node.state() == state)
    });
}
