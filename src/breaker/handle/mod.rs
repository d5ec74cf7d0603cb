//! The handles through which users and controllers call a breaker.

mod breaker;
mod call;
#[cfg(any(feature = "cluster", halfopen_model))]
mod control_handle;
mod permit;

pub use breaker::Breaker;
pub use call::Error;
pub(crate) use call::{AsyncPermit, classify_dropped_call, classify_result};
#[cfg(any(feature = "cluster", halfopen_model))]
pub use control_handle::ControlHandle;
#[cfg(feature = "cluster")]
pub(crate) use control_handle::{ObservedState, WeakBreaker};
pub use permit::Permit;
