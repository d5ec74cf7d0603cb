//! A cluster's breakers as text and JSON.

use crate::format::{escape_control_chars, format_duration_approx, format_number};
use crate::table::Table;
use halfopen::State;
use halfopen::cluster::{Node, Order, Overview};
use serde_json::{Value, json};
use std::slice;
use std::time::Duration;

/// Formats one row per breaker.
pub fn format_breaker_table(breakers: &[Overview]) -> String {
    if breakers.is_empty() {
        return "No node has reported in the last 10s.\n".to_owned();
    }
    let mut table = Table::with_header(&["Breaker", "Nodes", "Failed", "Override"]);
    table.rows.extend(breakers.iter().map(|breaker| {
        vec![
            breaker.name.clone(),
            format_state_counts(&breaker.nodes),
            format_failure_count(&breaker.nodes),
            describe_active_override(breaker).unwrap_or("-".to_owned()),
        ]
    }));
    table.to_string()
}

/// Formats the override of `breaker`, and one row per node.
pub fn format_node_table(breaker: &Overview) -> String {
    let mut table =
        Table::with_header(&["Node", "State", "Failed", "Probe interval", "Leases", "Last report"]);
    table.rows.extend(breaker.nodes.iter().map(|node| {
        let leases = match node.lease_left.map(format_duration_approx) {
            Some(remaining) => format!("{}, current one expires in {remaining}", node.leases),
            None => node.leases.to_string(),
        };
        vec![
            node.name.clone(),
            node.state.to_string(),
            format_failure_count(slice::from_ref(node)),
            format_duration_approx(node.interval),
            leases,
            format!("{} ago", format_duration_approx(node.silent_for)),
        ]
    }));
    let name = escape_control_chars(&breaker.name);
    match describe_active_override(breaker) {
        Some(description) => format!("{name} is {description}.\n\n{table}"),
        None => format!("{name} has no override.\n\n{table}"),
    }
}

/// Returns a phrase such as `forced open for 10m`.
pub fn describe_override(state: State, remaining: Option<Duration>) -> String {
    let state = state.get_name().replace('_', " ");
    match remaining {
        Some(remaining) => format!("{state} for {}", format_duration_approx(remaining)),
        None => format!("{state} until a reset"),
    }
}

fn describe_active_override(breaker: &Overview) -> Option<String> {
    breaker.order.map(|order| describe_override(order.state, order.left))
}

/// Returns a list such as `1 open, 2 closed`, with `closed` last.
fn format_state_counts(nodes: &[Node]) -> String {
    let mut states = State::ALL;
    states.sort_by_key(|state| *state == State::Closed);
    let counts = states.into_iter().filter_map(|state| {
        let node_count = nodes.iter().filter(|node| node.state == state).count();
        (node_count > 0).then(|| format!("{node_count} {state}"))
    });
    counts.reduce(|list, count| format!("{list}, {count}")).unwrap_or("none".to_owned())
}

fn format_failure_count(nodes: &[Node]) -> String {
    let (failures, calls) = nodes.iter().fold((0.0, 0.0), |(failures, calls), node| {
        (failures + node.failures as f64, calls + node.calls as f64)
    });
    format!("{} of {}", format_number(failures), format_number(calls))
}

pub fn breaker_to_json(breaker: &Overview) -> Value {
    json!({
        "name": breaker.name,
        "order": breaker.order.map(override_to_json),
        "nodes": breaker.nodes.iter().map(node_to_json).collect::<Value>(),
    })
}

fn override_to_json(order: Order) -> Value {
    json!({
        "state": order.state.get_name(),
        "seconds_left": order.left.as_ref().map(Duration::as_secs_f64),
    })
}

fn node_to_json(node: &Node) -> Value {
    json!({
        "name": node.name,
        "state": node.state.get_name(),
        "calls": node.calls,
        "failures": node.failures,
        "wait_seconds": node.interval.as_secs_f64(),
        "leases": node.leases,
        "lease_seconds_left": node.lease_left.as_ref().map(Duration::as_secs_f64),
        "silent_seconds": node.silent_for.as_secs_f64(),
    })
}
