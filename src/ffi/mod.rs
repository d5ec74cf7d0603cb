//! What bindings need beyond the public API. It may change in any release.

mod breaker;
mod keyed;

#[cfg(halfopen_model)]
pub use crate::breaker::ControlHandle;
pub use crate::breaker::RawPermit;
pub use crate::keyed::{RawKeyedPermit, RawParentPermit};
pub use crate::policy::{GRPC_HEADER_NAMES, HTTP_HEADER_NAMES};
pub use breaker::*;
pub use keyed::*;
