//! Classifies transport errors.

use crate::aliases::DynError;
use crate::error::{iterate_chain, stopped_of};
use halfopen::{Stopped, Verdict};
use std::io;

/// Classifies `error` by the outermost known error in its source chain. An unknown error is a
/// failure that may have occurred after the request was sent.
pub fn classify_error(error: &DynError) -> Verdict {
    match stopped_of(error) {
        Some(stop) => classify_nested_stop(stop),
        None => iterate_chain(error).find_map(classify_known_error).unwrap_or(Verdict::FAILURE),
    }
}

/// Classifies the `Stopped` of an inner policy. It covers all attempts of that policy, whereas its
/// source error covers only the last.
fn classify_nested_stop(stop: Stopped) -> Verdict {
    let rejected = stop.attempts == 0;
    let mut verdict = if rejected { Verdict::BACK_OFF.without_retry() } else { Verdict::FAILURE };
    verdict.sent = !stop.never_sent;
    verdict.timed_out = stop.timed_out;
    verdict.retried_downstream = stop.retried;
    verdict.retry_after = stop.retry_after;
    verdict
}

fn classify_known_error(error: &DynError) -> Option<Verdict> {
    #[cfg(feature = "reqwest")]
    if let Some(error) = error.downcast_ref::<reqwest::Error>() {
        if error.is_builder() {
            return Some(Verdict::IGNORED);
        } else if error.is_timeout() && !error.is_connect() {
            return Some(Verdict::TIMEOUT);
        }
    }
    #[cfg(feature = "hyper")]
    if error.downcast_ref().is_some_and(hyper_util::client::legacy::Error::is_connect) {
        return Some(Verdict::UNREACHABLE);
    } else if error.downcast_ref().is_some_and(hyper::Error::is_user) {
        return Some(Verdict::IGNORED);
    }
    #[cfg(feature = "tonic")]
    if error.is::<tonic::ConnectError>() {
        return Some(Verdict::UNREACHABLE);
    } else if error.is::<tonic::TimeoutExpired>() {
        return Some(Verdict::TIMEOUT);
    }
    let kind = error.downcast_ref::<io::Error>()?.kind();
    (kind == io::ErrorKind::TimedOut).then_some(Verdict::TIMEOUT)
}
