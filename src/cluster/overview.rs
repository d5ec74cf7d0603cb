//! A breaker's state on every node, as an operator reads it.

use super::override_record::Order;
use crate::breaker::State;
use std::time::Duration;

/// One breaker, across the cluster.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Overview {
    /// Its `cluster_name`.
    pub name: String,
    /// The active override, if any.
    pub order: Option<Order>,
    /// The nodes that have reported in the last ten seconds, sorted by name.
    pub nodes: Vec<Node>,
}

/// One node's breaker, as of its last report.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// Its `cluster_node`.
    pub name: String,
    /// Its state.
    pub state: State,
    /// The successes and failures in its window.
    pub calls: u64,
    /// The failures in its window.
    pub failures: u64,
    /// Its interval between probe rounds: `open_for`, with any backoff.
    pub interval: Duration,
    /// The number of leases that it has acquired.
    pub leases: u64,
    /// The time remaining on the lease, if this node holds it.
    pub lease_left: Option<Duration>,
    /// The age of this report. Nodes report at least once a second.
    pub silent_for: Duration,
}
