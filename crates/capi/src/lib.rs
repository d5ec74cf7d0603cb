//! The C ABI. cbindgen generates `include/halfopen.h` from the public items and their comments.
//!
//! NULL is the only invalid pointer that can be detected, so a handle parameter is an `Option<&T>`.
//! The header's preamble, in `cbindgen.toml`, states what callers must guarantee.

#![allow(non_camel_case_types, reason = "these are the names in the header")]
#![allow(clippy::missing_safety_doc, reason = "the header's preamble is the safety contract")]

pub mod blocking;
mod boundary;
pub mod breaker;
pub mod builtin_events;
pub mod by_value;
pub mod call;
mod callback_guard;
pub mod classify;
pub mod clock;
pub mod config;
pub mod enum_names;
pub mod event;
pub mod fast_path;
mod growable;
pub mod keyed;
pub mod keyed_permit;
pub mod list;
pub mod metrics;
pub mod notice;
pub mod permit;
mod permit_validator;
pub mod policy;
pub mod queue;
pub mod registry;
pub mod request;
pub mod settings;
pub mod snapshot;
pub mod status;
pub mod stopped;
pub mod subscription;
pub mod text;
pub mod verdict;
pub mod version;
