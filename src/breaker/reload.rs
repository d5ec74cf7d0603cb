//! Moves a breaker to new settings while calls continue.
//!
//! A reload calls [`migrate_window`], publishes the new configuration, and then disables the fast
//! path. It does not write the state word, so deadlines and permits remain valid.

use super::storage::{BreakerStorage, Configuration};

/// Prepares a breaker's window in `successor`, which is about to replace its configuration.
pub(crate) fn migrate_window<S: BreakerStorage>(storage: &S, successor: &Configuration<S::Array>) {
    let current = storage.load_configuration();
    // Equal layouts share one array.
    if successor.layout != current.layout {
        storage.get_window(successor).copy_from(&storage.get_window(current));
    }
}
