//! Classification of an attempt's result. Every integration and binding uses these rules.

mod grpc;
mod http;
mod verdict;

pub use grpc::GRPC_HEADER_NAMES;
pub use http::{HTTP_HEADER_NAMES, RETRIED_HEADER, SHED_HEADER, is_idempotent};
pub use verdict::Verdict;
