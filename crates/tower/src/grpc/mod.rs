//! The subset of gRPC's wire format that the layers use.

mod framing;
mod metadata;
mod timeout;

pub use framing::MessageDetector;
pub use metadata::*;
pub use timeout::{get_timeout, set_timeout};
