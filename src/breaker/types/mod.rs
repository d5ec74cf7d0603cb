//! Plain data that a breaker takes and returns.

mod event;
mod outcome;
mod raw_permit;
mod rejected;
mod snapshot;
mod state;

pub use event::{Cause, Event};
pub use outcome::Outcome;
pub use raw_permit::RawPermit;
pub use rejected::{Reason, Rejected};
pub use snapshot::{Rejections, Snapshot, Totals, WindowCounts};
pub use state::State;
