//! Each typed builder method is equivalent to the setting with the same name.

use halfopen::{Breaker, Builder, Config, Percent, Window};
use halfopen_test_support::{MILLISECOND, NANOSECOND, SECOND};
use std::time::Duration;

/// Compares `Debug` output, which includes every setting and any deferred error.
#[track_caller]
fn assert_matches_setting(builder: Builder, name: &str, text: &str) {
    let mut config = Config::default();
    config.set(name, text).unwrap();
    assert_eq!(format!("{builder:?}"), format!("{:?}", Builder::from(config)));
    assert_ne!(format!("{builder:?}"), format!("{:?}", Breaker::builder()));
}

/// Checks `method(value)` against `set("method", text)`.
macro_rules! assert_methods_match_settings {
    ($($method:ident($value:expr) = $text:literal,)*) => {
        $(assert_matches_setting(Breaker::builder().$method($value), stringify!($method), $text);)*
    };
}

#[test]
fn each_method_sets_the_setting_of_the_same_name() {
    assert_methods_match_settings! {
        failure_rate(Percent(12.5)) = "12.5%",
        failure_rate(Percent(0.01)) = "0.01%",
        failure_rate(Percent(0.07 * 100.0)) = "7%",
        failure_rate(None) = "off",
        slow_rate(Percent(100.0)) = "100%",
        slow_rate(None) = "off",
        slow_after(MILLISECOND / 4) = "250us",
        slow_after(None) = "off",
        failure_count(7) = "7",
        failure_count(None) = "off",
        consecutive_failures(1_000_000) = "1000000",
        consecutive_failures(None) = "off",
        consecutive_within(SECOND * 90) = "90s",
        consecutive_within(None) = "off",
        window(Window::Calls(1_000_000)) = "1000000calls",
        window(Window::Time(MILLISECOND * 1500)) = "1500ms",
        buckets(3600) = "3600",
        min_calls(3) = "3",
        quiet_calls(9) = "9",
        quiet_calls(None) = "off",
        open_for(SECOND * 86_400 * 30) = "30days",
        open_for(SECOND * 86_400 * 30 - NANOSECOND) = "2591999999999999ns",
        open_backoff(1.5) = "1.5",
        open_max(SECOND * 60) = "1m",
        open_jitter(Percent(20.0)) = "20%",
        probes(1000) = "1000",
        probe_failures(2) = "2",
        probe_timeout(MILLISECOND) = "1ms",
        ramp(SECOND * 3) = "3s",
        ramp(None) = "off",
        hung_after(Duration::ZERO) = "0s",
        enforce(false) = "false",
    }
}

#[test]
fn out_of_range_value_fails_build_and_is_not_clamped() {
    let new_builder = Breaker::builder;
    for (builder, setting) in [
        (new_builder().failure_rate(Percent(f64::NAN)), "failure_rate"),
        (new_builder().failure_rate(Percent(0.0)), "failure_rate"),
        (new_builder().open_jitter(Percent(-1.0)), "open_jitter"),
        (new_builder().open_backoff(f64::INFINITY), "open_backoff"),
        (new_builder().open_for(Duration::MAX), "open_for"),
        (new_builder().window(Window::Calls(0)), "window"),
        (new_builder().window(Window::Time(NANOSECOND)), "window"),
        (new_builder().probes(0).buckets(0).min_calls(1), "probes"),
    ] {
        assert_eq!(builder.build().unwrap_err().setting(), setting);
    }
}
