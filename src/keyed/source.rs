//! Identifies the breaker that a keyed event is about.

use crate::breaker::Event;
use crate::events::Listeners;

/// Which of a [`KeyedBreaker`](crate::KeyedBreaker)'s breakers changed state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source<'a> {
    /// The breaker of this key, whose text is as [`keys`](crate::KeyedBreaker::keys) returns it.
    Key(&'a str),
    /// The breaker that keys beyond `max_keys` share.
    Overflow,
    /// The parent.
    Parent,
}

impl Source<'_> {
    /// Every [`get_name`](Self::get_name), in declaration order.
    pub const NAMES: [&'static str; 3] = ["key", "overflow", "parent"];

    /// The variant's name, which is the same in every language.
    pub fn get_name(self) -> &'static str {
        let [key, overflow, parent] = Self::NAMES;
        match self {
            Self::Key(_) => key,
            Self::Overflow => overflow,
            Self::Parent => parent,
        }
    }
}

pub(crate) type KeyListeners = Listeners<dyn Fn(Source<'_>, &Event) + Send + Sync>;
