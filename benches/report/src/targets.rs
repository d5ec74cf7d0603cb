//! Each case's target speedup over the fastest peer.

/// Returns `None` if `case`, such as `breaker/count/fail10`, has no target.
pub fn get_target_speedup(language: &str, case: &str, thread_count: u32) -> Option<f64> {
    let (group, load) = case.rsplit_once('/')?;
    let (one_thread_target, two_thread_target) = match (language, load) {
        _ if group.starts_with("policy/stack") || group.starts_with("keyed/") => (2.0, 2.0),
        ("rust", "healthy") => (10.0, 20.0),
        ("rust", "fail1" | "fail10") => (5.0, 8.0),
        ("rust", "fail40") => (2.0, 2.0),
        ("rust", "open") => (5.0, 5.0),
        ("rust", "from-c") | ("java", "wrapped") => (3.0, 8.0),
        ("go", "healthy" | "wrapped") => (4.0, 8.0),
        ("java", "healthy") => (2.0, 5.0),
        (_, "fail10" | "open") => (2.0, 3.0),
        _ => return None,
    };
    Some(match thread_count {
        1 => one_thread_target,
        2 => two_thread_target,
        _ => two_thread_target / 2.0,
    })
}
