//! 200 nodes in four languages, each with its own connection, through two outages.

use crate::node_processes::{DependencyHealth, LANGUAGES, NodeProcesses};
use halfopen::State;
use halfopen_test_support::{RedisServer, wait_until};
use std::collections::BTreeSet;
use std::thread::sleep;
use std::time::{Duration, Instant};

const NODE_COUNT: usize = 200;
const INTERVAL: Duration = Duration::from_secs(2);

fn start_fleet(url: &str) -> NodeProcesses {
    let mut fleet = NodeProcesses::default();
    let settings = format!("cluster={url} open_for=2s consecutive_failures=3");
    for language in LANGUAGES {
        fleet.spawn_nodes(language, NODE_COUNT / 4, &settings, &[]);
    }
    wait_until("every node calls", || fleet.lock_dependency().served_nodes.len() == NODE_COUNT);
    fleet
}

fn begin_outage(fleet: &NodeProcesses) {
    fleet.lock_dependency().health = DependencyHealth::Down;
    wait_until("every node opens", || {
        fleet.lock_dependency().count_nodes_in_state("open") == NODE_COUNT
    });
    fleet.lock_dependency().failed_calls.clear();
}

/// Returns the times of the next `probe_count` probes, or more.
fn wait_for_probes(fleet: &NodeProcesses, probe_count: usize) -> Vec<Instant> {
    fleet.lock_dependency().failed_calls.clear();
    wait_until("enough probes arrive", || {
        fleet.lock_dependency().failed_calls.len() >= probe_count
    });
    fleet.lock_dependency().failed_calls.iter().map(|(time, _)| *time).collect()
}

/// Checks and returns the mean interval. CPU contention can delay an individual probe.
#[track_caller]
fn assert_one_probe_per_interval(fleet: &NodeProcesses, round_count: u32) -> Duration {
    let probes = wait_for_probes(fleet, round_count as usize + 1);
    let elapsed = probes[probes.len() - 1] - probes[0];
    let expected = INTERVAL * round_count;
    assert!(elapsed.abs_diff(expected) < INTERVAL / 2, "{} probes in {elapsed:?}", probes.len());
    elapsed / round_count
}

fn wait_for_uncoordinated_probes(fleet: &NodeProcesses, node_count: usize) {
    fleet.lock_dependency().failed_calls.clear();
    wait_until("every node probes", || {
        let calls = &fleet.lock_dependency().failed_calls;
        BTreeSet::from_iter(calls.iter().map(|(_, node)| node)).len() == node_count
    });
}

/// Prints the Redis load per node during `operation`.
fn print_redis_load(redis: &RedisServer, phase: &str, operation: impl FnOnce()) {
    let read_counters = || {
        let bytes = redis.read_info_value("total_net_input_bytes:")
            + redis.read_info_value("total_net_output_bytes:");
        let cpu = redis.read_info_value("used_cpu_sys:") + redis.read_info_value("used_cpu_user:");
        [redis.read_info_value("cmdstat_evalsha:calls="), bytes, cpu * 1e6]
    };
    let (before, start) = (read_counters(), Instant::now());
    operation();
    let (after, node_seconds) =
        (read_counters(), start.elapsed().as_secs_f64() * NODE_COUNT as f64);
    let [scripts, bytes, cpu] = [0, 1, 2].map(|i| (after[i] - before[i]) / node_seconds);
    println!(
        "Redis, per node and second, {phase}: {scripts:.2} scripts, {bytes:.0} bytes, \
         {cpu:.0} µs of CPU"
    );
}

#[test]
fn without_a_cluster_every_node_probes() {
    let fleet = start_fleet("off");
    begin_outage(&fleet);
    wait_for_uncoordinated_probes(&fleet, NODE_COUNT);
    let probes = &fleet.lock_dependency().failed_calls;
    assert!(probes[probes.len() - 1].0 - probes[0].0 < INTERVAL);
    println!("without a cluster: {} probes in one interval", probes.len());
}

#[test]
fn cluster_of_200_nodes_sends_one_probe_per_interval() {
    let mut redis = RedisServer::start();
    let mut fleet = start_fleet(&redis.get_url());
    let mut operator = redis.connect_operator();
    wait_until("every node reports", || {
        operator.breaker("fraud").unwrap().nodes.len() == NODE_COUNT
    });
    assert!(redis.read_info_value("connected_clients:") > NODE_COUNT as f64);
    print_redis_load(&redis, "healthy", || sleep(INTERVAL));

    begin_outage(&fleet);
    print_redis_load(&redis, "in an outage", || {
        println!("with a cluster: one probe in {:?}", assert_one_probe_per_interval(&fleet, 4));
    });
    let bytes: usize = redis.run_command("MEMORY USAGE halfopen:{breaker:fraud}:nodes SAMPLES 0");
    println!("Redis, per node: {} bytes stored", bytes / NODE_COUNT);

    // A probe has just failed, so this is the worst case for the recovery time.
    fleet.lock_dependency().health = DependencyHealth::Up;
    let recovered = Instant::now();
    wait_until("every node closes", || {
        fleet.lock_dependency().count_nodes_in_state("closed") == NODE_COUNT
    });
    let recovery_time = recovered.elapsed();
    println!("every node closed {recovery_time:?} after the recovery");
    assert!(recovery_time < 2 * INTERVAL);

    operator.force_closed("fraud", None).unwrap();
    wait_until("every node is forced closed", || {
        let nodes = operator.breaker("fraud").unwrap().nodes;
        nodes.iter().filter(|node| node.state == State::ForcedClosed).count() == NODE_COUNT
    });
    operator.reset("fraud").unwrap();
    wait_until("every node is reset", || {
        fleet.lock_dependency().count_nodes_in_state("closed") == NODE_COUNT
    });
    for language in LANGUAGES {
        for cause in ["peer_passed", "peer_failed", "ordered"] {
            let is_reported =
                fleet.lock_dependency().reported_causes.contains(&(language, cause.to_owned()));
            assert!(is_reported, "no {language} node reported the cause {cause}");
        }
    }

    begin_outage(&fleet);
    fleet.lock_dependency().health = DependencyHealth::Hanging;
    wait_until("a probe hangs", || fleet.lock_dependency().hung_call.is_some());
    let (lease_time, holder) = fleet.lock_dependency().hung_call.clone().unwrap();
    fleet.kill_nodes(holder.split('-').next().unwrap());
    let gap = wait_for_probes(&fleet, 1)[0] - lease_time;
    println!("{holder} was killed while holding the lease; the next probe was {gap:?} later");
    assert!((INTERVAL / 2..2 * INTERVAL).contains(&gap));

    let remaining_count = NODE_COUNT - NODE_COUNT / 4;
    redis.pause();
    wait_for_uncoordinated_probes(&fleet, remaining_count);
    redis.resume();
    wait_until("probes are coordinated again", || {
        fleet.lock_dependency().failed_calls.clear();
        sleep(INTERVAL / 2);
        fleet.lock_dependency().failed_calls.len() <= 1
    });
    assert_one_probe_per_interval(&fleet, 1);

    redis.kill();
    wait_for_uncoordinated_probes(&fleet, remaining_count);
    fleet.lock_dependency().served_nodes.clear();
    fleet.lock_dependency().health = DependencyHealth::Up;
    wait_until("every node recovers without Redis", || {
        fleet.lock_dependency().served_nodes.len() == remaining_count
    });
    assert!(fleet.are_all_running());
}
