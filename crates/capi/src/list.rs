//! The result of listing a registry's policies or a keyed breaker's keys.

use crate::boundary::{catch_panic, require_non_null};
use crate::growable::Output;
use crate::snapshot::halfopen_snapshot;
use crate::status::{HALFOPEN_NONE, halfopen_status};
use crate::text::halfopen_text;
use std::mem::MaybeUninit;

/// An immutable list of policy names, or of keys with their snapshots. It may outlive its source.
pub struct halfopen_list {
    pub(crate) names: Vec<String>,
    /// Parallel to `names`, or empty in a list of policies.
    pub(crate) snapshots: Vec<ho::KeySnapshot>,
}

/// Returns the number of entries, or zero for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_list_get_count(list: Option<&halfopen_list>) -> usize {
    list.map_or(0, |list| list.names.len())
}

/// Reads the policy name or the key at `index`, or returns `HALFOPEN_NONE` if `index` is out of
/// range.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_list_get_name(
    list: Option<&halfopen_list>,
    index: usize,
    out: Option<&mut MaybeUninit<halfopen_text>>,
) -> halfopen_status {
    catch_panic(|| {
        let out = require_non_null(out)?;
        out.write(require_non_null(list)?.names.get(index).ok_or(HALFOPEN_NONE)?.as_str().into());
        Ok(())
    })
}

/// Reads the snapshot of the key at `index`, as from `halfopen_keyed_take_key_snapshot`. Returns
/// `HALFOPEN_NONE` if `index` is out of range, and for a list of policies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_list_get_snapshot(
    list: Option<&halfopen_list>,
    index: usize,
    out: *mut halfopen_snapshot,
) -> halfopen_status {
    catch_panic(|| {
        // SAFETY: the header requires a correct `size`.
        let out = unsafe { Output::new(out) }?;
        out.write((*require_non_null(list)?.snapshots.get(index).ok_or(HALFOPEN_NONE)?).into());
        Ok(())
    })
}

/// Frees a list, and every `halfopen_text` that it returned. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_list_free(list: Option<Box<halfopen_list>>) {
    drop(list);
}
