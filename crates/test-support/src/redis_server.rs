//! Launches `redis-server` on a loopback port.

use crate::ports::find_free_port;
use crate::wait::wait_until;
use halfopen::cluster::Operator;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, fs};
use tempfile::TempDir;

/// A server process, which is killed on drop.
pub struct RedisServer {
    /// The TCP port on 127.0.0.1.
    pub port: u16,
    options: String,
    process: Child,
    directory: TempDir,
}

impl RedisServer {
    /// Starts a server with the default options.
    pub fn start() -> Self {
        Self::start_with_options("")
    }

    /// Starts a server with command-line `options`, which are split at whitespace.
    pub fn start_with_options(options: &str) -> Self {
        let (port, directory) = (find_free_port(), TempDir::new().unwrap());
        let options = format!("--port {port} {options}");
        let process = spawn_server(&options, directory.path());
        Self { port, options, process, directory }
    }

    /// Returns `redis://127.0.0.1:PORT`.
    pub fn get_url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// Returns the server's working directory.
    pub fn get_directory(&self) -> &Path {
        self.directory.path()
    }

    /// Opens a connection as the default user.
    pub fn open_connection(&self) -> redis::Connection {
        redis::Client::open(self.get_url()).unwrap().get_connection().unwrap()
    }

    /// Connects an `Operator` as the default user.
    pub fn connect_operator(&self) -> Operator {
        Operator::connect(&self.get_url()).unwrap()
    }

    /// Sends `command`, split at spaces, on a new connection.
    #[track_caller]
    pub fn run_command<T: redis::FromRedisValue>(&self, command: &str) -> T {
        let arguments: Vec<_> = command.split(' ').collect();
        redis::Cmd::new().arg(arguments).query(&mut self.open_connection()).unwrap()
    }

    /// Returns the number that follows `label` in the output of `INFO`.
    pub fn read_info_value(&self, label: &str) -> f64 {
        let info: String = self.run_command("INFO everything");
        let (_, suffix) = info.split_once(label).unwrap_or_else(|| panic!("no {label} in INFO"));
        suffix.split([',', '\r']).next().unwrap().parse().unwrap()
    }

    /// Sends `SIGSTOP`: connections stay open, and requests get no response.
    pub fn pause(&self) {
        self.send_signal(libc::SIGSTOP);
    }

    /// Sends `SIGCONT`.
    pub fn resume(&self) {
        self.send_signal(libc::SIGCONT);
    }

    /// Sends `SIGKILL`, and waits for the process to exit.
    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    /// Kills the server and starts it on the same port. Only data written by `SAVE` survives.
    pub fn restart(&mut self) {
        self.kill();
        self.process = spawn_server(&self.options, self.directory.path());
    }

    #[allow(unsafe_code)]
    fn send_signal(&self, signal: i32) {
        // SAFETY: `kill` takes no pointers.
        assert_eq!(unsafe { libc::kill(self.process.id().cast_signed(), signal) }, 0);
    }
}

impl Drop for RedisServer {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Redis is a multi-call binary that selects its mode by `argv[0]`. The default program is
/// `redis-check-rdb`, because its Debian package installs no daemon. `REDIS_SERVER` names another
/// program, such as `valkey-server`.
fn spawn_server(options: &str, directory: &Path) -> Child {
    let log_path = directory.join("log");
    let program = env::var("REDIS_SERVER").unwrap_or("redis-check-rdb".to_owned());
    let mut process = Command::new(&program)
        .arg0("redis-server")
        .args(["--bind", "127.0.0.1", "--save", ""])
        .args(options.split_whitespace())
        .current_dir(directory)
        .stdin(Stdio::null())
        .stdout(fs::File::create(&log_path).unwrap())
        .spawn()
        .unwrap_or_else(|error| panic!("cannot run {program}: {error}; run `make redis-server`"));
    wait_until("redis-server is ready", || {
        let log = fs::read_to_string(&log_path).unwrap();
        assert!(process.try_wait().unwrap().is_none(), "redis-server exited:\n{log}");
        ["Ready to accept", "Loading RDB"].into_iter().any(|message| log.contains(message))
    });
    process
}
