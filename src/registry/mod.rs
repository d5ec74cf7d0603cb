//! Named policies, from a config file or from code, with their combined events and metrics.

#[cfg(feature = "toml")]
mod file;
mod handle;
#[cfg(feature = "toml")]
mod load;
mod metrics;
mod name;
#[cfg(feature = "toml")]
mod watch;

#[cfg(feature = "toml")]
pub use file::{ConfigFile, FileError};
pub use handle::Registry;
pub use name::NameError;
#[cfg(feature = "toml")]
pub use watch::Watch;

#[cfg(all(doctest, feature = "toml"))]
#[doc = include_str!("../../docs/config.md")]
struct Manual;
