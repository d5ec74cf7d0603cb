//! loom models of the production source. Assertion messages start with the number of a guarantee
//! or an invariant in `docs/guarantees.md`.
#![cfg(test)]

#[path = "../../src/events.rs"]
mod events;
/// What `events` imports.
mod sync {
    pub use loom::sync::atomic::AtomicU64 as ListenerAtomic;
}

mod fixture;
mod interference;
mod model;
mod policy_fixture;

mod budget;
mod bulkhead;
mod cluster;
mod control;
mod half_open;
mod keys;
mod listeners;
mod progress;
mod self_test;
mod window;
