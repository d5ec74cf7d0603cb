//! Runs the command in a pseudo-terminal, through tmux.

use super::assertions::wait_for_text;
use std::path::PathBuf;
use std::process::{self, Command};
use std::{env, fs};

/// A private tmux server with one 80x24 pane. It prints `exit CODE` when the command exits.
pub struct Terminal {
    socket_path: PathBuf,
}

impl Terminal {
    pub fn spawn_command(args: &str) -> Self {
        // The path of a Unix socket is limited to about 100 bytes.
        let socket_name = format!("halfopen-{}-{}", process::id(), fastrand::u32(..));
        let terminal = Self { socket_path: env::temp_dir().join(socket_name) };
        let script = format!("\"$0\" {args}; echo exit $?; sleep 60");
        let session_args = ["-f", "/dev/null", "new-session", "-d", "-x", "80", "-y", "24"];
        let shell_args = ["sh", "-c", &script, env!("CARGO_BIN_EXE_halfopen")];
        terminal.run_tmux(session_args.into_iter().chain(shell_args));
        terminal
    }

    /// `keys` are tmux key names, separated by whitespace.
    pub fn send_keys(&self, keys: &str) -> &Self {
        self.run_tmux(["send-keys"].into_iter().chain(keys.split_whitespace()));
        self
    }

    #[track_caller]
    pub fn wait_for_screen(&self, expected: &[&str]) {
        wait_for_text(expected, || self.run_tmux(["capture-pane", "-p"]));
    }

    fn run_tmux<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> String {
        let output = Command::new("tmux").arg("-uS").arg(&self.socket_path).args(args).output();
        let output = output.expect("cannot run tmux; `make test-cli` installs it");
        String::from_utf8_lossy(&output.stdout).into()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.run_tmux(["kill-server"]);
        let _ = fs::remove_file(&self.socket_path);
    }
}
