//! The cluster commands, with a real Redis server and real breakers.

use crate::support::{
    ClusterFixture, Terminal, WorkingDirectory, assert_contains_all, wait_for_text,
};
use halfopen::Outcome;
use serde_json::Value;
use std::fs;

#[test]
fn overrides_apply_to_every_node() {
    let cluster = ClusterFixture::new();
    assert_contains_all(&cluster.run_command("status"), &["No node has reported"]);
    let nodes = ["pod-a", "pod-b"].map(|name| cluster.start_node(name));
    let get_states = || format!("{} {}.", nodes[0].state(), nodes[1].state());
    nodes[0].try_acquire().unwrap().record(Outcome::Failure);
    wait_for_text(&["fraud", "2 closed", "1 of 1"], || cluster.run_command("status"));

    assert_contains_all(
        &cluster.run_command("force-open fraud --for 10m"),
        &["forced open for 10m", "of 2 nodes"],
    );
    wait_for_text(&["forced_open forced_open."], get_states);
    wait_for_text(&["is forced open for 9m", "pod-b   forced_open"], || {
        cluster.run_command("status fraud")
    });
    assert_contains_all(
        &cluster.run_command("force-closed fraud"),
        &["forced closed until a reset"],
    );
    wait_for_text(&["forced_closed forced_closed."], get_states);
    assert_contains_all(&cluster.run_command("reset fraud"), &["is reset"]);
    wait_for_text(&["closed closed."], get_states);
    wait_for_text(&["2 closed"], || cluster.run_command("status"));
    let status: Value = serde_json::from_str(&cluster.run_command("status --json")).unwrap();
    assert_eq!(status["breakers"][0]["order"], Value::Null);
}

#[test]
fn unknown_breaker_name_requires_ahead_flag() {
    let cluster = ClusterFixture::new();
    let _node = cluster.start_node("pod-a");
    assert_contains_all(
        &cluster.run_command("force-open fruad"),
        &["error: no node", "available breakers: fraud"],
    );
    assert!(!cluster.run_command("status").contains("fruad"));
    assert_contains_all(&cluster.run_command("force-open ledger --ahead"), &["0 of 0 nodes"]);
    assert_contains_all(&cluster.run_command("status"), &["ledger", "forced open until a reset"]);
}

#[test]
fn watch_shows_state_changes() {
    let cluster = ClusterFixture::new();
    let node = cluster.start_node("pod-a");
    let directory = WorkingDirectory::new();
    let mut command =
        directory.create_command(&format!("status --watch --json --cluster {}", cluster.url));
    let output_file = fs::File::create(directory.get_path("status.jsonl")).unwrap();
    let mut json_watcher = command.stdout(output_file).spawn().unwrap();
    let terminal = Terminal::spawn_command(&format!("status --watch --cluster {}", cluster.url));
    terminal.wait_for_screen(&["1 closed"]);
    node.force_open();
    terminal.wait_for_screen(&["1 forced_open"]);
    wait_for_text(&["\"forced_open\""], || directory.read_file("status.jsonl"));
    json_watcher.kill().and_then(|()| json_watcher.wait()).unwrap();
    terminal.send_keys("q").wait_for_screen(&["exit 0"]);
}

#[test]
fn error_messages_omit_password() {
    let cluster = ClusterFixture::new();
    let (url, wrong_password_url) = (&cluster.url, cluster.url.replace("@", "-not@"));
    assert_contains_all(&cluster.run_command("status --help"), &["HALFOPEN_CLUSTER"]);
    for args in [
        format!("status --cluster {wrong_password_url}"),
        format!("status --cluster x{url}"),
        format!("status {url}"),
        format!("reset fraud {url}"),
        format!("force-open fraud --for {url}"),
        format!("check {url}"),
        url.clone(),
    ] {
        assert_contains_all(&cluster.run_command(&args), &["error: "]);
    }
}
