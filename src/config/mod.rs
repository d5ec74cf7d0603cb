//! Settings: their definitions, parsing and validation. This module does no I/O.
//!
//! `table` defines every setting. Builders, bindings and config files all assign them through
//! [`Config::set`]. `breaker`, `keys` and `policy` check settings against one another.

mod breaker;
mod cluster;
mod error;
mod explicit;
mod keys;
mod macros;
mod policy;
mod rate;
mod setting;
mod table;
mod types;
mod window_kind;

pub(crate) use breaker::BreakerSettings;
#[cfg(feature = "cluster")]
pub(crate) use cluster::ClusterSettings;
pub use error::ConfigError;
pub(crate) use error::find_closest_name;
pub use explicit::Config;
pub(crate) use keys::KeySettings;
pub(crate) use macros::{SetterArgument, define_setter, setter_argument_type};
pub(crate) use policy::PolicySettings;
pub(crate) use rate::Rate;
#[cfg(feature = "cluster")]
pub(crate) use setting::parse_label;
pub use setting::{Setting, SettingKind, SettingScope};
pub(crate) use table::{MAX_KEYS, breaker_setters, cluster_setters, key_setters, policy_setters};
#[cfg(feature = "cluster")]
pub(crate) use types::{ClusterAddress, SecretUrl};
pub use types::{Defence, Jitter, Percent, Window};
pub(crate) use window_kind::WindowKind;
