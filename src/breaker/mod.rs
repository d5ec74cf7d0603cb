//! The circuit breaker. Start at `machine`.
//!
//! | Module | Contents |
//! | --- | --- |
//! | `handle` | The public API: `Breaker`, its permits and wrapped calls |
//! | `standalone` | The storage of a breaker without keys |
//! | `fast_path` | Admission and recording that skip the state machine |
//! | `machine` | The state machine |
//! | `closed` | Recording in the closed state |
//! | `probe_slots` | Admission in the half-open state |
//! | `rules` | The trip rules |
//! | `window` | The sliding window |
//! | `reload` | Migrating a window to new settings |
//! | `control` | The hook through which a cluster controls probing |
//! | `storage` | The trait that supplies the state machine's memory |
//! | `state` | The packed state word and fast-path word |
//! | `types` | Plain data |

mod closed;
mod control;
pub(crate) mod fast_path;
mod handle;
mod machine;
#[cfg(feature = "policy")]
pub(crate) mod metrics;
mod probe_slots;
mod reload;
mod rules;
mod standalone;
mod state;
mod storage;
mod types;
mod window;

#[cfg(feature = "cluster")]
pub(crate) use control::ControlHook;
#[cfg(any(feature = "cluster", halfopen_model))]
pub use handle::ControlHandle;
pub(crate) use handle::{AsyncPermit, classify_dropped_call, classify_result};
pub use handle::{Breaker, Error, Permit};
#[cfg(feature = "cluster")]
pub(crate) use handle::{ObservedState, WeakBreaker};
pub(crate) use machine::StateMachine;
pub(crate) use reload::migrate_window;
#[cfg(test)]
pub(crate) use state::StateWord;
pub(crate) use state::{AdmissionState, FastPathMode, PackedState, Phase, TaggedDeadline};
pub(crate) use storage::{BreakerStorage, Configuration, WordArray};
pub use types::{
    Cause, Event, Outcome, RawPermit, Reason, Rejected, Rejections, Snapshot, State, Totals,
    WindowCounts,
};
pub(crate) use window::{Counter, CounterStore, Counters, StripedCallCounters, compute_totals};
