//! Replica promotion, and slot migration and failover in a Redis Cluster.

use crate::fixture::{
    INTERVAL, collect_probes, connect_node, create_documented_user, is_connected, trip_nodes,
    wait_for_state,
};
use halfopen::Breaker;
use halfopen::Outcome::Success;
use halfopen::State::{Closed, ForcedClosed, ForcedOpen};
use halfopen::cluster::{ErrorKind, Operator};
use halfopen_test_support::{RedisServer, record_call, wait_until};
use std::fs;
use std::os::unix::fs::symlink;

const STATE_KEY: &str = "halfopen:{breaker:fraud}:state";

fn get_rejoin_count(node: &Breaker) -> u64 {
    node.cluster().unwrap().rejoins
}

fn is_replicating(replica: &RedisServer) -> bool {
    replica.run_command::<String>("INFO replication").contains("master_link_status:up")
}

#[track_caller]
fn assert_coordinated_probing_and_recovery(nodes: &[Breaker]) {
    trip_nodes(nodes);
    assert!((1..=2).contains(&collect_probes(5 * INTERVAL / 2, nodes).len()));
    wait_until("a probe succeeds", || nodes.iter().any(|node| record_call(node, Success)));
    wait_for_state(Closed, nodes);
}

/// A symlink to a Unix socket simulates the DNS name or virtual IP that a failover repoints.
#[test]
fn nodes_restore_an_unreplicated_override_on_a_promoted_replica() {
    let [old, new] = [(); 2]
        .map(|()| RedisServer::start_with_options("--unixsocket socket --repl-diskless-sync no"));
    let symlink_path = old.get_directory().join("primary");
    symlink(old.get_directory().join("socket"), &symlink_path).unwrap();
    let url = format!("redis+unix://{}", symlink_path.display());
    let nodes = [0, 1, 2].map(|n| connect_node(&url, &format!("cluster_node=n{n}")));
    new.run_command::<()>(&format!("REPLICAOF 127.0.0.1 {}", old.port));
    wait_until("the replica is in sync", || is_replicating(&new));
    old.connect_operator().force_closed("fraud", None).unwrap();
    let read_override = || {
        new.run_command::<Option<String>>(&format!("HGET {STATE_KEY} order")).unwrap_or_default()
    };
    wait_until("the override is replicated", || read_override() == "closed");

    new.run_command::<()>("REPLICAOF NO ONE");
    old.connect_operator().force_open("fraud", None).unwrap();
    wait_for_state(ForcedOpen, &nodes);
    // The old primary keeps its connections, and rejects their writes.
    old.run_command::<()>(&format!("REPLICAOF 127.0.0.1 {}", new.port));
    let has_server_error = |node: &Breaker| node.cluster().unwrap().errors(ErrorKind::Server) > 0;
    wait_until("every node reports a server error", || nodes.iter().all(has_server_error));
    assert_eq!(read_override(), "closed");
    fs::remove_file(&symlink_path)
        .and_then(|()| symlink(new.get_directory().join("socket"), &symlink_path))
        .unwrap();

    wait_until("every node reconnects", || nodes.iter().all(is_connected));
    assert_eq!(read_override(), "open");
    assert!(nodes.iter().all(|node| node.state() == ForcedOpen));
    new.connect_operator().reset("fraud").unwrap();
    wait_for_state(Closed, &nodes);
    assert_coordinated_probing_and_recovery(&nodes);
}

/// Starts three shards and `N - 3` servers without slots. The URLs are for the documented ACL user.
fn start_redis_cluster<const N: usize>() -> ([RedisServer; N], [String; N]) {
    let options = "--cluster-enabled yes --cluster-node-timeout 1000 --repl-diskless-sync no \
        --cluster-replica-validity-factor 0 --cluster-allow-replica-migration no";
    let servers = [(); N].map(|()| RedisServer::start_with_options(options));
    for (shard, slots) in servers.iter().zip([0..5461, 5461..10923, 10923..16384]) {
        let slots: Vec<_> = slots.map(|slot| slot.to_string()).collect();
        shard.run_command::<()>(&format!("CLUSTER ADDSLOTS {}", slots.join(" ")));
    }
    for (n, server) in servers.iter().enumerate() {
        server.run_command::<()>(&format!("CLUSTER SET-CONFIG-EPOCH {}", n + 1));
    }
    for (n, server) in servers.iter().enumerate() {
        for other in &servers[..n] {
            server.run_command::<()>(&format!("CLUSTER MEET 127.0.0.1 {}", other.port));
        }
    }
    let is_up = |server: &RedisServer| {
        server.run_command::<String>("CLUSTER INFO").contains("cluster_state:ok")
    };
    wait_until("cluster_state is ok on every server", || servers.iter().all(is_up));
    let urls = servers.each_ref().map(create_documented_user);
    (servers, urls)
}

fn get_server_id(server: &RedisServer) -> String {
    server.run_command("CLUSTER MYID")
}

/// Returns the hash slot of `STATE_KEY`, and the index of the shard that owns it.
fn locate_state_key(servers: &[RedisServer]) -> (usize, usize) {
    let slot: usize = servers[0].run_command(&format!("CLUSTER KEYSLOT {STATE_KEY}"));
    (slot, [5461, 10923].into_iter().filter(|&first| slot >= first).count())
}

#[test]
fn breakers_are_distributed_across_redis_cluster_shards() {
    let (shards, urls) = start_redis_cluster::<3>();
    let names = ["fraud", "ledger", "cards", "}odd", "{}", "a{b}c", "Größe", "x:state", "ads"];
    let nodes_by_name = names
        .map(|name| urls.each_ref().map(|url| connect_node(url, &format!("cluster_name={name}"))));
    assert!(shards.iter().all(|shard| shard.run_command::<u64>("DBSIZE") > 0));
    let mut operator = Operator::connect(&urls[1]).unwrap();
    wait_until("every breaker is listed with 3 nodes", || {
        let listed = operator.breakers().unwrap();
        listed.iter().filter(|breaker| breaker.nodes.len() == 3).count() == names.len()
    });
    assert_coordinated_probing_and_recovery(&nodes_by_name[0]);
    names.iter().for_each(|name| operator.force_open(name, None).unwrap());
    wait_for_state(ForcedOpen, nodes_by_name.as_flattened());
}

#[test]
fn nodes_follow_a_redis_cluster_slot_migration() {
    let (shards, urls) = start_redis_cluster::<3>();
    let nodes = urls.each_ref().map(|url| connect_node(url, ""));
    let (slot, owner_index) = locate_state_key(&shards);
    let (from, to) = (&shards[owner_index], &shards[(owner_index + 1) % 3]);
    to.run_command::<()>(&format!("CLUSTER SETSLOT {slot} IMPORTING {}", get_server_id(from)));
    from.run_command::<()>(&format!("CLUSTER SETSLOT {slot} MIGRATING {}", get_server_id(to)));
    let migrate_key =
        |key: &str| from.run_command::<()>(&format!("MIGRATE 127.0.0.1 {} {key} 0 9000", to.port));

    migrate_key(STATE_KEY);
    wait_until("requests fail on the partly migrated slot", || !nodes.iter().any(is_connected));
    migrate_key("halfopen:{breaker:fraud}:nodes");
    wait_until("every node follows the ASK redirect", || nodes.iter().all(is_connected));
    let mut operator = Operator::connect(&urls[owner_index]).unwrap();
    operator.force_open("fraud", None).unwrap();
    wait_for_state(ForcedOpen, &nodes);

    for shard in [to, from] {
        shard.run_command::<()>(&format!("CLUSTER SETSLOT {slot} NODE {}", get_server_id(to)));
    }
    operator.force_closed("fraud", None).unwrap();
    wait_for_state(ForcedClosed, &nodes);
}

/// The first node's URL is that of the failed primary, the only server it has used.
fn assert_redis_cluster_failover(fail_primary: fn(&mut RedisServer)) {
    let (mut servers, urls) = start_redis_cluster::<4>();
    let (_, owner_index) = locate_state_key(&servers);
    servers[3]
        .run_command::<()>(&format!("CLUSTER REPLICATE {}", get_server_id(&servers[owner_index])));
    let sees_replica =
        |server: &RedisServer| server.run_command::<String>("CLUSTER NODES").contains("slave");
    wait_until("the replica is in sync", || {
        is_replicating(&servers[3]) && servers.iter().all(sees_replica)
    });
    let nodes = [owner_index, (owner_index + 1) % 3, 3].map(|n| connect_node(&urls[n], ""));
    servers[owner_index].connect_operator().force_open("fraud", None).unwrap();
    wait_for_state(ForcedOpen, &nodes);

    let initial_counts = nodes.each_ref().map(get_rejoin_count);
    fail_primary(&mut servers[owner_index]);
    wait_until("every node reconnects", || {
        nodes
            .iter()
            .zip(initial_counts)
            .all(|(node, initial_count)| get_rejoin_count(node) > initial_count)
    });
    assert!(nodes.iter().all(|node| node.snapshot().totals.transitions == 1));
    assert_eq!(servers[3].run_command::<String>(&format!("HGET {STATE_KEY} order")), "open");
    servers[3].connect_operator().reset("fraud").unwrap();
    wait_for_state(Closed, &nodes);
}

#[test]
fn nodes_follow_failover_of_a_killed_primary() {
    assert_redis_cluster_failover(RedisServer::kill);
}

#[test]
fn nodes_follow_failover_of_an_unresponsive_primary() {
    assert_redis_cluster_failover(|primary| primary.pause());
}
