//! `Registry`: config files, reloads, file watching, keyed policy calls and metrics.

#![cfg(feature = "toml")]

mod file;
mod fixture;
mod keys;
mod metrics;
mod names;
mod reload;
mod watch;
