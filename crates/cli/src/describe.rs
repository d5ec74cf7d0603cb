//! Describes a policy's effective settings in English.
//!
//! Every setting in `Config::SETTINGS` must affect the description. The test
//! `description_depends_on_every_setting` fails until a new setting is added here.

use crate::format::format_count;
use crate::resolved_policy::ResolvedPolicy;
use halfopen::Jitter;

/// Returns a heading and a paragraph for each topic. The headings are also keys in `check --json`.
pub fn describe_policy(policy: &ResolvedPolicy) -> Vec<(&'static str, String)> {
    let trip_condition = describe_trip_condition(policy);
    let can_trip = trip_condition.is_some();
    let topics = [
        ("Breaker", Some(describe_breaker(policy, trip_condition))),
        ("Recovery", can_trip.then(|| describe_recovery(policy))),
        ("Keys", can_trip.then(|| describe_keys(policy))),
        ("Timeout", Some(describe_timeout(policy))),
        ("Retry", Some(describe_retry(policy))),
        ("Bulkhead", Some(describe_bulkhead(policy))),
        ("Cluster", describe_cluster(policy)),
    ];
    topics.into_iter().filter_map(|(heading, paragraph)| Some((heading, paragraph?))).collect()
}

/// Returns the trip rules as a clause to follow "opens when", or `None` if there is no rule.
pub fn describe_trip_condition(policy: &ResolvedPolicy) -> Option<String> {
    let window = match policy.get_count("window") {
        Some(size) => format!("the last {}", format_count(size, "call")),
        None => format!("the calls in the last {}", policy.get_text("window")),
    };
    let rules = [
        policy.get_value("failure_rate").map(|rate| format!("{rate} of {window} have failed")),
        policy.get_value("slow_rate").map(|rate| {
            format!("{rate} of {window} took longer than {}", policy.get_text("slow_after"))
        }),
        policy.get_value("failure_count").map(|count| format!("{count} of {window} have failed")),
        policy.get_value("consecutive_failures").map(|count| {
            let failures = format_count(count, "consecutive failure");
            match policy.get_value("consecutive_within") {
                Some(duration) => format!("it records {failures} within {duration}"),
                None => format!("it records {failures}"),
            }
        }),
    ];
    rules.into_iter().flatten().reduce(|clause, rule| format!("{clause}, or when {rule}"))
}

fn join_sentences(sentences: impl IntoIterator<Item = Option<String>>) -> String {
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn describe_breaker(policy: &ResolvedPolicy, trip_condition: Option<String>) -> String {
    let Some(trip_condition) = trip_condition else {
        return "Never opens automatically: no trip rule is set.".to_owned();
    };
    let has_rate_rule =
        policy.get_value("failure_rate").or(policy.get_value("slow_rate")).is_some();
    let min_calls = format_count(policy.get_text("min_calls"), "call");
    join_sentences([
        Some(format!("Opens when {trip_condition}.")),
        has_rate_rule.then(|| format!("A rate requires at least {min_calls}.")),
        policy.get_value("quiet_calls").map(|count| {
            format!("With less traffic, it evaluates the last {}.", format_count(count, "call"))
        }),
        policy
            .get_value("buckets")
            .map(|count| format!("The window has {}.", format_count(count, "bucket"))),
        Some(format!(
            "A call that is dropped without a result after {} or more counts as a failure.",
            policy.get_text("hung_after")
        )),
        policy.is_dry_run().then(|| "Dry run: it changes state, but rejects no calls.".to_owned()),
    ])
}

fn describe_recovery(policy: &ResolvedPolicy) -> String {
    let open_for = policy.get_text("open_for");
    let jitter = match policy.get_text("open_jitter") {
        "0%" => String::new(),
        percent => format!(" (minus up to {percent} of jitter)"),
    };
    let probes = format_count(policy.get_text("probes"), "probe");
    let close_condition = match (policy.get_text("probes"), policy.get_text("probe_failures")) {
        ("1", _) => "the probe succeeds".to_owned(),
        (_, "0") => "every probe succeeds".to_owned(),
        (_, count) => format!("at most {count} of them fail"),
    };
    let backoff = match policy.get_text("open_backoff") {
        "1" => String::new(),
        factor => format!(" for {factor} times as long, up to {}", policy.get_text("open_max")),
    };
    join_sentences([
        Some(format!("Rejects calls for {open_for}{jitter}, then admits {probes}.")),
        Some(format!("Closes if {close_condition}, and otherwise reopens{backoff}.")),
        Some(format!(
            "A probe with no result after {} is replaced.",
            policy.get_text("probe_timeout")
        )),
        policy
            .get_value("ramp")
            .map(|duration| format!("After closing, admission ramps up to 100% over {duration}.")),
    ])
}

fn describe_keys(policy: &ResolvedPolicy) -> String {
    let max_keys = format_count(policy.get_text("max_keys"), "key");
    join_sentences([
        Some(format!("Each key has its own breaker, for up to {max_keys}.")),
        Some(format!("A key that is idle for {} can be evicted.", policy.get_text("key_idle"))),
        policy.get_value("parent_keys").map(|count| {
            format!(
                "The parent breaker opens for all keys when {} of at least {count} keys are failing.",
                policy.get_text("parent_rate")
            )
        }),
    ])
}

fn describe_timeout(policy: &ResolvedPolicy) -> String {
    match (policy.get_value("timeout"), policy.get_value("deadline")) {
        (None, None) => "None: call duration is unlimited.".to_owned(),
        (timeout, deadline) => join_sentences([
            timeout.map(|timeout| format!("Each attempt times out after {timeout}.")),
            deadline.map(|deadline| format!("Each call has a deadline of {deadline}.")),
        ]),
    }
}

fn describe_retry(policy: &ResolvedPolicy) -> String {
    let attempts = policy.get_text("attempts");
    if attempts == "1" {
        return "None.".to_owned();
    }
    let (base, cap) = (policy.get_text("retry_base"), policy.get_text("retry_cap"));
    let backoff = if base == cap || base == "0s" || attempts == "2" {
        base.to_owned()
    } else {
        format!("{base}, doubling up to {cap}")
    };
    let jitter = match policy.get_text("retry_jitter") {
        name if name == Jitter::None.get_name() => "no",
        name => name,
    };
    let budget = match policy.get_value("retry_budget") {
        Some(percent) => format!(
            "The budget allows retries for {percent} of calls, plus {} per 10s.",
            policy.get_text("retry_floor")
        ),
        None => format!("There is no budget, so an outage can multiply the load by {attempts}."),
    };
    format!(
        "An idempotent call makes up to {attempts} attempts. The backoff is {backoff}, with \
         {jitter} jitter. {budget}"
    )
}

fn describe_bulkhead(policy: &ResolvedPolicy) -> String {
    let Some(limit) = policy.get_value("bulkhead") else {
        return "None: concurrency is unlimited.".to_owned();
    };
    let overflow = match policy.get_text("bulkhead_queue") {
        "0" => "further attempts are rejected".to_owned(),
        size => {
            format!("up to {size} more are queued for up to {}", policy.get_text("bulkhead_wait"))
        }
    };
    let describe_shedding = |setting, priority| {
        let percent = policy.get_value(setting).filter(|percent| *percent != "100%")?;
        Some(format!("{priority}-priority calls are shed at {percent} utilization."))
    };
    join_sentences([
        Some(format!("Allows {}; {overflow}.", format_count(limit, "concurrent attempt"))),
        describe_shedding("shed_low", "Low"),
        describe_shedding("shed_normal", "Normal"),
    ])
}

fn describe_cluster(policy: &ResolvedPolicy) -> Option<String> {
    let name = policy.get_value("cluster_name")?;
    Some(join_sentences([
        Some(format!("Nodes share probing and overrides under the name {name:?}.")),
        policy.get_value("cluster_node").map(|node| format!("This node is named {node:?}.")),
        policy.get_text("cluster").strip_prefix("env:").map(|variable| {
            format!("Loading the file requires the Redis URL in the variable {variable}.")
        }),
    ]))
}
