//! Launches and queries a Prometheus server on loopback.

use crate::process::ChildGuard;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader};
use std::process::{ChildStderr, Command, Stdio};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fs, thread};
use tempfile::TempDir;

pub const SCRAPES_PER_SECOND: f64 = 4.0;
/// Replaces the duration of every range selector.
pub const RATE_INTERVAL: &str = "2s";

/// A job name, and the address of its target.
type Job<'a> = (&'a str, &'a str);

/// One series of a query result.
#[derive(Debug)]
pub struct Series {
    pub labels: BTreeMap<String, String>,
    /// The maximum sample value.
    pub peak: f64,
}

impl Series {
    fn from_json(series: &Value) -> Self {
        let samples = series["values"].as_array().unwrap().iter();
        let values = samples.map(|sample| sample[1].as_str().unwrap().parse().unwrap());
        let labels = serde_json::from_value(series["metric"].clone()).unwrap();
        Self { labels, peak: values.fold(f64::NAN, f64::max) }
    }

    /// Returns `""` for an absent label, as PromQL does.
    pub fn get_label(&self, name: &str) -> &str {
        self.labels.get(name).map_or("", String::as_str)
    }
}

pub struct Prometheus {
    _process: ChildGuard,
    _directory: TempDir,
    address: String,
}

impl Prometheus {
    /// Starts a server that scrapes `jobs` and evaluates `rules` with shortened durations.
    pub fn start_server(jobs: [Job<'_>; 2], rules: &str) -> Self {
        let directory = TempDir::new().unwrap();
        fs::write(directory.path().join("prometheus.yml"), create_config(jobs)).unwrap();
        fs::write(directory.path().join("rules.yml"), shorten_durations(rules)).unwrap();
        let child = Command::new("prometheus")
            .args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"])
            .arg("--web.listen-address=127.0.0.1:0")
            .current_dir(&directory)
            .stderr(Stdio::piped())
            .spawn();
        let mut process = ChildGuard(child.expect("cannot run prometheus"));
        let address = wait_for_address(process.0.stderr.take().unwrap());
        Self { _process: process, _directory: directory, address }
    }

    /// Evaluates `query` over the last five minutes.
    pub fn query_peaks(&self, query: &str) -> Vec<Series> {
        let end_seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + 1;
        let (start, end) = ((end_seconds - 300).to_string(), end_seconds.to_string());
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent = config.timeout_global(Some(Duration::from_mins(1))).build().new_agent();
        let mut response = agent
            .post(format!("http://{}/api/v1/query_range", self.address))
            .send_form([("query", query), ("start", &start), ("end", &end), ("step", "0.1")])
            .unwrap();
        let body: Value = serde_json::from_reader(response.body_mut().as_reader()).unwrap();
        let result = body["data"]["result"].as_array();
        let result = result.unwrap_or_else(|| panic!("query {query} failed: {body}"));
        result.iter().map(Series::from_json).collect()
    }
}

/// The first job's `_bucket` series are renamed to `_histogram`, as Micrometer exports them.
fn create_config(jobs: [Job<'_>; 2]) -> String {
    let interval = format!("{}ms", 1000.0 / SCRAPES_PER_SECOND);
    let scrape_configs = jobs.map(
        |(name, address)| json!({"job_name": name, "static_configs": [{"targets": [address]}]}),
    );
    let mut config = json!({
        "global": {"scrape_interval": interval, "evaluation_interval": interval},
        "rule_files": ["rules.yml"],
        "scrape_configs": scrape_configs,
    });
    config["scrape_configs"][0]["metric_relabel_configs"] = json!([{
        "source_labels": ["__name__"],
        "regex": "(.*)_bucket",
        "target_label": "__name__",
        "replacement": "${1}_histogram",
    }]);
    config.to_string()
}

/// Sets each `for` to 500 ms and each range to `RATE_INTERVAL`, so that alerts fire within the run.
fn shorten_durations(rules: &str) -> String {
    let shorten_line = |line: &str| match line.split_once("for: ") {
        Some((indent, _)) if indent.trim().is_empty() => format!("{indent}for: 500ms\n"),
        _ => line.replace("[5m]", &format!("[{RATE_INTERVAL}]")) + "\n",
    };
    rules.lines().map(shorten_line).collect()
}

/// Reads the server's log until it is ready, and returns its listen address.
fn wait_for_address(stderr: ChildStderr) -> String {
    const LISTEN_MESSAGE: &str = "\"Listening on\"";
    let (mut reader, mut log) = (BufReader::new(stderr), String::new());
    while !(log.contains(LISTEN_MESSAGE) && log.contains("Server is ready")) {
        assert!(reader.read_line(&mut log).unwrap() > 0, "prometheus exited at startup:\n{log}");
    }
    // A full pipe would block the server.
    thread::spawn(move || io::copy(&mut reader, &mut io::sink()));
    let (_, fields) = log.split_once(LISTEN_MESSAGE).unwrap();
    let (_, suffix) = fields.split_once("address=").unwrap();
    suffix.split_whitespace().next().unwrap().to_owned()
}
