//! Time units, for expressions such as `SECOND * 5 - NANOSECOND`.

#![allow(missing_docs)]

use std::time::Duration;

pub const NANOSECOND: Duration = Duration::from_nanos(1);
pub const MILLISECOND: Duration = Duration::from_millis(1);
pub const SECOND: Duration = Duration::from_secs(1);
pub const MINUTE: Duration = Duration::from_mins(1);
pub const HOUR: Duration = Duration::from_hours(1);
