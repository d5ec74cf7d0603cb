//! HTML escaping.

use crate::format::escape_control_chars;

/// Escapes `text` for use as element content. The result is not safe in an attribute value.
pub fn escape_html(text: &str) -> String {
    escape_control_chars(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
