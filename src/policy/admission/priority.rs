//! A call's priority, for load shedding and queueing.

use crate::config::{PolicySettings, Rate};
use crate::named_enum::named_enum;

named_enum! {
    /// Determines which calls are shed first when the bulkhead is nearly full.
    #[derive(Default, PartialOrd, Ord)]
    pub enum Priority {
        /// Shed when `shed_low` of the bulkhead is in use.
        Low = "low",
        /// Shed when `shed_normal` of the bulkhead is in use. By default, never.
        #[default]
        Normal = "normal",
        /// Never shed, and first in the queue.
        High = "high",
    }
}

impl Priority {
    /// The share of the bulkhead that calls of this priority may fill.
    #[inline]
    pub(crate) fn get_bulkhead_share(self, settings: &PolicySettings) -> Rate {
        match self {
            Self::Low => settings.shed_low,
            Self::Normal => settings.shed_normal,
            Self::High => Rate::ONE,
        }
    }
}
