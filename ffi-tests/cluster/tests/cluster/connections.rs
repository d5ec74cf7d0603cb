//! Connections to Redis: authentication, ACLs, protocol versions and TLS.

use crate::fixture::{
    connect_node, create_config, create_documented_user, trip_nodes, wait_for_state,
};
use crate::node_processes::{DependencyHealth, NodeProcesses};
use halfopen::Outcome::Success;
use halfopen::State::ForcedOpen;
use halfopen::cluster::{ErrorKind, Operator};
use halfopen::{Breaker, Registry};
use halfopen_test_support::{RedisServer, find_free_port, record_call, wait_until};
use std::process::Command;

#[test]
fn documented_acl_is_sufficient() {
    let redis = RedisServer::start();
    let url = create_documented_user(&redis) + "/3";
    let (nodes, mut operator) = ([connect_node(&url, "")], Operator::connect(&url).unwrap());
    trip_nodes(&nodes);
    wait_until("the node probes", || record_call(&nodes[0], Success));
    operator.force_open("fraud", None).unwrap();
    wait_for_state(ForcedOpen, &nodes);
    assert_eq!(operator.breakers().unwrap().len(), 1);
    assert_eq!(nodes[0].cluster().unwrap().last_error, None);
    drop(nodes);
    wait_until("the node is deregistered", || operator.breaker("fraud").unwrap().nodes.is_empty());
    assert_eq!(redis.run_command::<Vec<redis::Value>>("ACL LOG"), []);
}

#[test]
fn acl_denial_inside_a_script_is_an_auth_error() {
    let redis = RedisServer::start();
    let url = create_documented_user(&redis);
    redis.run_command::<()>("ACL SETUSER halfopen -time");
    let node = Breaker::new(create_config(&url, "")).unwrap();
    wait_until("the node reports an error", || node.cluster().unwrap().last_error.is_some());
    assert_eq!(node.cluster().unwrap().last_error.unwrap().kind(), ErrorKind::Auth);
}

#[test]
fn resp3_and_the_valkey_scheme_are_supported() {
    let redis = RedisServer::start();
    let url = redis.get_url().replace("redis:", "valkey:") + "?protocol=resp3";
    let (node, mut operator) = (connect_node(&url, ""), Operator::connect(&url).unwrap());
    operator.force_open("fraud", None).unwrap();
    assert_eq!(operator.breakers().unwrap()[0].nodes.len(), 1);
    wait_for_state(ForcedOpen, &[node]);
}

#[test]
fn rejected_password_is_absent_from_errors_debug_output_and_metrics() {
    // The second server echoes the arguments of unknown commands, which include the password.
    for options in ["--requirepass right", "--rename-command AUTH a --rename-command HELLO b"] {
        let redis = RedisServer::start_with_options(options);
        for protocol in ["", "?protocol=resp3"] {
            let url = redis.get_url().replace("//", "//:Hunter2@") + protocol;
            let config = create_config(&url, "");
            let node = Breaker::new(config.clone()).unwrap();
            wait_until("the node reports an error", || {
                node.cluster().unwrap().last_error.is_some()
            });
            let (status, error) = (node.cluster().unwrap(), Operator::connect(&url).unwrap_err());
            if options.contains("requirepass") {
                assert!(
                    status.errors(ErrorKind::Auth) > 0 && error.kind() == ErrorKind::Auth,
                    "{error}"
                );
            }
            let registry = Registry::new();
            registry.add_breaker("fraud", &node).unwrap();
            let all_output =
                format!("{config:?} {node:?} {status:?} {error} {}", registry.metrics());
            assert!(!all_output.to_lowercase().contains("hunter"), "{all_output}");
            assert!(record_call(&node, Success));
        }
    }
}

/// Uses the C node program, which does not ignore `SIGPIPE` on a write to a closed socket.
#[test]
fn tls_requires_a_trusted_certificate() {
    let directory = tempfile::tempdir().unwrap();
    let openssl_arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes \
        -days 2 -subj /CN=redis -addext subjectAltName=IP:127.0.0.1 \
        -addext basicConstraints=CA:FALSE -keyout key -out cert";
    let mut openssl = Command::new("openssl");
    let output =
        openssl.args(openssl_arguments.split_whitespace()).current_dir(directory.path()).output();
    assert!(output.unwrap().status.success());
    let (directory, port) = (directory.path().display(), find_free_port());
    let mut redis = RedisServer::start_with_options(&format!(
        "--tls-port {port} --tls-cert-file {directory}/cert --tls-key-file {directory}/key \
         --tls-auth-clients no --user halfopen on >secret ~* +@all"
    ));
    let url = format!("rediss://halfopen:secret@127.0.0.1:{port}");
    #[allow(deprecated)]
    rustls::crypto::ring::default_provider().install_default().unwrap();
    assert_eq!(Operator::connect(&url).unwrap_err().kind(), ErrorKind::Connection);
    redis.pause();
    let stalled = Breaker::new(create_config(&url, "")).unwrap();
    wait_until("the handshake times out", || {
        stalled.cluster().unwrap().errors(ErrorKind::Timeout) > 0
    });
    redis.resume();

    let mut nodes = NodeProcesses::default();
    let env = [("SSL_CERT_FILE", &*format!("{directory}/cert")), ("URL", &url)];
    nodes.spawn_nodes("c", 3, "cluster=env:URL open_for=200ms consecutive_failures=1", &env);
    nodes.lock_dependency().health = DependencyHealth::Down;
    for _ in 0..2 {
        let mut operator = redis.connect_operator();
        wait_until("3 nodes are registered", || {
            operator.breaker("fraud").unwrap().nodes.len() == 3
        });
        redis.restart();
    }
    assert!(nodes.are_all_running());
}
