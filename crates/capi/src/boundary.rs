//! What every exported function shares: the panic barrier, NULL checks and argument conversion.

use crate::status::*;
use crate::text::format_c_array;
use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// `Err` holds any status other than `HALFOPEN_OK`, including the positive ones.
pub type AbiResult<T = ()> = Result<T, halfopen_status>;

/// An output parameter, which may be NULL or uninitialized.
pub type OutParameter<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// Runs `body`, and returns `None` if it panics.
#[inline(always)]
pub fn try_run<T>(body: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(body)).ok()
}

/// Runs the body of an exported function, and converts a panic to `HALFOPEN_ERROR_INTERNAL`.
#[inline(always)]
pub fn catch_panic(body: impl FnOnce() -> AbiResult) -> halfopen_status {
    try_run(|| body().err().unwrap_or(HALFOPEN_OK)).unwrap_or(HALFOPEN_ERROR_INTERNAL)
}

/// An error status with its message.
pub struct AbiError(halfopen_status, String);

impl From<halfopen_status> for AbiError {
    fn from(status: halfopen_status) -> Self {
        Self(status, describe_status(status).to_string_lossy().into_owned())
    }
}

impl From<ho::ConfigError> for AbiError {
    fn from(error: ho::ConfigError) -> Self {
        Self(HALFOPEN_ERROR_CONFIG, error.to_string())
    }
}

impl From<ho::FileError> for AbiError {
    fn from(error: ho::FileError) -> Self {
        Self(HALFOPEN_ERROR_CONFIG, error.to_string())
    }
}

impl From<ho::NameError> for AbiError {
    fn from(error: ho::NameError) -> Self {
        Self(HALFOPEN_ERROR_NAME, error.to_string())
    }
}

/// Like [`catch_panic`], and writes the message of any error to `error`.
pub fn run_with_error_output(
    error: OutParameter<'_, halfopen_error>,
    body: impl FnOnce() -> Result<(), AbiError>,
) -> halfopen_status {
    match try_run(body).unwrap_or_else(|| Err(HALFOPEN_ERROR_INTERNAL.into())) {
        Ok(()) => HALFOPEN_OK,
        Err(AbiError(status, message)) => {
            if let Some(error) = error {
                error.write(halfopen_error { message: format_c_array(message) });
            }
            status
        }
    }
}

#[inline(always)]
pub fn require_non_null<T>(pointer: Option<T>) -> AbiResult<T> {
    pointer.ok_or(HALFOPEN_ERROR_NULL)
}

/// `pointer` must be NULL or a NUL-terminated string that outlives `'a`.
pub unsafe fn read_c_string<'a>(pointer: *const c_char) -> Option<&'a CStr> {
    // SAFETY: `pointer` is not NULL, and the caller guarantees the rest.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) })
}

/// Like [`read_c_string`], for a required UTF-8 argument.
pub unsafe fn read_str<'a>(pointer: *const c_char) -> AbiResult<&'a str> {
    // SAFETY: the caller's guarantee is the same.
    require_non_null(unsafe { read_c_string(pointer) })?.to_str().map_err(|_| HALFOPEN_ERROR_UTF8)
}

/// `data` must be NULL or point to `count` elements that outlive `'a`.
#[inline]
pub unsafe fn read_slice<'a, T>(data: *const T, count: usize) -> Option<&'a [T]> {
    // SAFETY: `data` is not NULL, and the caller guarantees the rest.
    (!data.is_null()).then(|| unsafe { std::slice::from_raw_parts(data, count) })
}

/// Reads a key. Keys may come from requests, so invalid UTF-8 is escaped instead of rejected.
///
/// `data` must be NULL or point to `len` bytes that outlive `'a`.
#[inline]
pub unsafe fn read_key<'a>(data: *const c_char, len: usize) -> AbiResult<Cow<'a, str>> {
    // SAFETY: the caller's guarantee is the same.
    let bytes = require_non_null(unsafe { read_slice(data.cast::<u8>(), len) })?;
    if bytes.is_ascii() {
        // SAFETY: ASCII is valid UTF-8. This check is several times faster than full validation.
        return Ok(unsafe { str::from_utf8_unchecked(bytes) }.into());
    }
    Ok(str::from_utf8(bytes).map_or_else(|_| bytes.escape_ascii().to_string().into(), Cow::from))
}

/// Converts to nanoseconds, saturating at `u64::MAX` (584 years). `None` is zero.
pub fn to_nanoseconds(duration: Option<Duration>) -> u64 {
    duration.map_or(0, |duration| duration.as_nanos().try_into().unwrap_or(u64::MAX))
}

/// Ignores poisoning, so that one caught panic does not fail every later call on the handle.
pub fn lock_mutex<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn panic_becomes_an_internal_error() {
        assert_eq!(catch_panic(|| panic!("a bug")), HALFOPEN_ERROR_INTERNAL);
        let mut error = MaybeUninit::uninit();
        let status = run_with_error_output(Some(&mut error), || panic!("a bug"));
        let message = unsafe { CStr::from_ptr(error.assume_init_ref().message.as_ptr()) };
        assert_eq!((status, message), (HALFOPEN_ERROR_INTERNAL, describe_status(status)));
    }
}
