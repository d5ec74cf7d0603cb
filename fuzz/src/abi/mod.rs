//! Arbitrary sequences of C ABI calls on a manual clock, including out-of-order steps, reloads, and
//! permits that are copied, corrupted or recorded on the wrong breaker.

mod breaker;
mod checks;
mod input;
mod keyed;
mod policy;
mod registry;
mod target;

pub use target::run;
