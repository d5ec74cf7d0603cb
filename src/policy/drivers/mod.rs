//! Drivers run attempts, sleep and cancel. They make no decisions.
//!
//! `Call::wait_for_attempt` and `wait_for_attempt_async` are the step loop. Closure calls, the C ABI
//! and the tower layers use them, and only run the attempts that they return.

mod blocking;
mod closure;
#[cfg(feature = "tokio")]
mod tokio;
