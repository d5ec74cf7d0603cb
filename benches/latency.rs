//! Tail latency with 16 threads and 10% failures.

use crate::breaker::{BreakerAdapter, create_breaker, create_recloser};
use crate::breaker::{create_failsafe_consecutive, create_failsafe_time_window};
use crate::harness::{Suite, run_on_threads, write_table};
use std::sync::Mutex;
use std::time::Duration;

const THREAD_COUNT: u64 = 16;
const CALLS_PER_THREAD: u64 = 1_000_000;

pub fn run_cases(suite: &mut Suite) {
    if suite.is_selected("latency") {
        let rows = [
            measure_quantiles("halfopen, count", &create_breaker("window=100calls")),
            measure_quantiles("recloser, count", &create_recloser()),
            measure_quantiles("halfopen, time", &create_breaker("")),
            measure_quantiles("failsafe, time", &create_failsafe_time_window()),
            measure_quantiles("halfopen, consecutive", &create_breaker("consecutive_failures=50")),
            measure_quantiles("failsafe, consecutive", &create_failsafe_consecutive()),
        ];
        write_table("latency", &["", "p50", "p99", "p99.9", "p99.99", "p99.999", "Worst"], rows);
    }
}

/// Returns a table row: `label`, then one cell per quantile.
fn measure_quantiles(label: &str, breaker: &impl BreakerAdapter) -> Vec<String> {
    let (clock, latencies_by_thread) = (quanta::Clock::new(), Mutex::new(Vec::new()));
    run_on_threads(THREAD_COUNT, || {
        let time_call = |index| {
            let start = clock.raw();
            assert!(breaker.try_call(index % 10 == 9));
            clock.delta_as_nanos(start, clock.raw())
        };
        let latencies_ns: Vec<u64> = (0..CALLS_PER_THREAD).map(time_call).collect();
        latencies_by_thread.lock().unwrap().push(latencies_ns);
    });
    let mut latencies_ns = latencies_by_thread.into_inner().unwrap().concat();
    latencies_ns.sort_unstable();
    let cells = [0.5, 0.99, 0.999, 0.9999, 0.99999, 1.0].map(|quantile| {
        let index = ((latencies_ns.len() - 1) as f64 * quantile) as usize;
        format!("{:.1?}", Duration::from_nanos(latencies_ns[index])).replace(".0", "")
    });
    [label.to_owned()].into_iter().chain(cells).collect()
}
