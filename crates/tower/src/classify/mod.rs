//! The default [`Verdict`](halfopen::Verdict) for a response or a transport error.

mod error;
mod response;

pub use error::classify_error;
pub use response::{classify_grpc_response, classify_response};
