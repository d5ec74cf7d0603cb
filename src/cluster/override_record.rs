//! An operator's override of a breaker's state on every node.

use crate::breaker::State;
use crate::clock::Time;
use std::time::Duration;

/// An active operator override.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Order {
    /// [`State::ForcedOpen`] or [`State::ForcedClosed`].
    pub state: State,
    /// The time remaining. `None` if it lasts until a reset.
    pub left: Option<Duration>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum OverrideKind {
    Open,
    Closed,
    Reset,
    /// It has expired, or there has been none.
    #[default]
    Expired,
}

impl OverrideKind {
    pub fn get_stored_name(self) -> &'static str {
        ["open", "closed", "reset", "over"][self as usize]
    }

    pub fn from_stored_name(name: &str) -> Self {
        let mut kinds = [Self::Open, Self::Closed, Self::Reset].into_iter();
        kinds.find(|kind| kind.get_stored_name() == name).unwrap_or_default()
    }
}

/// The latest override, active or not. Nodes also record a reset, so that a node which missed it
/// cannot restore the previous override to an emptied server.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OverrideRecord {
    /// Increases with each override.
    pub id: u64,
    pub kind: OverrideKind,
    /// On this node's clock, so that the override expires on time without Redis.
    pub deadline: Option<Time>,
}

impl OverrideRecord {
    pub fn compute_remaining(self, now: Time) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.duration_since(now))
    }

    pub fn get_active(self, now: Time) -> Option<Order> {
        let state = match self.kind {
            OverrideKind::Open => State::ForcedOpen,
            OverrideKind::Closed => State::ForcedClosed,
            OverrideKind::Reset | OverrideKind::Expired => return None,
        };
        let remaining = self.compute_remaining(now);
        (remaining != Some(Duration::ZERO)).then_some(Order { state, left: remaining })
    }
}
