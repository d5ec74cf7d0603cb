//! Runs the command in a temporary directory.

use serde_json::Value;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

/// Every `args` parameter is split at whitespace.
pub struct WorkingDirectory(TempDir);

impl WorkingDirectory {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with_file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.get_path(name), content).unwrap();
        self
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.get_path(name)).unwrap()
    }

    pub fn create_command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_halfopen"));
        command.args(args.split_whitespace()).current_dir(&self.0).env_remove("HALFOPEN_CLUSTER");
        command
    }

    /// Asserts that the command succeeds, and returns its standard output.
    #[track_caller]
    pub fn run_text(&self, args: &str) -> String {
        let output = self.create_command(args).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn run_json(&self, args: &str) -> Value {
        serde_json::from_str(&self.run_text(&format!("{args} --json"))).unwrap()
    }

    /// Asserts that the command exits with `exit_code` and an empty standard output, and returns
    /// its standard error.
    #[track_caller]
    pub fn expect_error(&self, args: &str, exit_code: i32) -> String {
        let output = self.create_command(args).output().unwrap();
        assert_eq!(output.status.code(), Some(exit_code), "{output:?}");
        assert!(output.stdout.is_empty(), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }
}
