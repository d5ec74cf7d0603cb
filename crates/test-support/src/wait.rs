//! Polls a condition, with a timeout.

use std::thread;
use std::time::{Duration, Instant};

/// Long enough for a heavily loaded machine. Only a failing test waits this long.
pub const WAIT_TIMEOUT: Duration = Duration::from_secs(30);

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Polls `condition` until it is true. Panics after [`WAIT_TIMEOUT`], with a message in which
/// `description` follows "waiting until".
#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        check_timeout(start, description);
        thread::sleep(POLL_INTERVAL);
    }
}

/// [`wait_until`] on tokio's timer.
#[cfg(feature = "tokio")]
pub async fn wait_until_async(description: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        check_timeout(start, description);
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

#[track_caller]
fn check_timeout(start: Instant, description: &str) {
    assert!(
        start.elapsed() < WAIT_TIMEOUT,
        "timed out after {WAIT_TIMEOUT:?} waiting until {description}"
    );
}
