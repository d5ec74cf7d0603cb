//! Benchmarks halfopen against peer libraries, through its public API and without LTO.
//!
//! The argument is a regular expression that selects cases: `make bench-rust CASES='count/.*/1$'`.

mod breaker;
mod cluster;
mod from_c;
mod harness;
mod keyed;
mod latency;
mod lifecycle;
mod policy;
mod registry;

fn main() {
    let mut suite = harness::Suite::new();
    // Runs first: it measures RSS growth, which reuse of freed memory would understate.
    registry::run_cases(&mut suite);
    breaker::run_cases(&mut suite);
    cluster::run_cases(&mut suite);
    keyed::run_cases(&mut suite);
    policy::run_cases(&mut suite);
    lifecycle::run_cases(&mut suite);
    suite.write_results();
    latency::run_cases(&mut suite);
}
