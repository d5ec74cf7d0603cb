//! A password-protected Redis server, and breakers that use it.

use super::assertions::wait_for_text;
use super::working_directory::WorkingDirectory;
use halfopen::{Breaker, Window};
use halfopen_test_support::RedisServer;

const PASSWORD: &str = "correct-horse";

pub struct ClusterFixture {
    /// Includes the password.
    pub url: String,
    _server: RedisServer,
}

impl ClusterFixture {
    pub fn new() -> Self {
        let server = RedisServer::start_with_options(&format!("--requirepass {PASSWORD}"));
        Self { url: server.get_url().replace("//", &format!("//:{PASSWORD}@")), _server: server }
    }

    /// Creates a breaker named `fraud`, and waits until `status` lists its node.
    pub fn start_node(&self, node_name: &str) -> Breaker {
        let builder = Breaker::builder().cluster(&*self.url).cluster_name("fraud");
        let breaker = builder.cluster_node(node_name).window(Window::Calls(50)).build().unwrap();
        wait_for_text(&[node_name], || self.run_command("status --json"));
        breaker
    }

    /// Returns standard output and standard error, and asserts that neither contains the password.
    pub fn run_command(&self, args: &str) -> String {
        let directory = WorkingDirectory::new();
        let output =
            directory.create_command(args).env("HALFOPEN_CLUSTER", &self.url).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!text.contains(PASSWORD), "the output contains the password:\n{text}");
        text
    }
}
