//! Property test: the breaker matches a naive reference model over random settings and histories.
//! A failure prints its steps, settings and seed.

mod call_log;
mod history;
mod model;
mod property;
mod settings;
mod wraparound;
