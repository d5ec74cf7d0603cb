//! `halfopen play`.

use crate::support::{Terminal, WorkingDirectory, assert_contains_all};

#[test]
fn key_presses_drive_breaker_through_all_states() {
    let terminal = Terminal::spawn_command("play --set min_calls=4 --set open_for=3s");
    terminal.wait_for_screen(&["[ CLOSED ]", "q quit"]);
    terminal.send_keys("Space s s f n").wait_for_screen(&["PAUSED", "1 of 3 calls failed"]);
    terminal.send_keys("f n").wait_for_screen(&["[ OPEN ]", "2 of 4 calls failed"]);
    terminal.send_keys("n n n s").wait_for_screen(&["[ HALF-OPEN ]", "1 of 1 sent"]);
    terminal.send_keys("n").wait_for_screen(&["[ CLOSED ]", "1 of 1 probes passed"]);
    terminal.send_keys(&"Up ".repeat(10)).send_keys(&"n ".repeat(5));
    terminal.wait_for_screen(&["100% of attempts"]);
    terminal.wait_for_screen(&["0.0", "x ■■■■■■■■■■■■■■■■■■■■■■■"]);
    terminal.send_keys("q").wait_for_screen(&["exit 0"]);
}

#[test]
fn requires_terminal_and_rejects_json_flag() {
    let directory = WorkingDirectory::new();
    assert_contains_all(&directory.expect_error("play", 1), &["must be a terminal"]);
    assert_contains_all(&directory.expect_error("play --json", 2), &["does not support --json"]);
}
