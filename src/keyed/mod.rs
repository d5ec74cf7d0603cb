//! A breaker for each key.
//!
//! `map` stores the keys, and runs each on the ordinary state machine, so no trip rule is written
//! here. `admission` routes a call through its key and the optional `parent`.

mod admission;
mod builder;
mod call;
mod handle;
mod map;
#[cfg(feature = "policy")]
pub(crate) mod metrics;
mod parent;
mod permit;
mod raw_permit;
mod snapshot;
mod source;

pub(crate) use builder::HasKeys;
pub use handle::KeyedBreaker;
pub use map::TooManyKeys;
pub use permit::KeyedPermit;
pub use raw_permit::{RawKeyedPermit, RawParentPermit};
pub use snapshot::{KeySnapshot, KeyedSnapshot};
pub(crate) use source::KeyListeners;
pub use source::Source;

#[cfg(doctest)]
#[doc = include_str!("../../docs/keys.md")]
struct Manual;
