//! Sends the attempts that a `Call` admits, and reports their verdicts.

use super::layer::LayerOptions;
use super::replay::ReplayHandle;
use super::transport::Transport;
use crate::error::Error;
use crate::retried::pass_on;
use halfopen::{Call, Step, Verdict};

/// Runs `call` and returns its last response. If that response's gRPC status is pending, the
/// attempt is left running.
pub(super) async fn run_call<T: Transport>(
    call: &mut Call<'_>,
    transport: &mut T,
    options: &LayerOptions,
) -> Result<T::Response, Error> {
    let mut last_error = None;
    while let Some(attempt) = call.wait_for_attempt_async().await {
        let (verdict, result) = match attempt.limit(transport.send_attempt(attempt.timeout)).await {
            None => (Verdict::TIMEOUT, Err(None)),
            Some(Err(error)) => {
                let default_verdict = transport.classify_error(&*error);
                ((options.classify_error)(&*error, default_verdict), Err(Some(error)))
            }
            Some(Ok(response)) => {
                let Some((status, headers, default_verdict)) = T::classify_head(&response) else {
                    return Ok(response);
                };
                ((options.classify_response)(status, headers, default_verdict), Ok(response))
            }
        };
        let can_resend = transport.is_usable()
            && transport.get_replay_handle().is_none_or(ReplayHandle::try_reserve_retry);
        let step = call.report(if can_resend { verdict } else { verdict.without_retry() });
        match (step, result) {
            (Step::Done, result) => return result.map_err(|source| Error { stop: None, source }),
            (Step::Stopped(stop), Ok(mut response)) => {
                pass_on(&stop);
                T::get_extensions_mut(&mut response).insert(stop);
                return Ok(response);
            }
            // A failure response is dropped here, which closes it before the backoff.
            (_, result) => last_error = result.err().flatten(),
        }
        if let Some(replay) = transport.get_replay_handle() {
            replay.invalidate_attempt();
        }
    }
    Err(Error { stop: call.get_stopped().inspect(pass_on), source: last_error })
}
