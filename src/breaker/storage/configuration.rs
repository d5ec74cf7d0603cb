//! One version of the settings, with the arrays that it sizes.

use super::word_array::WordArray;
use crate::breaker::window::WindowLayout;
use crate::config::BreakerSettings;
use std::sync::Arc;

/// A probe slot is a lease and a result.
const WORDS_PER_PROBE_SLOT: usize = 2;

/// Everything that a reload replaces.
#[derive(Debug)]
pub(crate) struct Configuration<A> {
    pub settings: BreakerSettings,
    pub layout: WindowLayout,
    pub window: A,
    /// One array for each probe slot. All versions share them, so a round survives a reload.
    pub probe_slots: Vec<A>,
}

impl<A: WordArray> Configuration<A> {
    pub fn new(settings: BreakerSettings) -> Self {
        let layout = WindowLayout::new(&settings, A::IS_COMPACT);
        Self::from_layout(settings, layout, &[])
    }

    /// The configuration to replace this one. `versions` are never freed, so it reuses their arrays.
    pub fn create_successor(&self, settings: BreakerSettings, versions: &[Arc<Self>]) -> Self {
        let required = WindowLayout::new(&settings, A::IS_COMPACT);
        let layout = if self.layout.satisfies(&required) { self.layout.clone() } else { required };
        Self::from_layout(settings, layout, versions)
    }

    fn from_layout(
        settings: BreakerSettings,
        layout: WindowLayout,
        versions: &[Arc<Self>],
    ) -> Self {
        let window = match versions.iter().find(|version| version.layout == layout) {
            Some(version) => version.window.clone(),
            None => A::new(layout.count_words()),
        };
        let largest = versions.iter().map(|version| &version.probe_slots).max_by_key(|it| it.len());
        let mut probe_slots = largest.cloned().unwrap_or_default();
        probe_slots.resize_with(settings.probes as usize, || A::new(WORDS_PER_PROBE_SLOT));
        Self { settings, layout, window, probe_slots }
    }

    pub fn iter_arrays(&self) -> impl Iterator<Item = &A> {
        self.probe_slots.iter().chain([&self.window])
    }
}

/// Versions with equal settings and layouts share their arrays, so those need no comparison.
impl<A> PartialEq for Configuration<A> {
    fn eq(&self, other: &Self) -> bool {
        self.settings == other.settings && self.layout == other.layout
    }
}
