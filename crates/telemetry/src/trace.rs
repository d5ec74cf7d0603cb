//! Emits state transitions and config reloads as `tracing` events with the target `halfopen`.

use halfopen::{Registry, Source, State, Subscription};
use std::error::Error;
use tracing::Level;

/// Traces each subsequent state transition: at `WARN` if the new state is open or forced open, and
/// otherwise at `INFO`. Tracing continues until [`Subscription::unsubscribe`] is called.
///
/// The fields are `name`, `from`, `to`, `cause` and `sequence`, with `source` (`key`, `overflow` or
/// `parent`) and `key` for a keyed breaker. The event belongs to the span of the call that caused
/// the transition.
pub fn trace_events(registry: &Registry) -> Subscription {
    registry.on_event(|name, source, event| {
        let key = if let Some(Source::Key(key)) = source { Some(key) } else { None };
        let source = source.map(|source| source.get_name());
        // `tracing::event!` requires a constant level.
        macro_rules! emit_event {
            ($level:expr) => {
                tracing::event!(
                    target: "halfopen", $level, name, source, key,
                    from = %event.from, to = %event.to,
                    cause = event.cause.name(), sequence = event.sequence, "{event}",
                )
            };
        }
        match event.to {
            State::Open | State::ForcedOpen => emit_event!(Level::WARN),
            _ => emit_event!(Level::INFO),
        }
    })
}

/// A callback for `Registry::watch`. Traces a loaded version at `INFO`, and a load error at `ERROR`.
pub fn trace_load(result: Result<&str, &impl Error>) {
    match result {
        Ok(version) => tracing::info!(target: "halfopen", version, "config loaded"),
        Err(error) => tracing::error!(target: "halfopen", %error, "config refused"),
    }
}
