//! The content type and status codes of gRPC.

use crate::headers::get_header;
use http::{HeaderMap, StatusCode};

pub const CONTENT_TYPE: &str = "application/grpc";
pub const STATUS_HEADER: &str = "grpc-status";

pub const CANCELLED: i32 = 1;
pub const UNKNOWN: i32 = 2;
pub const UNIMPLEMENTED: i32 = 12;
pub const UNAVAILABLE: i32 = 14;

/// Returns whether `headers` has a gRPC content type. gRPC-Web is treated as plain HTTP, because
/// its status is in the body.
pub fn is_grpc(headers: &HeaderMap) -> bool {
    get_header(headers, "content-type")
        .and_then(|content_type| content_type.strip_prefix(CONTENT_TYPE))
        .is_some_and(|suffix| suffix.is_empty() || suffix.starts_with(['+', ';']))
}

/// Returns whether a response's `grpc-status` follows in the trailers. That is false for a
/// trailers-only response and for a non-gRPC response, such as a proxy's error page.
pub fn is_status_pending(status: StatusCode, headers: &HeaderMap) -> bool {
    status == StatusCode::OK
        && !headers.contains_key(STATUS_HEADER)
        && get_header(headers, "content-type").is_none_or(|value| value.starts_with(CONTENT_TYPE))
}
