//! Runs every dashboard query and alert rule in a real Prometheus, which scrapes the checkout
//! example and a service with injected faults.
//!
//! Usage: `halfopen-ops-check CHECKOUT_EXECUTABLE`

mod alerts;
mod dashboard;
mod faulty_service;
mod process;
mod prometheus;

use faulty_service::FaultyService;
use process::ChildGuard;
use prometheus::Prometheus;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

const EXAMPLE_TIMEOUT: Duration = Duration::from_mins(2);

fn main() {
    let executable = env::args().nth(1).expect("usage: halfopen-ops-check CHECKOUT_EXECUTABLE");
    let faulty_service = FaultyService::new();
    check_exposition_format(&faulty_service.run_round());

    let example = Command::new(executable).arg("127.0.0.1:0").stdout(Stdio::piped()).spawn();
    let mut example = ChildGuard(example.unwrap());
    let mut output = BufReader::new(example.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first_line = output.next().unwrap();
    let address = first_line.split('/').nth(2).expect("the example's first line has a metrics URL");
    let jobs = [("checkout", address), ("faulty", &faulty_service.serve_metrics())];
    let prometheus = Prometheus::start_server(jobs, alerts::ALERT_RULES);

    let start = Instant::now();
    while example.0.try_wait().unwrap().is_none() {
        assert!(
            start.elapsed() < EXAMPLE_TIMEOUT,
            "timed out after {EXAMPLE_TIMEOUT:?} waiting until the example is scraped and exits"
        );
        thread::sleep(Duration::from_millis(100));
    }
    assert!(example.0.wait().unwrap().success(), "example failed: {:#?}", Vec::from_iter(output));

    let query_count = dashboard::check_dashboard(&prometheus);
    let alert_count = alerts::check_alerts(&prometheus);
    println!("{query_count} dashboard queries returned the expected values");
    println!("{alert_count} alerts fired");
}

fn check_exposition_format(exposition: &str) {
    let mut command = Command::new("promtool");
    let mut promtool = command.args(["check", "metrics"]).stdin(Stdio::piped()).spawn().unwrap();
    promtool.stdin.take().unwrap().write_all(exposition.as_bytes()).unwrap();
    assert!(promtool.wait().unwrap().success(), "`promtool check metrics` failed:\n{exposition}");
}
