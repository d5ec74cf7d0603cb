//! The ABI version.

/// Incremented only by a change that breaks programs compiled against an earlier header.
pub const HALFOPEN_ABI_VERSION: u32 = 1;

/// Returns the `HALFOPEN_ABI_VERSION` that the library was built with.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_abi_version() -> u32 {
    HALFOPEN_ABI_VERSION
}
