//! The client layer.
//!
//! `service` (tower) and `reqwest` each implement `Transport`, and `driver` sends the attempts
//! that the policy admits. A gRPC call continues in `pending_call` after its response head.

mod connection;
mod driver;
mod layer;
mod pending_call;
mod replay;
mod request_body;
mod request_options;
#[cfg(feature = "reqwest")]
mod reqwest;
mod response_body;
mod service;
mod transport;

pub use layer::ClientLayer;
pub use request_body::RequestBody;
pub use request_options::{Deadline, GrpcStream, Idempotent};
pub use response_body::ResponseBody;
pub use service::Client;
