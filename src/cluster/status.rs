//! A breaker's view of its cluster.

use super::error::{ClusterError, ErrorKind};
use super::override_record::Order;

/// A breaker's connection state and counts in its cluster.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// Whether Redis is responding. If not, the breaker probes independently.
    pub connected: bool,
    /// The active operator override.
    pub order: Option<Order>,
    /// The number of leases acquired. Each allows one probe round.
    pub leases: u64,
    /// How often it reconnected after an error, or found that Redis had no record of it.
    pub rejoins: u64,
    /// The latest error, even if Redis has responded since.
    pub last_error: Option<ClusterError>,
    pub(super) error_counts: [u64; ErrorKind::NODE_KINDS.len()],
}

impl Status {
    /// The number of requests to Redis that failed with an error of this `kind`.
    pub fn errors(&self, kind: ErrorKind) -> u64 {
        self.error_counts.get(kind as usize).copied().unwrap_or(0)
    }
}
