//! Reads the result CSV that each language's benchmarks write.

use anyhow::{Context, Result, ensure};
use std::path::Path;

const HEADER: [&str; 5] = ["case", "threads", "ours_ns", "peer", "peer_ns"];

pub struct Row {
    pub case: String,
    pub thread_count: u32,
    /// halfopen's wall time per iteration.
    pub ours_ns: f64,
    pub fastest_peer: Option<PeerResult>,
}

pub struct PeerResult {
    pub name: String,
    pub time_ns: f64,
}

impl PeerResult {
    /// Returns `time_ns / ours_ns`, rounded down to one decimal so that a missed target is never
    /// displayed as met.
    pub fn compute_speedup(&self, ours_ns: f64) -> f64 {
        (self.time_ns / ours_ns * 10.0).floor() / 10.0
    }
}

pub fn read_rows(path: &Path) -> Result<Vec<Row>> {
    parse_file(path).with_context(|| format!("cannot read {}", path.display()))
}

fn parse_file(path: &Path) -> Result<Vec<Row>> {
    let mut reader = csv::Reader::from_path(path)?;
    ensure!(reader.headers()? == HEADER.as_slice(), "expected the header {}", HEADER.join(","));
    let rows = reader.deserialize::<(String, u32, f64, String, Option<f64>)>().map(|record| {
        let (case, thread_count, ours_ns, name, peer_ns) = record?;
        ensure!(ours_ns > 0.0, "ours_ns of {case} must be positive, got {ours_ns}");
        let fastest_peer = peer_ns.map(|time_ns| PeerResult { name, time_ns });
        Ok(Row { case, thread_count, ours_ns, fastest_peer })
    });
    rows.collect()
}
