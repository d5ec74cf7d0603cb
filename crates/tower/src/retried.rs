//! The task-local flag through which a server learns that an outbound call failed after retries.

use halfopen::Stopped;
use std::cell::Cell;

tokio::task_local! {
    /// Whether an outbound call of the current handler has failed after retries.
    static RETRIED: Cell<bool>;
}

/// Reports a stopped outbound call to the [`ServerLayer`](crate::ServerLayer) of the current task,
/// which sets `halfopen-retried` on a failure response if `stop.retried` is true.
///
/// [`ClientLayer`](crate::ClientLayer) calls this automatically. Call it in the handler for a call
/// that was made without that layer or in another task. Outside a handler it has no effect.
pub fn pass_on(stop: &Stopped) {
    if stop.retried {
        set_retried_flag();
    }
}

/// Runs `handler` with a cleared flag, and returns its output and the flag's final value.
pub(crate) async fn track_retries<T>(handler: impl Future<Output = T>) -> (T, bool) {
    let scoped_handler = async { (handler.await, RETRIED.with(Cell::get)) };
    let (output, retried) = RETRIED.scope(Cell::new(false), scoped_handler).await;
    // An enclosing `ServerLayer` handles the same request.
    if retried {
        set_retried_flag();
    }
    (output, retried)
}

fn set_retried_flag() {
    // `try_with` fails outside a handler, where there is no response to mark.
    _ = RETRIED.try_with(|retried| retried.set(true));
}
