//! The words that every call reads.

use super::{FastPathWord, StateWord};

/// A healthy call writes neither word, so they share a cache line.
#[derive(Debug)]
pub(crate) struct AdmissionState {
    pub state: StateWord,
    pub fast_path: FastPathWord,
}

impl AdmissionState {
    pub fn new() -> Self {
        Self { state: StateWord::new(0), fast_path: FastPathWord::new() }
    }
}
