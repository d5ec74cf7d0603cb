//! Maps Resilience4j's keys to settings. Every default in this file is Resilience4j's.

use super::converted_policy::ConvertedPolicy;
use super::entry::{Entry, normalize_name};
use super::inherit::{ConfigChain, Instance, Module};
use super::setting_limits::{get_count_range, get_percent_range};
use crate::format::format_duration;
use anyhow::Result;
use halfopen::{Jitter, SettingKind};
use std::time::Duration;

/// `open_max` must be reachable within 255 failed probe rounds.
const MAX_BACKOFF_ROUNDS: i32 = 254;

pub fn convert_instance(name: &str, instance: &Instance<'_>) -> Result<ConvertedPolicy> {
    let mut policy = ConvertedPolicy::new(name);
    let defences: Vec<_> = instance.keys().map(|module| module.to_defence().get_name()).collect();
    policy.set_value("only", defences.join(","));
    for (module, chain) in instance {
        match module {
            Module::CircuitBreaker => convert_circuit_breaker(chain, &mut policy)?,
            Module::TimeLimiter => convert_time_limiter(chain, &mut policy)?,
            Module::Retry => convert_retry(chain, &mut policy)?,
            Module::Bulkhead => convert_bulkhead(chain, &mut policy)?,
        }
    }
    Ok(policy)
}

/// Adds the reason to each entry that no call of [`convert_instance`] has read.
pub fn annotate_unhandled_entries(entries: &[Entry]) {
    for entry in entries.iter().filter(|entry| !entry.is_handled() && !entry.get_text().is_empty())
    {
        entry.add_note(explain_unhandled_key(&entry.property.path));
    }
}

/// `path` has the form `resilience4j.MODULE.instances.NAME.KEY`.
fn explain_unhandled_key(path: &[String]) -> &'static str {
    let key = normalize_name(path.get(4).map_or("", String::as_str));
    if path.get(1).and_then(|name| Module::from_name(name)).is_none() {
        "no equivalent: only circuitbreaker, retry, bulkhead and timelimiter are converted"
    } else if key.contains("exception") || key.contains("predicate") {
        "no equivalent: classify results in code"
    } else if key.contains("exponential") || key.contains("randomized") {
        "omitted, because Resilience4j ignores it here: backoff requires its enable flag and the \
         wait duration in the same config, and a maximum wait requires a multiplier"
    } else if key.contains("automatictransition") {
        "not needed: a breaker reports half-open as soon as open_for has elapsed"
    } else {
        "no equivalent"
    }
}

fn convert_circuit_breaker(chain: &ConfigChain<'_>, policy: &mut ConvertedPolicy) -> Result<()> {
    let failure_percent =
        chain.read_number("failureRateThreshold", 50.0, get_percent_range("failure_rate"))?;
    let slow_percent =
        chain.read_number("slowCallRateThreshold", 100.0, get_percent_range("slow_rate"))?;
    let slow_after = chain.read_duration("slowCallDurationThreshold", Duration::from_mins(1))?;
    let min_calls = chain.read_count("minimumNumberOfCalls", 100, 1)?;
    policy.set_percent("failure_rate", failure_percent);
    policy.set_percent("slow_rate", slow_percent);
    policy.set_duration("slow_after", slow_after);
    convert_window(chain, policy, min_calls)?;
    convert_open_state(chain, policy)?;
    convert_half_open_state(chain, policy, min_calls, failure_percent)?;
    if let Some(entry) = chain.find_entry("initialState") {
        match normalize_name(entry.get_text()).as_str() {
            "closed" => {}
            "metricsonly" => policy.set_value("enforce", false),
            _ => entry.add_note("no equivalent: call force_open, force_closed or trip at startup"),
        }
    }
    Ok(())
}

fn convert_window(
    chain: &ConfigChain<'_>,
    policy: &mut ConvertedPolicy,
    min_calls: u64,
) -> Result<()> {
    let size = chain.read_count("slidingWindowSize", 100, 1)?;
    let is_time_based = match chain.find_entry("slidingWindowType") {
        None => false,
        Some(entry) => match normalize_name(entry.get_text()).as_str() {
            "countbased" => false,
            "timebased" => true,
            _ => return Err(entry.create_value_error("COUNT_BASED or TIME_BASED")),
        },
    };
    if is_time_based {
        policy.set_duration("window", Duration::from_secs(size));
        policy.set_count("buckets", size);
        policy.set_count("min_calls", min_calls);
        policy.set_value("quiet_calls", "off");
        return Ok(());
    }
    let size = policy.set_count_window(size);
    if min_calls > size {
        policy.add_note(format!(
            "min_calls is lowered from {min_calls} to the window size, as Resilience4j does \
             implicitly"
        ));
    }
    policy.set_value("min_calls", min_calls.min(size));
    Ok(())
}

fn convert_open_state(chain: &ConfigChain<'_>, policy: &mut ConvertedPolicy) -> Result<()> {
    let wait = chain.read_duration("waitDurationInOpenState", Duration::from_mins(1))?;
    // Resilience4j reads the backoff keys only from the layer that sets the wait.
    let wait_layer = chain.slice_from_key("waitDurationInOpenState", 1);
    if let Some((factor, max_wait)) =
        read_backoff(&wait_layer, "exponentialMaxWaitDurationInOpenState")?
    {
        let wait = policy.set_duration("open_for", wait.min(max_wait));
        let reachable_wait = scale_duration(wait, factor.powi(MAX_BACKOFF_ROUNDS));
        policy.set_value("open_backoff", factor);
        policy.set_value("open_max", format_duration(reachable_wait.min(max_wait).max(wait)));
    } else if let Some(deviation) = read_randomization_factor(&wait_layer)? {
        // `open_jitter` only shortens the wait, so `open_for` is the upper bound of the range.
        policy.set_duration("open_for", scale_duration(wait, 1.0 + deviation));
        policy.set_percent("open_jitter", 200.0 * deviation / (1.0 + deviation));
    } else {
        policy.set_duration("open_for", wait);
    }
    Ok(())
}

fn convert_half_open_state(
    chain: &ConfigChain<'_>,
    policy: &mut ConvertedPolicy,
    min_calls: u64,
    failure_percent: f64,
) -> Result<()> {
    let permitted_calls = chain.read_count("permittedNumberOfCallsInHalfOpenState", 10, 1)?;
    if min_calls < permitted_calls {
        policy.add_note(format!(
            "probes is {min_calls}, not {permitted_calls}: Resilience4j evaluates the probes after \
             minimumNumberOfCalls results"
        ));
    }
    let probes = policy.set_count("probes", permitted_calls.min(min_calls));
    policy.set_value("probe_failures", (failure_percent * probes as f64 / 100.0).ceil() - 1.0);
    let timeout = chain.read_duration("maxWaitDurationInHalfOpenState", Duration::ZERO)?;
    if !timeout.is_zero() {
        policy.set_duration("probe_timeout", timeout);
        policy
            .add_note("probe_timeout replaces a lost probe, whereas Resilience4j exits half-open");
    }
    Ok(())
}

fn convert_time_limiter(chain: &ConfigChain<'_>, policy: &mut ConvertedPolicy) -> Result<()> {
    policy.set_duration("timeout", chain.read_duration("timeoutDuration", Duration::from_secs(1))?);
    Ok(())
}

fn convert_retry(chain: &ConfigChain<'_>, policy: &mut ConvertedPolicy) -> Result<()> {
    let attempts = policy.set_count("attempts", chain.read_count("maxAttempts", 3, 1)?);
    let wait = chain.read_duration("waitDuration", Duration::from_millis(500))?;
    // Resilience4j reads the backoff keys from the layer that sets the wait, and from its bases.
    let wait_layers = chain.slice_from_key("waitDuration", usize::MAX);
    let (factor, max_wait) =
        read_backoff(&wait_layers, "exponentialMaxWaitDuration")?.unwrap_or((1.0, wait));
    if factor != 1.0 && factor != 2.0 {
        policy.add_note(format!(
            "the backoff multiplier is 2, not {factor}; the first and the maximum delay are unchanged"
        ));
    }
    let deviation = read_randomization_factor(&wait_layers)?.unwrap_or(0.0);
    let (jitter, min_fraction) = match deviation {
        0.0 => (Jitter::None, 1.0),
        ..0.75 => (Jitter::Equal, 0.5),
        _ => (Jitter::Full, 0.0),
    };
    let max_scale = 1.0 + deviation;
    if deviation > 0.0 {
        policy.add_note(format!(
            "a delay is {:.2} to {max_scale:.2} times waitDuration; Resilience4j's lower bound is {:.2}",
            min_fraction * max_scale,
            1.0 - deviation
        ));
    }
    let last_wait = scale_duration(wait, factor.powi(attempts.saturating_sub(2) as i32));
    policy.set_duration("retry_base", scale_duration(wait.min(max_wait), max_scale));
    policy.set_duration("retry_cap", scale_duration(last_wait.min(max_wait), max_scale));
    policy.set_value("retry_jitter", jitter);
    policy.set_value("retry_budget", "off");
    Ok(())
}

fn convert_bulkhead(chain: &ConfigChain<'_>, policy: &mut ConvertedPolicy) -> Result<()> {
    policy.set_count("bulkhead", chain.read_count("maxConcurrentCalls", 25, 0)?);
    let wait = chain.read_duration("maxWaitDuration", Duration::ZERO)?;
    if !wait.is_zero() {
        // Resilience4j's queue is unbounded.
        policy.set_value("bulkhead_queue", get_count_range("bulkhead_queue").end());
        policy.set_duration("bulkhead_wait", wait);
    }
    Ok(())
}

/// Returns the multiplier and the maximum wait, if exponential backoff is enabled.
fn read_backoff(chain: &ConfigChain<'_>, max_wait_key: &str) -> Result<Option<(f64, Duration)>> {
    if !chain.read_flag("enableExponentialBackoff")? {
        return Ok(None);
    }
    // Resilience4j reads the maximum wait only if the multiplier is set.
    let Some(multiplier) = chain.find_entry("exponentialBackoffMultiplier") else {
        return Ok(Some((1.5, SettingKind::MAX_DURATION)));
    };
    let factor = multiplier.parse_number(1.0..=SettingKind::MAX_FACTOR)?;
    let max_wait = chain.read_duration(max_wait_key, Duration::MAX)?;
    Ok(Some((factor, max_wait.min(SettingKind::MAX_DURATION))))
}

/// Returns the maximum relative deviation of a wait in either direction, if waits are randomized.
fn read_randomization_factor(chain: &ConfigChain<'_>) -> Result<Option<f64>> {
    let is_randomized = chain.read_flag("enableRandomizedWait")?;
    is_randomized.then(|| chain.read_number("randomizedWaitFactor", 0.5, 0.0..=1.0)).transpose()
}

/// Rounds to microseconds, and saturates at `u64::MAX` microseconds.
fn scale_duration(duration: Duration, factor: f64) -> Duration {
    Duration::from_micros((duration.as_micros() as f64 * factor).round() as u64)
}
