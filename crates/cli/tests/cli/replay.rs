//! `halfopen replay`.

use crate::support::{WorkingDirectory, assert_contains_all};
use serde_json::{Value, json};

/// 2025-03-01T09:00:00Z.
const START_UNIX_SECONDS: u64 = 1_740_819_600;
const POLICY_FLAGS: &str = "--set consecutive_failures=3 --set open_for=10s";

/// Generates one call per second for 60 s. The calls at seconds 10 to 24 fail.
fn generate_rows(format_row: impl Fn(u64, bool) -> String) -> Vec<String> {
    (0..60).map(|second| format_row(second, (10..25).contains(&second))).collect()
}

fn generate_log(header: &str, format_row: impl Fn(u64, bool) -> String) -> String {
    format!("{header}{}\n", generate_rows(format_row).join("\n"))
}

fn to_http_status(failed: bool) -> u16 {
    if failed { 503 } else { 200 }
}

fn format_csv_row(second: u64, failed: bool) -> String {
    format!("{},{},100", START_UNIX_SECONDS + second, to_http_status(failed))
}

fn generate_csv_log() -> String {
    generate_log("time,status,duration_ms\n", format_csv_row)
}

fn replay_log(log: impl AsRef<[u8]>, flags: &str) -> Value {
    WorkingDirectory::new()
        .with_file("log", log)
        .run_json(&format!("replay log {POLICY_FLAGS} {flags}"))["policies"][0]
        .take()
}

fn expect_replay_error(log: &str, flags: &str) -> String {
    WorkingDirectory::new().with_file("log", log).expect_error(&format!("replay log {flags}"), 1)
}

#[test]
fn reports_trip_time_cause_and_rejected_calls() {
    // The breaker opens at 12.1 s. The probe at 23 s fails, and the probe at 34 s succeeds.
    let open_interval = json!({
        "opened": "2025-03-01T09:00:12.100Z", "closed": "2025-03-01T09:00:34.100Z", "key": null,
        "rule": "consecutive_failures", "why": "3 failed consecutively", "failed_rounds": 1,
    });
    let expected = json!({
        "name": "your policy", "trips": 1, "seconds_open": 22.0, "failures_spared": 11,
        "good_calls_refused": 9, "good_calls_timed_out": 0, "episodes": [open_interval],
    });
    assert_eq!(replay_log(generate_csv_log(), ""), expected);
    assert_eq!(replay_log(generate_csv_log(), "--set timeout=50ms")["good_calls_timed_out"], 6);
}

#[test]
fn equivalent_logs_give_same_result_in_every_format() {
    let to_status_word = |failed| if failed { "ERROR" } else { "Ok" };
    let logs = [
        (
            format!("\u{feff}Calls in March\n\n{}\n,,\n", generate_csv_log()).replace('\n', "\r\n"),
            "",
        ),
        (generate_csv_log().replace('\n', "\r"), ""),
        (generate_csv_log().replace(',', "\t"), ""),
        (generate_csv_log() + "time,status,duration_ms\n", ""),
        (
            generate_log("Timestamp;Outcome;Latency (s)\n", |second, failed| {
                format!("2025-03-01 09:00:{second:02};{};0,1", to_status_word(failed))
            }),
            "",
        ),
        (
            generate_log("ts,ok,took\n", |second, failed| {
                format!("2025-03-01T10:00:{second:02}+01:00,{},100ms", !failed)
            }),
            "",
        ),
        (
            generate_log("a,b,c\n", |second, failed| {
                format!("{}100,{},0.1", START_UNIX_SECONDS + second, if failed { 14 } else { 5 })
            }),
            "--time a --status b --duration c --duration-unit s --time-is-end --grpc",
        ),
        (
            generate_log("time,status,durationUs\n", |second, failed| {
                format!("01/03/2025-09:00:{second:02},{},1e5", if failed { "down" } else { "up" })
            }),
            "--time-format %d/%m/%Y-%H:%M:%S --success up --failure down",
        ),
        (
            generate_log("", |second, failed| {
                json!({"@timestamp": (START_UNIX_SECONDS + second) * 1_000_000_000, "msg": "a \"b\"", "http": {"status_code": to_http_status(failed)}, "duration": "0.1s"})
                    .to_string()
            }),
            "",
        ),
    ];
    let expected = replay_log(generate_csv_log(), "");
    for (log, flags) in logs {
        assert_eq!(replay_log(&log, flags), expected, "{log}");
    }
    let utf16_log: Vec<_> = format!("\u{feff}{}", generate_csv_log())
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(replay_log(utf16_log, ""), expected);
}

#[test]
fn sorts_rows_within_reorder_limit() {
    let format_row = |index: u64| {
        format!(
            "{},{}",
            START_UNIX_SECONDS * 1000 + index * 10,
            to_http_status(index % 3000 > 2000)
        )
    };
    let permute_log = |permute_index: &dyn Fn(u64) -> u64| {
        (0..12_800)
            .map(|index| format_row(permute_index(index)))
            .fold("time,status".to_owned(), |log, row| log + "\n" + &row)
    };
    let sorted = replay_log(permute_log(&|index| index), "");
    assert_eq!(sorted["trips"], 4);
    assert_eq!(
        replay_log(permute_log(&|index| index / 100 * 100 + 99 - index % 100), "--reorder 99"),
        sorted
    );
    let log_with_late_row = permute_log(&|index| if index == 9000 { 0 } else { index });
    assert_contains_all(
        &expect_replay_error(&log_with_late_row, "--reorder 99"),
        &["log:9002:", "raise --reorder"],
    );
}

#[test]
fn keys_have_separate_breakers_and_are_escaped_in_html() {
    let format_tenant_rows = |second, failed| {
        format!(
            "{0},{1},<b>noisy\n{0},200,quiet",
            START_UNIX_SECONDS + second,
            to_http_status(failed)
        )
    };
    let directory = WorkingDirectory::new()
        .with_file("log", generate_log("time,status,tenant\n", format_tenant_rows));
    let report =
        &directory.run_json(&format!("replay log {POLICY_FLAGS} --report a.html"))["policies"][0];
    assert_eq!((&report["trips"], &report["episodes"][0]["key"]), (&json!(1), &json!("<b>noisy")));
    let html = directory.read_file("a.html");
    assert!(html.contains("&lt;b&gt;noisy") && !html.contains("<b>"));
    assert_eq!(
        directory.run_json(&format!("replay log {POLICY_FLAGS} --key="))["policies"][0]["trips"],
        0
    );
    assert_contains_all(&directory.expect_error("replay log --report log", 1), &["overwrite"]);
}

#[test]
fn compares_policies_across_config_files() {
    let directory = WorkingDirectory::new()
        .with_file("log", generate_csv_log())
        .with_file("a.toml", "[policies.x]\nfailure_count = 2\n[policies.y]")
        .with_file("b.toml", "[policies.x]\nfailure_count = 99");
    let report = &directory.run_json("replay log a.toml b.toml -p x")["policies"];
    let get_name_and_trips = |index: usize| {
        (report[index]["name"].as_str().unwrap(), report[index]["trips"].as_u64().unwrap())
    };
    assert_eq!(
        [get_name_and_trips(0), get_name_and_trips(1)],
        [("x (a.toml)", 1), ("x (b.toml)", 0)]
    );
    assert_contains_all(
        &directory.expect_error("replay log a.toml -p z", 1),
        &["available policies: x, y"],
    );
}

#[test]
fn invalid_row_error_includes_line_number() {
    for (invalid_row, expected_message) in [
        ("yesterday,200,1", "time \"yesterday\""),
        ("17,200,1", "--time-unit"),
        ("1740819600,0,1", "--failure"),
        ("1740819600,200,-1", "duration \"-1\""),
        ("1740819600,200", "found 2"),
        ("1740819600,200,1,500", "found 4"),
        ("1740819600,200,\"1", "unterminated quoted cell"),
    ] {
        let mut rows = generate_rows(format_csv_row);
        rows.splice(5..5, [String::new(), invalid_row.to_owned()]);
        for newline in ["\n", "\r\n"] {
            let log = format!("time,status,duration_ms{newline}{}", rows.join(newline));
            assert_contains_all(&expect_replay_error(&log, ""), &["log:8: ", expected_message]);
        }
    }
    let json = "{\"time\": 1740819600, \"status\": 200}\n\n{\"time\": 17";
    assert_contains_all(&expect_replay_error(json, ""), &["log:3: "]);
    assert_contains_all(&expect_replay_error(&format!("// exported\n{json}"), ""), &["log:1: "]);
    assert_contains_all(&expect_replay_error("[\n  {\n", ""), &["JSON Lines"]);
    let report = WorkingDirectory::new().with_file("log", json).run_json("replay log --skip-bad");
    assert_eq!((&report["calls"], &report["skipped"]), (&json!(1), &json!(1)));
}

#[test]
fn rejects_ambiguous_columns_and_empty_logs() {
    assert_contains_all(
        &expect_replay_error("when,status\n1,200", ""),
        &["--time to one of: when, status"],
    );
    assert_contains_all(
        &expect_replay_error("time,status,outcome\n1,200,ok", ""),
        &["--status to one of: status, outcome"],
    );
    assert_contains_all(
        &expect_replay_error("time,status,latency\n1740819600,200,5", ""),
        &["--duration-unit"],
    );
    assert_contains_all(&expect_replay_error("time,status\n", ""), &["no valid rows"]);
    assert_contains_all(&expect_replay_error("", ""), &["empty"]);
}
