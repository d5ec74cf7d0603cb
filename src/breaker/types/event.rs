//! State transitions and their causes.

use super::State;
use humantime::format_duration;
use std::fmt;
use std::time::Duration;

/// One state transition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// Numbers this breaker's transitions from 1. Listeners on different threads may receive events
    /// out of order; sort by this field.
    pub sequence: u64,
    /// The previous state.
    pub from: State,
    /// The new state.
    pub to: State,
    /// What caused the transition.
    pub cause: Cause,
    /// The open duration, if the breaker opened.
    pub wait: Option<Duration>,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} -> {}", self.from, self.to)?;
        if let Some(wait) = self.wait {
            let wait = Duration::new(wait.as_secs(), wait.subsec_millis() * 1_000_000);
            write!(f, " for {}", format_duration(wait))?;
        }
        write!(f, ": {}", self.cause)
    }
}

/// Defines [`Cause`] from one list of `Variant { counts } = "name", "message"`.
macro_rules! define_causes {
    ($(
        $(#[$doc:meta])*
        $variant:ident $({ $($count:ident),* })? = $name:literal, $message:literal $(, $argument:expr)?;
    )*) => {
        /// Why a breaker changed state. In a time window, `calls` includes calls in flight.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "each variant describes its fields")]
        pub enum Cause {
            $($(#[$doc])* $variant $({ $($count: u64),* })?,)*
        }

        impl Cause {
            /// Every [`name`](Self::name), in declaration order.
            pub const NAMES: &[&str] = &[$($name),*];

            /// The variant's index in [`NAMES`](Self::NAMES).
            pub(crate) fn get_index(self) -> usize {
                enum Index { $($variant),* }
                match self { $(Self::$variant { .. } => Index::$variant as usize,)* }
            }

            /// The variant's fields in declaration order, padded with zeros.
            pub(crate) fn get_counts(self) -> [u64; 2] {
                match self {
                    $(Self::$variant { $($($count),*)? } => {
                        let padded = [$($($count,)*)? 0, 0];
                        [padded[0], padded[1]]
                    })*
                }
            }
        }

        impl fmt::Display for Cause {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match *self {
                    $(Self::$variant { $($($count),*)? } => write!(f, $message $(, $argument)?),)*
                }
            }
        }
    };
}

// The C ABI numbers causes in this order, so append new ones.
define_causes! {
    /// `failure_rate`: `failures` of the window's `calls` failed.
    FailureRate { failures, calls } = "failure_rate", "{failures} of {calls} calls failed";
    /// `failure_rate` at low traffic: at least `failures` of the last `calls` failed.
    QuietFailureRate { failures, calls } =
        "quiet_failure_rate", "at least {failures} of the last {calls} calls failed";
    /// `slow_rate`: `slow` of the window's `calls` were slow.
    SlowRate { slow, calls } = "slow_rate", "{slow} of {calls} calls were slow";
    /// `failure_count`: the window holds this many `failures`.
    FailureCount { failures } = "failure_count", "{failures} failed in the window";
    /// `consecutive_failures`: this many `failures` were consecutive.
    ConsecutiveFailures { failures } = "consecutive_failures", "{failures} failed consecutively";
    /// A call arrived after the open duration had elapsed.
    WaitOver = "wait_over", "the open duration elapsed";
    /// All of a round's `probes` reported, and `failures` is at most `probe_failures`.
    ProbesPassed { failures, probes } =
        "probes_passed", "{} of {probes} probes passed", probes.saturating_sub(failures);
    /// `failures` of a round's `probes` failed, which exceeds `probe_failures`.
    ProbesFailed { failures, probes } = "probes_failed", "{failures} of {probes} probes failed";
    /// [`Breaker::trip`](crate::Breaker::trip) was called.
    Tripped = "tripped", "tripped manually";
    /// The breaker was forced open or closed.
    Forced = "forced", "forced manually";
    /// [`Breaker::reset`](crate::Breaker::reset) was called.
    Reset = "reset", "reset manually";
    /// Another cluster node's probe round passed.
    PeerPassed = "peer_passed", "another node's probes passed";
    /// Another cluster node's probe round failed.
    PeerFailed = "peer_failed", "another node's probes failed";
    /// An operator's cluster-wide override began or ended.
    Ordered = "ordered", "an operator override began or ended";
}

impl Cause {
    /// The variant's name, such as `failure_rate`, for a metric label or a log field.
    pub fn name(self) -> &'static str {
        Self::NAMES[self.get_index()]
    }
}
