//! Cluster settings in code and in config files, and reloads that change them.

use crate::fixture::{
    connect_node, connect_nodes, create_config, is_connected, trip_nodes, wait_for_state,
};
use halfopen::Outcome::{Failure, Success};
use halfopen::State::{Closed, ForcedOpen};
use halfopen::{Breaker, ConfigFile, KeyedBreaker, ManualClock, Policy, Registry};
use halfopen_test_support::{RedisServer, record_call, wait_until};

#[test]
fn invalid_url_is_rejected_without_echoing_it() {
    let long_url = format!("redis://:Hunter2{}@127.0.0.1", "x".repeat(10_000));
    for (url, hint) in [
        ("127.0.0.1:6379", "such as redis://"),
        ("http://:Hunter2@127.0.0.1", "such as redis://"),
        ("redis://user:Hunter2@", "such as redis://"),
        ("redis://:Hunter2/x@127.0.0.1", "percent-encoded"),
        ("redis://Hunter2:1#x@127.0.0.1", "percent-encoded"),
        ("redis://Hunter2:1?x@127.0.0.1", "percent-encoded"),
        ("env:redis://:Hunter2@127.0.0.1", "a variable's name"),
        ("env:HALFOPEN_UNSET", "HALFOPEN_UNSET is not set"),
        ("env:PATH", "expected PATH to hold a URL"),
        (&long_url, "such as redis://"),
    ] {
        let error = Breaker::builder().cluster(url).cluster_name("x").build().unwrap_err();
        let error = error.to_string();
        assert!(error.starts_with("cluster: ") && error.contains(hint), "{error}");
        assert!(!error.to_lowercase().contains("hunter"), "{error}");
    }
}

#[test]
fn url_variable_is_required_to_load_a_file_but_not_to_parse_it() {
    let file = "[policies.a]\n[policies.b]\ncluster = 'env:HALFOPEN_UNSET'";
    let parsed = ConfigFile::parse("a.toml", file).unwrap();
    let (_, config) = parsed.policies().last().unwrap();
    assert!(config.effective().unwrap().contains(&("cluster", "env:HALFOPEN_UNSET".to_owned())));
    assert_eq!(Policy::new(config.clone()).unwrap_err().setting(), "cluster");
    assert_eq!(Policy::default().reload(config.clone()).unwrap_err().setting(), "cluster");
    let registry = Registry::new();
    let error = registry.load_text("a.toml", file).unwrap_err();
    assert!(error.line() == Some(3) && error.to_string().contains("HALFOPEN_UNSET is not set"));
    assert!(registry.policy("a").is_err());
}

#[test]
fn long_password_preserves_case() {
    let password = "aB".repeat(200);
    let redis = RedisServer::start_with_options(&format!("--requirepass {password}"));
    connect_node(&format!(" {} ", redis.get_url().replace("//", &format!("//:{password}@"))), "");
}

#[test]
fn unnamed_keyed_and_manual_clock_breakers_do_not_join() {
    let redis = RedisServer::start();
    let missing_name_error = Breaker::builder().cluster(&*redis.get_url()).build().unwrap_err();
    assert!(missing_name_error.to_string().contains("needs cluster_name"));
    let keyed_error = KeyedBreaker::new(create_config(&redis.get_url(), "")).unwrap_err();
    assert!(keyed_error.to_string().contains("keyed breakers stay local"));
    let manual_clock_builder =
        Breaker::builder().config(create_config(&redis.get_url(), "")).clock(&ManualClock::new());
    assert_eq!(manual_clock_builder.build().unwrap().cluster(), None);
    assert_eq!(redis.run_command::<u64>("DBSIZE"), 0);
}

#[test]
fn documented_file_registers_each_policy_by_name_on_one_connection() {
    let redis = RedisServer::start();
    let docs = include_str!("../../../../docs/cluster.md");
    let file = docs.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    let registry = Registry::new();
    registry.load_text("halfopen.toml", &file.replace("env:REDIS_URL", &redis.get_url())).unwrap();
    let fraud = registry.policy("fraud").unwrap();
    wait_until("both policies are registered", || {
        redis.connect_operator().breakers().unwrap().len() == 2
    });
    wait_until("only the registry and this query are connected", || {
        redis.read_info_value("connected_clients:") == 2.0
    });
    redis.connect_operator().force_open("fraud", None).unwrap();
    wait_for_state(ForcedOpen, &[fraud.breaker().clone()]);
    for request in [fraud.request(), fraud.request().key("tenant")] {
        assert!(request.call(|_| Ok::<_, ()>(())).is_err());
    }
    let exposition = registry.metrics().to_string();
    assert!(exposition.contains(r#"halfopen_cluster_order{name="fraud",state="forced_open"} 1"#));
    assert!(exposition.contains(r#"halfopen_cluster_order{name="ledger",state="forced_open"} 0"#));
}

#[test]
fn reload_joins_switches_and_leaves_a_cluster() {
    let (old, new) = (RedisServer::start(), RedisServer::start());
    let policy = Policy::default();
    let node = [policy.breaker().clone()];
    let count_nodes =
        |redis: &RedisServer, name| redis.connect_operator().breaker(name).unwrap().nodes.len();
    old.connect_operator().force_open("fraud", None).unwrap();
    policy.reload(create_config(&old.get_url(), "")).unwrap();
    wait_for_state(ForcedOpen, &node);

    policy.reload(create_config(&new.get_url(), "")).unwrap();
    wait_until("the node is registered only on the new server", || {
        (count_nodes(&old, "fraud"), count_nodes(&new, "fraud")) == (0, 1)
    });
    assert!(new.connect_operator().breaker("fraud").unwrap().order.is_some());
    assert_eq!(node[0].snapshot().totals.transitions, 1);

    policy.reload(create_config(&new.get_url(), "cluster_name=ledger")).unwrap();
    wait_for_state(Closed, &node);
    new.connect_operator().force_open("ledger", None).unwrap();
    wait_for_state(ForcedOpen, &node);

    policy.reload(create_config("OFF", "")).unwrap();
    assert_eq!(node[0].cluster(), None);
    wait_for_state(Closed, &node);
    wait_until("the node disconnects", || new.read_info_value("connected_clients:") == 1.0);
}

#[test]
fn unrelated_reload_keeps_the_connection_and_leaving_enables_local_probes() {
    let redis = RedisServer::start();
    let nodes = connect_nodes(&redis, 1, "");
    let connections = redis.read_info_value("total_connections_received:");
    nodes[0].reload(create_config(&redis.get_url(), "cluster_node=n0 probes=2")).unwrap();
    assert!(is_connected(&nodes[0]));
    trip_nodes(&nodes);
    assert_eq!(redis.read_info_value("total_connections_received:"), connections + 1.0);

    // An idle node requests no lease, so the call is admitted only because the node has left.
    wait_for_state(halfopen::State::HalfOpen, &nodes);
    nodes[0].reload(create_config("off", "")).unwrap();
    assert!(record_call(&nodes[0], Failure));
    assert!(!record_call(&nodes[0], Success));
}
