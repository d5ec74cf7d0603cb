//! Settings, set by name from strings.

use crate::boundary::{read_str, require_non_null, run_with_error_output};
use crate::clock::halfopen_clock;
use crate::status::{halfopen_error, halfopen_status};
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// Settings for a breaker, a keyed breaker or a policy. One config can create any number of them.
pub struct halfopen_config(pub(crate) ho::Config);

impl halfopen_config {
    pub(crate) fn create_builder<T>(&self, clock: Option<&halfopen_clock>) -> ho::Builder<T> {
        let builder = ho::Builder::default().config(self.0.clone());
        match clock {
            Some(clock) => builder.clock(&clock.0),
            None => builder,
        }
    }
}

/// Creates a config with the default settings.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_config_new() -> Box<halfopen_config> {
    Box::new(halfopen_config(ho::Config::default()))
}

/// Sets one setting, such as "open_for" to "5s". An error changes nothing. `error` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_config_set(
    config: Option<&mut halfopen_config>,
    name: *const c_char,
    value: *const c_char,
    error: Option<&mut MaybeUninit<halfopen_error>>,
) -> halfopen_status {
    run_with_error_output(error, || {
        // SAFETY: the header requires NUL-terminated strings.
        let (name, value) = unsafe { (read_str(name)?, read_str(value)?) };
        Ok(require_non_null(config)?.0.set(name, value)?)
    })
}

/// Frees a config. Objects created from it are unaffected. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_config_free(config: Option<Box<halfopen_config>>) {
    drop(config);
}
