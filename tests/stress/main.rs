//! The breaker on OS threads. `HALFOPEN_SOAK=1` selects the full iteration counts.
//!
//! No assertion depends on timing. Labels such as C1 refer to the rules in `docs/behaviour.md`.

mod fixture;
#[cfg(unix)]
mod fork;
mod listeners;
mod probes;
mod totals;
