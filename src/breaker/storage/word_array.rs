//! Storage whose size depends on the settings.

use crate::sync::Atomic;

/// A fixed number of words for each breaker of one storage type. Clones share the words.
pub(crate) trait WordArray: Clone {
    /// Whether there may be so many breakers that memory matters more than a failure's speed.
    const IS_COMPACT: bool;

    fn new(words_per_breaker: usize) -> Self;
    fn get_words(&self, breaker_index: usize) -> &[Atomic];
}
