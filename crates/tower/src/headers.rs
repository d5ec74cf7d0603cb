//! Header values as text.

use http::HeaderMap;

/// Returns the first value of the header `name`. A value that is not UTF-8 is returned as `""`, so
/// the header still counts as present.
pub fn get_header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| str::from_utf8(value.as_bytes()).unwrap_or_default())
}
