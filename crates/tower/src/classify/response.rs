//! Classifies response headers and gRPC trailers.

use crate::grpc;
use crate::headers::get_header;
use halfopen::Verdict;
use http::{HeaderMap, StatusCode};

/// Classifies a response by its `grpc-status` if it has one, and otherwise by its HTTP status.
pub fn classify_response(status: StatusCode, headers: &HeaderMap) -> Verdict {
    let lookup = |name: &str| get_header(headers, name);
    match lookup(grpc::STATUS_HEADER).map(str::parse) {
        None => Verdict::http(status.as_u16(), lookup),
        // A client cancels by dropping the call, and then receives no status. A received
        // `CANCELLED` is therefore a server-side abort, such as the timeout of tonic's server.
        Some(Ok(grpc::CANCELLED) | Err(_)) => Verdict::grpc(grpc::UNKNOWN, lookup),
        Some(Ok(code)) => Verdict::grpc(code, lookup),
    }
}

/// Classifies the response to a gRPC request. Without a `grpc-status`, gRPC's mapping of HTTP
/// statuses applies, in which only 401 and 403 are client errors.
pub fn classify_grpc_response(status: StatusCode, headers: &HeaderMap) -> Verdict {
    let verdict = classify_response(status, headers);
    if !verdict.is_answer || headers.contains_key(grpc::STATUS_HEADER) {
        return verdict;
    }
    let code = match status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => return verdict,
        StatusCode::NOT_FOUND => grpc::UNIMPLEMENTED,
        _ => grpc::UNKNOWN,
    };
    Verdict::grpc(code, |name| get_header(headers, name))
}
