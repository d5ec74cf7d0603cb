//! The soak switch: `HALFOPEN_SOAK=1` selects the full iteration counts.

use std::env;

/// Returns whether `HALFOPEN_SOAK` is `1`.
pub fn is_soak_enabled() -> bool {
    env::var_os("HALFOPEN_SOAK").is_some_and(|value| value == "1")
}

/// Returns `soak_count` in a soak run, and `default_count` otherwise.
pub fn scale_count<T>(default_count: T, soak_count: T) -> T {
    if is_soak_enabled() { soak_count } else { default_count }
}
