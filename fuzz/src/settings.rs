//! Parses arbitrary text as a config file or, if that fails, as `name=value` lines. Every accepted
//! configuration must build and handle calls without panicking.

use halfopen::{
    Breaker, Config, ConfigFile, KeyedBreaker, ManualClock, Outcome, Policy, Registry, Step,
    Verdict,
};
use std::collections::HashSet;
use std::time::Duration;

pub fn check_input(input: &[u8]) {
    let (text, clock) = (&*String::from_utf8_lossy(input), &ManualClock::new());
    match ConfigFile::parse("file", text) {
        Ok(file) => check_config_file(text, &file, clock),
        Err(error) => {
            assert!(error.line() <= Some(text.split('\n').count()), "line out of range: {error}");
            check_setting_lines(text, clock);
        }
    }
}

fn check_config_file(text: &str, file: &ConfigFile, clock: &ManualClock) {
    let registry = Registry::with_clock(clock);
    registry.load_text("file", text).unwrap();
    let mut previous_config = Config::default();
    for (name, config) in file.policies().take(3) {
        assert_settings_round_trip(config);
        let policy = registry.policy(name).unwrap();
        run_outage_cycle(clock, |outcome| run_policy_call(&policy, outcome));
        policy.reload(std::mem::replace(&mut previous_config, config.clone())).unwrap();
        run_policy_call(&policy, Outcome::Failure);
    }
    assert_metrics_are_valid(&registry.metrics().to_string());
}

/// Detects a policy name that splits a line of the Prometheus text, or duplicates a series.
fn assert_metrics_are_valid(metrics: &str) {
    let mut seen_series = HashSet::new();
    for line in metrics.split_terminator('\n').filter(|line| !line.starts_with("# ")) {
        let (series, value) = line.rsplit_once(' ').unwrap();
        assert!(series.starts_with("halfopen_"), "invalid series name: {line}");
        assert!(seen_series.insert(series), "duplicate series: {line}");
        assert!(value.parse::<f64>().unwrap().is_finite(), "non-finite value: {line}");
    }
}

fn check_setting_lines(text: &str, clock: &ManualClock) {
    let mut config = Config::default();
    for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
        let previous_config = config.clone();
        if config.set(name, value).is_err() {
            assert_eq!(config, previous_config, "a failed Config::set modified the config");
        }
    }
    // Most inputs contain no valid setting. Skipping them raises the fuzzer's throughput.
    if config == Config::default() {
        return;
    }
    if let Ok(breaker) = Breaker::builder().config(config.clone()).clock(clock).build() {
        run_outage_cycle(clock, |outcome| {
            _ = breaker.try_acquire().map(|permit| permit.record(outcome))
        });
    }
    if let Ok(keyed) = KeyedBreaker::builder().config(config.clone()).clock(clock).build() {
        run_outage_cycle(clock, |outcome| {
            _ = keyed.try_acquire("a").map(|permit| permit.record(outcome))
        });
    }
    if let Ok(policy) = Policy::builder().config(config.clone()).clock(clock).build() {
        assert_settings_round_trip(&config);
        run_outage_cycle(clock, |outcome| run_policy_call(&policy, outcome));
    }
}

/// `Config::set` must accept the output of `Config::effective`, and reproduce it.
fn assert_settings_round_trip(config: &Config) {
    let (expected, mut parsed_config) = (config.effective().unwrap(), Config::default());
    expected.iter().for_each(|(name, value)| parsed_config.set(name, value).unwrap());
    assert_eq!(parsed_config.effective().unwrap(), expected);
}

/// Makes a burst of failing calls, then failing and successful calls at exponentially growing
/// intervals.
fn run_outage_cycle(clock: &ManualClock, run_call: impl Fn(Outcome)) {
    (0..21).for_each(|_| run_call(Outcome::Failure));
    for exponent in 0..11 {
        clock.advance(Duration::from_millis(10_u64.pow(exponent)));
        run_call(if exponent < 5 { Outcome::Failure } else { Outcome::Success });
    }
}

fn run_policy_call(policy: &Policy, outcome: Outcome) {
    let mut call = policy.request().idempotent(true).begin();
    for _ in 0..3 {
        if let Step::Attempt(_) = call.step() {
            let _next_step = call.report(Verdict::from(outcome));
        }
    }
}
