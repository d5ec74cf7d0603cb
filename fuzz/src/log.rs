//! Fuzzes `halfopen replay`. The first two input bytes select flags, and the rest is the call log.

use crate::command::output::CommandOutput;
use crate::command::replay;
use clap::{Args, Command, FromArgMatches};
use std::{env, fs, process};

/// Bit `n` of the first two bytes enables `FLAGS[n]`.
const FLAGS: [&str; 12] = [
    "--skip-bad",
    "--reorder=1",
    "--time-is-end",
    "--grpc",
    "--time-unit=ms",
    "--duration-unit=s",
    "--set=consecutive_failures=1",
    "--failure=x",
    "--time-format=%d/%b/%Y:%H:%M:%S %z",
    "--status=a.b",
    "--set=max_keys=1",
    "--set=bulkhead=1",
];

pub fn run(bytes: &[u8]) {
    let Some((flag_bytes, log)) = bytes.split_first_chunk() else { return };
    let flag_mask = u16::from_le_bytes(*flag_bytes);
    let flags = (0..FLAGS.len()).filter(|bit| flag_mask >> bit & 1 == 1).map(|bit| FLAGS[bit]);
    let log_path = env::temp_dir().join(format!("halfopen-fuzz-{}.log", process::id()));
    let report_path = log_path.with_extension("html");
    let (log_path, report_path) = (log_path.to_str().unwrap(), report_path.to_str().unwrap());
    let args = ["replay", log_path, "--report", report_path].into_iter().chain(flags);
    let command = replay::Args::augment_args(Command::new("replay"));
    let matches = command.try_get_matches_from(args).unwrap();

    fs::write(log_path, log).unwrap();
    let result = replay::run_command(&replay::Args::from_arg_matches(&matches).unwrap());
    fs::remove_file(log_path).unwrap();
    match result {
        Err(error) => {
            let message = format!("{error:#}");
            assert!(message.contains(log_path), "the error does not name the log file: {message}");
        }
        Ok(CommandOutput { text, json }) => {
            let html = fs::read_to_string(report_path).unwrap();
            fs::remove_file(report_path).unwrap();
            let is_control = |c: char| c.is_control() && c != '\n';
            assert!(!text.contains(is_control), "unescaped control character in {text:?}");
            assert!(!html.contains("<script"), "unescaped markup in the HTML report");
            assert!(json.is_object());
        }
    }
}
