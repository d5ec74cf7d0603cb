//! Runs the node programs and simulates their dependency. `nodes/README.md` defines the protocol.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;
use std::{env, thread};

pub const LANGUAGES: [&str; 4] = ["rust", "c", "go", "java"];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum DependencyHealth {
    #[default]
    Up,
    Down,
    /// Never responds to the next call, and then changes to `Down`.
    Hanging,
}

/// The simulated dependency, and the calls and events that the nodes have reported to it.
#[derive(Default)]
pub struct Dependency {
    pub health: DependencyHealth,
    /// The time and node name of each call made while `health` was `Down`.
    pub failed_calls: Vec<(Instant, String)>,
    pub hung_call: Option<(Instant, String)>,
    pub served_nodes: BTreeSet<String>,
    pub node_states: BTreeMap<String, String>,
    /// The `(language, cause)` pairs of all reported events.
    pub reported_causes: BTreeSet<(&'static str, String)>,
}

impl Dependency {
    pub fn count_nodes_in_state(&self, state: &str) -> usize {
        self.node_states.values().filter(|node_state| *node_state == state).count()
    }

    /// Processes one line of a node program's output, and returns the response, if any.
    fn handle_line(&mut self, language: &'static str, line: &str) -> Option<&'static str> {
        match (&line.split(' ').collect::<Vec<_>>()[..], self.health) {
            (["call", node], DependencyHealth::Up) => {
                self.served_nodes.insert(node.to_string());
                return Some("ok\n");
            }
            (["call", node], DependencyHealth::Down) => {
                self.failed_calls.push((Instant::now(), node.to_string()));
                return Some("fail\n");
            }
            (["call", node], DependencyHealth::Hanging) => {
                (self.hung_call, self.health) =
                    (Some((Instant::now(), node.to_string())), DependencyHealth::Down);
            }
            (["event", node, to, cause], _) => {
                self.node_states.insert(node.to_string(), to.to_string());
                self.reported_causes.insert((language, cause.to_string()));
            }
            _ => panic!("unexpected output from the {language} node program: {line:?}"),
        }
        None
    }
}

#[derive(Default)]
pub struct NodeProcesses {
    dependency: Arc<Mutex<Dependency>>,
    children: BTreeMap<&'static str, Child>,
}

impl NodeProcesses {
    pub fn spawn_nodes(
        &mut self,
        language: &'static str,
        node_count: usize,
        settings: &str,
        env: &[(&str, &str)],
    ) {
        let build_directory = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/cluster");
        let mut command = Command::new(match language {
            "rust" => env!("CARGO_BIN_EXE_rust-nodes").to_owned(),
            "java" => "java".to_owned(),
            _ => format!("{build_directory}/{language}-nodes"),
        });
        if language == "java" {
            let classpath = format!("{build_directory}:{build_directory}/halfopen.jar");
            command.args(["--enable-native-access=ALL-UNNAMED", "-cp", &classpath, "Nodes"]);
        }
        let mut child = command
            .args([&node_count.to_string(), language, "cluster_name=fraud"])
            .args(settings.split_whitespace())
            .env("LD_LIBRARY_PATH", format!("{build_directory}/../lib"))
            .envs(env.iter().copied())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("cannot start the node program; `make test-cluster` builds it");
        let (mut stdin, stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let dependency = Arc::clone(&self.dependency);
        thread::spawn(move || {
            for line in BufReader::new(stdout).lines().map_while(Result::ok) {
                let response = dependency.lock().unwrap().handle_line(language, &line);
                // The write fails if the test has killed the process.
                _ = stdin.write_all(response.unwrap_or_default().as_bytes());
            }
        });
        self.children.insert(language, child);
    }

    pub fn lock_dependency(&self) -> MutexGuard<'_, Dependency> {
        self.dependency.lock().unwrap()
    }

    pub fn kill_nodes(&mut self, language: &str) {
        let mut child = self.children.remove(language).unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
    }

    pub fn are_all_running(&mut self) -> bool {
        self.children.values_mut().all(|child| child.try_wait().unwrap().is_none())
    }
}

impl Drop for NodeProcesses {
    fn drop(&mut self) {
        while let Some((&language, _)) = self.children.first_key_value() {
            self.kill_nodes(language);
        }
    }
}
