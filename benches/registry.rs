//! The per-policy cost of a large config file: load, reload and scrape time, and memory.

use crate::harness::{Suite, write_table};
use halfopen::Registry;
use std::fs;
use std::hint::black_box;
use std::time::Instant;

const SAMPLE_COUNT: usize = 5;

fn generate_config_text(policy_count: usize) -> String {
    let format_policy = |index| {
        format!("[policies.service-{index}]\ntimeout = \"{}ms\"\nattempts = 2\n", 100 + index)
    };
    let defaults = "[defaults]\nfailure_rate = \"40%\"\nopen_for = \"10s\"\n".to_owned();
    defaults + &(0..policy_count).map(format_policy).collect::<String>()
}

fn load_registry(config_text: &str) -> Registry {
    let registry = Registry::new();
    registry.load_text("halfopen.toml", config_text).unwrap();
    registry
}

/// Returns the median duration of `operation`, excluding the time to drop its result.
fn measure_micros<T>(operation: impl Fn() -> T) -> f64 {
    let mut durations = [(); SAMPLE_COUNT].map(|()| {
        let start = Instant::now();
        let _result = black_box(operation());
        start.elapsed()
    });
    durations.sort();
    durations[SAMPLE_COUNT / 2].as_secs_f64() * 1e6
}

/// Returns `None` except on Linux.
fn read_rss_kib() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()
}

pub fn run_cases(suite: &mut Suite) {
    if !suite.is_selected("registry") {
        return;
    }
    let registries = [1_000, 10_000].map(|policy_count| {
        let (config_text, initial_rss) = (generate_config_text(policy_count), read_rss_kib());
        let registry = load_registry(&config_text);
        let memory_kib =
            read_rss_kib().zip(initial_rss).map_or(f64::NAN, |(after, before)| after - before);
        (policy_count as f64, config_text, registry, memory_kib)
    });
    let rows = registries.iter().map(|(policy_count, config_text, registry, memory_kib)| {
        let totals = [
            measure_micros(|| load_registry(config_text)),
            measure_micros(|| registry.load_text("halfopen.toml", config_text).unwrap()),
            measure_micros(|| registry.metrics().to_string()),
            registry.metrics().to_string().len() as f64 / 1024.0,
            *memory_kib,
        ];
        let cells = totals.map(|total| format!("{:.1}", total / policy_count));
        [policy_count.to_string()].into_iter().chain(cells).collect()
    });
    let columns = ["Policies", "Load, µs", "Reload, µs", "Scrape, µs", "Page, KiB", "Memory, KiB"];
    write_table("registry", &columns, rows);
}
