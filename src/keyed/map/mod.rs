//! A concurrent map from keys to breakers, with lock-free lookup and bounded size.

mod entry;
mod evictor;
mod hash_table;
mod hashed_key;
mod key_map;

pub(crate) use entry::{EntryRef, OVERFLOW_INDEX};
pub(crate) use key_map::KeyMap;
pub use key_map::TooManyKeys;
