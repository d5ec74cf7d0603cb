//! Tests both layers with real clients and servers on loopback.
//!
//! No test depends on machine speed: a timeout is set only where it must expire, or where its
//! expiry does not affect the result.

mod bodies;
mod fixtures;
mod grpc;
mod hyper_client;
mod keys;
mod outages;
mod reqwest_client;
mod server_layer;
