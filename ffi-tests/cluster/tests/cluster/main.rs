//! Cluster mode against real Redis servers. `make test-cluster` builds the node programs first.
//!
//! An override is an operator's `force_open` or `force_closed`. The API calls it an `Order`.

mod connections;
mod failover;
mod failures;
mod fixture;
mod fleet;
mod node_processes;
mod overrides;
mod probing;
mod settings;
