//! The definition of a mutant.

/// One injected fault, and the model assertion that must detect it.
pub struct Mutant {
    pub name: &'static str,
    /// The file to mutate, relative to `src`.
    pub file: &'static str,
    /// Text that occurs exactly once in `file`.
    pub original: &'static str,
    /// Replaces `original`. `$0` expands to `original`.
    pub replacement: &'static str,
    /// The full name of the test that must fail.
    pub model: &'static str,
    /// Text that the first panic message must contain.
    pub assertion: &'static str,
}
