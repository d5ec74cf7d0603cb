//! The public state of a breaker.

use crate::named_enum::named_enum;
use std::fmt;

named_enum! {
    /// A breaker's state.
    pub enum State {
        /// Admits calls and records them in the window.
        Closed = "closed",
        /// Rejects calls until its open duration has elapsed.
        Open = "open",
        /// Admits up to `probes` calls as probes, and rejects the rest.
        HalfOpen = "half_open",
        /// Rejects calls until it is reset or forced closed.
        ForcedOpen = "forced_open",
        /// Admits calls without evaluating the trip rules, until it is reset or forced open.
        ForcedClosed = "forced_closed",
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.get_name())
    }
}
