//! Constructors for the demo's styled lines.

use crate::screen::Line;
use crossterm::style::{StyledContent, Stylize};
use std::iter;

pub const LABEL_WIDTH: usize = 10;

/// Returns `text` with the default style.
pub fn create_span(text: impl Into<String>) -> StyledContent<String> {
    text.into().stylize()
}

/// Returns `label` in bold and padded to `LABEL_WIDTH`, followed by `spans`.
pub fn create_line(label: &str, spans: impl IntoIterator<Item = StyledContent<String>>) -> Line {
    iter::once(create_span(format!("{label:<LABEL_WIDTH$}")).bold()).chain(spans).collect()
}
