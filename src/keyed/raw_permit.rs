//! A keyed permit's data.

use crate::breaker::RawPermit;

/// A keyed permit without a destructor. Any value is safe to record.
#[derive(Clone, Copy, Debug, Hash)]
pub struct RawKeyedPermit {
    /// The index of the key's entry.
    pub key_index: u64,
    /// The permit of the key's breaker.
    pub key_permit: RawPermit,
    /// The permit of the parent.
    pub parent_permit: RawParentPermit,
}

/// A call's permit from the parent. All zeros unless the call is its key's sample.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct RawParentPermit {
    /// The parent's packed state.
    pub state: u64,
    /// Not zero for a probe of the parent.
    pub lease: u64,
    /// The tagged deadline that this call wrote to the key's entry.
    pub deadline: u64,
    /// Not zero if the key was already sampled in this generation of the parent.
    pub is_repeat: u64,
}
