//! The requests that read and write the Redis layout, which docs/cluster.md specifies.

use super::connection::Connection;
use super::error::ClusterError;
use super::override_record::{OverrideKind, OverrideRecord};
use super::overview::{Node, Overview};
use crate::breaker::{Snapshot, State};
use crate::clock::{Time, read_system_clock};
use redis::{Script, ScriptInvocation, cmd};
use std::sync::LazyLock;
use std::time::Duration;

const NAMES_KEY: &str = "halfopen:breakers";

macro_rules! load_script {
    ($file:literal) => {
        LazyLock::new(|| {
            Script::new(concat!(include_str!("scripts/common.lua"), include_str!($file)))
        })
    };
}

static SYNC_SCRIPT: LazyLock<Script> = load_script!("scripts/sync.lua");
static OVERRIDE_SCRIPT: LazyLock<Script> = load_script!("scripts/override.lua");
static READ_SCRIPT: LazyLock<Script> = load_script!("scripts/read.lua");

/// A node's periodic report.
pub(super) struct SyncRequest<'a> {
    pub breaker_name: &'a str,
    pub node_id: &'a str,
    pub node_name: &'a str,
    pub snapshot: Snapshot,
    pub probe_interval: Duration,
    pub lease_count: u64,
    /// Whether to renew the keys' expiry, and remove some expired nodes.
    pub is_maintenance_due: bool,
    /// Whether this node's probe round passed, if one has ended since the last request.
    pub has_round_passed: Option<bool>,
    pub override_record: OverrideRecord,
    pub lease_request: Option<LeaseRequest>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct LeaseRequest {
    /// The time until this node's own open deadline.
    pub due_in: Duration,
    pub lease_duration: Duration,
    /// When this node last held the lease. The earliest has priority.
    pub last_lease_time: ServerTime,
    /// How long to wait for an absent node that has priority.
    pub grace_period: Duration,
}

/// Milliseconds on the server's clock. Zero means never.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ServerTime(u64);

pub(super) struct SyncResponse {
    request_time: Time,
    pub server_time: ServerTime,
    /// Whether the server had no record of this node.
    pub is_new_node: bool,
    /// Set if this node is next for the lease. Zero if it has acquired it.
    pub lease_wait: Option<Duration>,
    pub lease_start: ServerTime,
    pub lease_duration: Duration,
    pub last_pass_time: ServerTime,
    pub last_failure_time: ServerTime,
    pub override_record: OverrideRecord,
}

impl SyncResponse {
    /// Converts a past `time` to this node's clock by its age. The result may be early, never late.
    pub fn to_local_time(&self, time: ServerTime) -> Time {
        let age_ms = self.server_time.0.saturating_sub(time.0);
        Time::from_millis(self.request_time.as_millis_floor().saturating_sub(age_ms))
    }
}

impl Connection {
    pub fn sync_node(&mut self, request: &SyncRequest<'_>) -> Result<SyncResponse, ClusterError> {
        let SyncRequest { snapshot, override_record, lease_count, node_name, .. } = request;
        let (request_time, interval_ms) =
            (read_system_clock(), request.probe_interval.as_millis() as u64);
        let (state, calls, failures) =
            (snapshot.state, snapshot.window.calls, snapshot.window.failures);
        let node_record =
            format!("{state} {calls} {failures} {interval_ms} {lease_count} {node_name}");
        let round_result =
            request.has_round_passed.map_or("", |it| if it { "passed" } else { "failed" });
        let override_remaining_ms = encode_millis(override_record.compute_remaining(request_time));
        let due_in_ms = encode_millis(request.lease_request.map(|lease| lease.due_in));
        let lease = request.lease_request.unwrap_or_default();
        let mut invocation = prepare_script(&SYNC_SCRIPT, request.breaker_name);
        invocation
            .arg((request.node_id, node_record, request.is_maintenance_due, round_result))
            .arg((
                override_record.id,
                override_record.kind.get_stored_name(),
                override_remaining_ms,
            ))
            .arg((due_in_ms, interval_ms, encode_millis(Some(lease.lease_duration))))
            .arg((lease.last_lease_time.0, encode_millis(Some(lease.grace_period))));
        let (
            now,
            is_new_node,
            lease_wait_ms,
            lease_at,
            lease_ms,
            passed_at,
            failed_at,
            stored_override,
        ) = self.run_request(|redis| invocation.invoke(redis))?;
        Ok(SyncResponse {
            request_time,
            server_time: ServerTime(now),
            is_new_node,
            lease_wait: decode_millis(lease_wait_ms),
            lease_start: ServerTime(lease_at),
            lease_duration: Duration::from_millis(lease_ms),
            last_pass_time: ServerTime(passed_at),
            last_failure_time: ServerTime(failed_at),
            override_record: decode_override(stored_override),
        })
    }

    pub fn remove_node(&mut self, breaker_name: &str, node_id: &str) -> Result<(), ClusterError> {
        self.run_request(|redis| {
            cmd("HDEL").arg(format_key(breaker_name, "nodes")).arg(node_id).exec(redis)
        })
    }

    /// The set of names is in a different hash slot, so no script can add to it.
    pub fn register_name(&mut self, breaker_name: &str) -> Result<(), ClusterError> {
        self.run_request(|redis| cmd("SADD").arg(NAMES_KEY).arg(breaker_name).exec(redis))
    }

    pub fn list_names(&mut self) -> Result<Vec<String>, ClusterError> {
        self.run_request(|redis| cmd("SMEMBERS").arg(NAMES_KEY).query(redis))
    }

    pub fn write_override(
        &mut self,
        breaker_name: &str,
        kind: OverrideKind,
        duration: Option<Duration>,
    ) -> Result<(), ClusterError> {
        let mut invocation = prepare_script(&OVERRIDE_SCRIPT, breaker_name);
        invocation.arg(kind.get_stored_name()).arg(encode_millis(duration));
        self.run_request(|redis| invocation.invoke(redis))
    }

    pub fn read_overview(&mut self, breaker_name: &str) -> Result<Overview, ClusterError> {
        let (stored_override, nodes): (_, Vec<_>) =
            self.run_request(|redis| prepare_script(&READ_SCRIPT, breaker_name).invoke(redis))?;
        let mut nodes: Vec<_> = nodes.into_iter().filter_map(decode_node).collect();
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        let order = decode_override(stored_override).get_active(read_system_clock());
        Ok(Overview { name: breaker_name.to_owned(), order, nodes })
    }
}

/// The hash tag in braces puts a breaker's keys in one Redis Cluster slot. The `breaker:` prefix
/// keeps the tag from being empty when the name starts with a brace.
fn format_key(breaker_name: &str, suffix: &str) -> String {
    format!("halfopen:{{breaker:{breaker_name}}}:{suffix}")
}

fn prepare_script<'a>(script: &'a Script, breaker_name: &str) -> ScriptInvocation<'a> {
    let mut invocation = script.key(format_key(breaker_name, "state"));
    invocation.key(format_key(breaker_name, "nodes"));
    invocation
}

/// The scripts represent `None` as -1.
fn encode_millis(duration: Option<Duration>) -> i64 {
    duration.map_or(-1, |duration| duration.as_millis() as i64)
}

fn decode_millis(millis: i64) -> Option<Duration> {
    millis.try_into().ok().map(Duration::from_millis)
}

fn decode_override((id, kind, remaining_ms): (u64, String, i64)) -> OverrideRecord {
    let deadline = decode_millis(remaining_ms).map(|it| read_system_clock().saturating_add(it));
    OverrideRecord { id, kind: OverrideKind::from_stored_name(&kind), deadline }
}

fn decode_node((age_ms, lease_remaining_ms, record): (u64, u64, String)) -> Option<Node> {
    let fields: Vec<_> = record.splitn(7, ' ').collect();
    let [_, state, calls, failures, interval_ms, leases, name] = fields[..] else { return None };
    Some(Node {
        name: name.to_owned(),
        state: State::ALL.into_iter().find(|known| known.get_name() == state)?,
        calls: calls.parse().ok()?,
        failures: failures.parse().ok()?,
        interval: Duration::from_millis(interval_ms.parse().ok()?),
        leases: leases.parse().ok()?,
        lease_left: (lease_remaining_ms > 0).then(|| Duration::from_millis(lease_remaining_ms)),
        silent_for: Duration::from_millis(age_ms),
    })
}
