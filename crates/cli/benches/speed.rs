//! Times the release binary: `simulate` for a simulated hour, and `replay` for each log format.

use jiff::Timestamp;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const ROW_COUNT: u32 = 2_000_000;

/// The name and flags of each case.
const SIMULATE_CASES: [(&str, &str); 2] = [
    ("at 1,000 calls a second", ""),
    (
        "with 50 pods, and 2 s failures for 50 minutes",
        "--outage-for 50m --failure-latency 2s --latency 80ms --errors 2% --pods 50",
    ),
];

struct LoggedCall {
    end_time: Timestamp,
    status: u16,
    duration_ms: f64,
    tenant: u32,
}

struct ReplayCase {
    name: &'static str,
    header: &'static str,
    format_row: fn(&LoggedCall) -> String,
}

const REPLAY_CASES: [ReplayCase; 3] = [
    ReplayCase {
        name: "CSV, Unix times",
        header: "ts,status,duration_ms\n",
        format_row: |LoggedCall { end_time, status, duration_ms, .. }| {
            format!("{},{status},{duration_ms:.1}", end_time.as_millisecond())
        },
    },
    ReplayCase {
        name: "CSV, RFC 3339, 5,000 keys",
        header: "time,tenant,path,status,latency_ms\n",
        format_row: |LoggedCall { end_time, status, duration_ms, tenant }| {
            format!("{end_time},tenant-{tenant},\"/v1/score?a=1,2\",{status},{duration_ms:.1}")
        },
    },
    ReplayCase {
        name: "JSON Lines, nested, 5,000 keys",
        header: "",
        format_row: |LoggedCall { end_time, status, duration_ms, tenant }| {
            format!(
                r#"{{"time":"{end_time}","level":"info","msg":"called fraud","tenant":"tenant-{tenant}","http":{{"method":"POST","status":{status}}},"duration_ms":{duration_ms:.1}}}"#
            )
        },
    },
];

fn main() -> io::Result<()> {
    println!("| Case | Result |\n| --- | --- |");
    for (name, flags) in SIMULATE_CASES {
        let seconds =
            measure_median_seconds(format!("simulate --duration 1h {flags}").split_whitespace());
        println!("| `simulate` an hour {name} | {seconds:.2} s |");
    }
    let log_path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("calls.log");
    for case in &REPLAY_CASES {
        write_log(&log_path, case)?;
        let seconds =
            measure_median_seconds(["replay", "--time-is-end", &log_path.to_string_lossy()]);
        let million_rows_per_second = f64::from(ROW_COUNT) / seconds / 1e6;
        // Bold marks a result below the target of one million rows per second.
        let bold = if million_rows_per_second < 1.0 { "**" } else { "" };
        let result = format!("{million_rows_per_second:.2} million rows a second");
        println!("| `replay` {} | {bold}{result}{bold} |", case.name);
    }
    fs::remove_file(log_path)
}

/// Writes rows up to 200 ms out of order. Every tenth block of 50,000 rows is an outage.
fn write_log(path: &Path, case: &ReplayCase) -> io::Result<()> {
    let (mut file, mut rng) = (BufWriter::new(File::create(path)?), fastrand::Rng::new());
    file.write_all(case.header.as_bytes())?;
    for row_index in 0..ROW_COUNT {
        let failure_rate = if row_index / 50_000 % 10 == 5 { 0.9 } else { 0.01 };
        let end_micros = 1_740_000_000_000_000 + i64::from(row_index) * 500 + rng.i64(0..200_000);
        let call = LoggedCall {
            end_time: Timestamp::from_microsecond(end_micros).map_err(io::Error::other)?,
            status: if rng.f64() < failure_rate { 503 } else { 200 },
            duration_ms: -(1.0 - rng.f64()).ln() * 40.0,
            tenant: rng.u32(..5000),
        };
        writeln!(file, "{}", (case.format_row)(&call))?;
    }
    file.flush()
}

/// Runs the command three times with `args`, and returns the median wall-clock time.
fn measure_median_seconds<'a>(args: impl IntoIterator<Item = &'a str>) -> f64 {
    let mut command = Command::new(env!("CARGO_BIN_EXE_halfopen"));
    command.args(args).stdout(Stdio::null());
    let mut samples = [(); 3].map(|()| {
        let start = Instant::now();
        assert!(command.status().is_ok_and(|status| status.success()), "{command:?} failed");
        start.elapsed().as_secs_f64()
    });
    samples.sort_by(f64::total_cmp);
    samples[1]
}
