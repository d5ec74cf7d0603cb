//! Times workloads on several threads with criterion, and writes the results to `target/bench`.

use criterion::{Criterion, SamplingMode};
use std::fmt::Write;
use std::sync::Barrier;
use std::time::{Duration, Instant};
use std::{fs, thread};

const SAMPLE_COUNT: usize = 11;

/// Runs the given number of iterations on the calling thread. Panics on an unexpected result.
pub type Workload = Box<dyn Fn(u64) + Sync>;

/// A peer library's name and its workload.
pub type Peer = (&'static str, Workload);

struct Row {
    case: String,
    thread_count: u64,
    ours_ns: f64,
    /// The name and the time of the fastest peer.
    peer: Option<(&'static str, f64)>,
}

pub struct Suite {
    criterion: Criterion,
    rows: Vec<Row>,
}

impl Suite {
    pub fn new() -> Self {
        let criterion = Criterion::default()
            .warm_up_time(Duration::from_millis(60))
            .measurement_time(Duration::from_millis(330))
            .sample_size(SAMPLE_COUNT)
            .nresamples(1001)
            .configure_from_args();
        Self { criterion, rows: Vec::new() }
    }

    /// Times halfopen's `workload`, then each of `peers`, and adds a result row.
    pub fn run_case(
        &mut self,
        case: &str,
        thread_count: u64,
        workload: Workload,
        peers: Vec<Peer>,
    ) {
        let mut measure = |library: &str, workload: &Workload| {
            self.measure_ns(&format!("{library} {case}/{thread_count}"), thread_count, workload)
        };
        let Some(ours_ns) = measure("halfopen", &workload) else { return };
        let peer = peers
            .into_iter()
            .filter_map(|(library, workload)| Some((library, measure(library, &workload)?)))
            .min_by(|a, b| a.1.total_cmp(&b.1));
        self.rows.push(Row { case: case.to_owned(), thread_count, ours_ns, peer });
    }

    /// Returns whether the command-line filter matches `name`. criterion does not expose its filter,
    /// so this runs a placeholder benchmark.
    pub fn is_selected(&mut self, name: &str) -> bool {
        self.measure_ns(name, 1, &|count| thread::sleep(Duration::from_micros(count))).is_some()
    }

    /// Returns the median wall time per iteration, or `None` if the filter excludes `name`.
    fn measure_ns(
        &mut self,
        name: &str,
        thread_count: u64,
        workload: &(dyn Fn(u64) + Sync),
    ) -> Option<f64> {
        let mut samples = Vec::new();
        let mut group = self.criterion.benchmark_group("peers");
        group.sampling_mode(SamplingMode::Flat).bench_function(name, |bencher| {
            // Triggers lazy initialisation outside the timed region.
            workload(0);
            bencher.iter_custom(|iteration_count| {
                let count_per_thread = iteration_count.div_ceil(thread_count);
                let elapsed = run_on_threads(thread_count, || workload(count_per_thread));
                samples.push(elapsed.as_nanos() as f64 / (count_per_thread * thread_count) as f64);
                elapsed
            });
        });
        group.finish();
        // The earlier samples are criterion's warm-up.
        let mut samples = samples.split_off(samples.len().checked_sub(SAMPLE_COUNT)?);
        samples.sort_by(f64::total_cmp);
        Some(samples[SAMPLE_COUNT / 2])
    }

    /// Prints the result rows, and writes them to `target/bench/rust.csv`.
    pub fn write_results(&self) {
        let mut csv = String::from("case,threads,ours_ns,peer,peer_ns\n");
        println!("\n{:44} threads   ours ns  {:17} peer ns   ratio", "case", "fastest peer");
        for Row { case, thread_count, ours_ns, peer } in &self.rows {
            print!("{case:44} {thread_count:7} {ours_ns:9.2}");
            write!(csv, "{case},{thread_count},{ours_ns:.2},").unwrap();
            match peer {
                Some((peer, peer_ns)) => {
                    println!("  {peer:17} {peer_ns:7.2} {:6.1}x", peer_ns / ours_ns);
                    writeln!(csv, "{peer},{peer_ns:.2}").unwrap();
                }
                None => {
                    println!();
                    csv.push_str(",\n");
                }
            }
        }
        write_output_file("rust.csv", &csv);
    }
}

/// Prints a Markdown table, and writes it to `target/bench/{name}.md` for the report tool.
pub fn write_table(name: &str, columns: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    let mut table = format!("| {} |\n|{}\n", columns.join(" | "), " --- |".repeat(columns.len()));
    table.extend(rows.into_iter().map(|row| format!("| {} |\n", row.join(" | "))));
    print!("\n{table}");
    write_output_file(&format!("{name}.md"), &table);
}

fn write_output_file(file_name: &str, contents: &str) {
    let output_directory = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/bench");
    fs::create_dir_all(output_directory).unwrap();
    fs::write(format!("{output_directory}/{file_name}"), contents).unwrap();
}

/// Runs `task` on each of `thread_count` threads. Returns the time from the earliest start to the
/// latest end.
pub fn run_on_threads(thread_count: u64, task: impl Fn() + Sync) -> Duration {
    let barrier = Barrier::new(thread_count as usize);
    let run_timed = || {
        barrier.wait();
        let start = Instant::now();
        task();
        start..Instant::now()
    };
    let intervals: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..thread_count).map(|_| scope.spawn(run_timed)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let start = intervals.iter().map(|interval| interval.start).min().unwrap();
    intervals.iter().map(|interval| interval.end).max().unwrap() - start
}
