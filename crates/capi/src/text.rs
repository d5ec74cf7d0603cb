//! Strings that the library returns to C.

use std::ffi::{CString, c_char};
use std::fmt::{self, Display, Write};

/// A UTF-8 string that is not NUL-terminated. It is valid until the object that returned it is
/// freed.
#[repr(C)]
pub struct halfopen_text {
    /// The first byte.
    pub data: *const c_char,
    /// The length in bytes.
    pub len: usize,
}

impl From<&str> for halfopen_text {
    fn from(text: &str) -> Self {
        // An empty `str` may have a dangling pointer, which Go's garbage collector rejects.
        let data = if text.is_empty() { c"".as_ptr() } else { text.as_ptr().cast() };
        Self { data, len: text.len() }
    }
}

/// Formats `value` as a NUL-terminated array, truncated at a character boundary. Does not allocate.
#[inline]
pub(crate) fn format_c_array<const N: usize>(value: impl Display) -> [c_char; N] {
    let mut array = [0; N];
    let _truncated = write!(TruncatingWriter(&mut array[..N - 1]), "{value}");
    array
}

/// Holds the unwritten part of a buffer, and fails at the first string that does not fit.
struct TruncatingWriter<'a>(&'a mut [c_char]);

impl Write for TruncatingWriter<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let length = text.floor_char_boundary(self.0.len());
        let target = self.0.split_off_mut(..length).ok_or(fmt::Error)?;
        target.iter_mut().zip(text.bytes()).for_each(|(target, byte)| *target = byte as c_char);
        if length == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

/// Converts one of the library's own strings, which contain no NUL.
pub(crate) fn to_c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}
