//! One probe round for a whole cluster, and operator overrides that apply to every node.
//!
//! A breaker joins through its [`cluster`](crate::Builder::cluster) setting, and
//! [`Breaker::cluster`](crate::Breaker::cluster) returns its status. An [`Operator`] reads and
//! controls the cluster from outside.

// `member` and `lease` are a node's half of the protocol, and `scripts/sync.lua` is the server's.
// They run on the thread in `worker`. Calls only see `membership`, the breaker's control hook.

mod connection;
mod error;
mod join;
mod lease;
mod member;
mod membership;
mod metrics;
mod operator;
mod override_record;
mod overview;
mod protocol;
mod registration;
mod servers;
mod status;
mod url;
mod worker;

pub use error::{ClusterError, ErrorKind};
pub(crate) use join::update_membership;
pub(crate) use metrics::add_cluster_metrics;
pub use operator::Operator;
pub use override_record::Order;
pub use overview::{Node, Overview};
pub use status::Status;
pub(crate) use url::{resolve_address, validate_address};
