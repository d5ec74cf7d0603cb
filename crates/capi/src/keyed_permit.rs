//! Admitting calls to a keyed breaker, and recording their outcomes.

use crate::boundary::{
    AbiResult, OutParameter, catch_panic, read_key, require_non_null, to_nanoseconds,
};
use crate::keyed::halfopen_keyed;
use crate::permit::{decode_outcome, encode_reason, halfopen_outcome};
use crate::status::{HALFOPEN_NONE, halfopen_status};
use ho::ffi::{self, RawKeyedPermit, RawParentPermit, RawPermit};
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// A `halfopen_permit` for one key. It remains valid if the key is evicted.
#[repr(C)]
#[derive(Default)]
pub struct halfopen_keyed_permit {
    /// Private.
    pub words: [u64; 8],
    /// Private. The validation tag, or zero once the permit is recorded.
    pub seal: u64,
}

impl halfopen_keyed_permit {
    #[inline(always)]
    pub(crate) fn encode(keyed: &halfopen_keyed, raw: RawKeyedPermit) -> Self {
        let RawKeyedPermit { key_index, key_permit: key, parent_permit: parent } = raw;
        let RawParentPermit { state, lease, deadline, is_repeat } = parent;
        let words =
            [key_index, key.state, key.started, key.lease, state, lease, deadline, is_repeat];
        Self { words, seal: keyed.validator.create_tag(words, is_probe(&raw)) }
    }

    #[inline(always)]
    fn decode(&self) -> RawKeyedPermit {
        let [key_index, key_state, started, key_lease, state, lease, deadline, is_repeat] =
            self.words;
        RawKeyedPermit {
            key_index,
            key_permit: RawPermit { state: key_state, started, lease: key_lease },
            parent_permit: RawParentPermit { state, lease, deadline, is_repeat },
        }
    }
}

fn is_probe(permit: &RawKeyedPermit) -> bool {
    permit.key_permit.is_probe() || permit.parent_permit.lease != 0
}

#[inline(always)]
fn write_decision(
    keyed: &halfopen_keyed,
    decision: Result<RawKeyedPermit, ho::Rejected>,
    permit: &mut halfopen_keyed_permit,
    retry_after_ns: OutParameter<'_, u64>,
) -> AbiResult {
    let raw = decision.map_err(|rejected| {
        if let Some(out) = retry_after_ns {
            out.write(to_nanoseconds(rejected.retry_after()));
        }
        encode_reason(rejected.reason())
    })?;
    *permit = halfopen_keyed_permit::encode(keyed, raw);
    Ok(())
}

/// `halfopen_try_acquire` for a key. It takes a lock only if the key has no breaker.
///
/// A rejection writes the remaining wait, or zero, to `retry_after_ns`, which may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_keyed_try_acquire(
    keyed: Option<&halfopen_keyed>,
    key_data: *const c_char,
    key_len: usize,
    permit: Option<&mut MaybeUninit<halfopen_keyed_permit>>,
    retry_after_ns: Option<&mut MaybeUninit<u64>>,
) -> halfopen_status {
    catch_panic(|| {
        let permit = require_non_null(permit)?.write(Default::default());
        let keyed = require_non_null(keyed)?;
        // SAFETY: the header requires a correct `key_len`.
        let key = unsafe { read_key(key_data, key_len) }?;
        write_decision(keyed, ffi::try_acquire_keyed(&keyed.inner, &key), permit, retry_after_ns)
    })
}

/// For bindings: `halfopen_keyed_try_acquire` for a thread that must not block. Instead of taking
/// the lock, it returns `HALFOPEN_NONE` and counts nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_keyed_try_acquire_known(
    keyed: Option<&halfopen_keyed>,
    key_data: *const c_char,
    key_len: usize,
    permit: Option<&mut MaybeUninit<halfopen_keyed_permit>>,
    retry_after_ns: Option<&mut MaybeUninit<u64>>,
) -> halfopen_status {
    catch_panic(|| {
        let permit = require_non_null(permit)?.write(Default::default());
        let keyed = require_non_null(keyed)?;
        // SAFETY: the header requires a correct `key_len`.
        let key = unsafe { read_key(key_data, key_len) }?;
        let result = ffi::try_acquire_keyed_lock_free(
            &keyed.inner,
            &key,
            #[inline(always)]
            |decision| write_decision(keyed, decision, permit, retry_after_ns),
        );
        result.ok_or(HALFOPEN_NONE)?
    })
}

/// `halfopen_record` for a key's permit. Wait-free.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_keyed_record(
    keyed: Option<&halfopen_keyed>,
    permit: Option<&mut halfopen_keyed_permit>,
    outcome: halfopen_outcome,
) -> halfopen_status {
    catch_panic(|| {
        let (keyed, permit) = (require_non_null(keyed)?, require_non_null(permit)?);
        let (outcome, raw) = (decode_outcome(outcome)?, permit.decode());
        // A slice has the same hash as its array, and avoids a copy when the permit is not a probe.
        keyed.validator.consume_tag(permit.words.as_slice(), is_probe(&raw), &mut permit.seal)?;
        ffi::record_keyed(&keyed.inner, raw, outcome);
        Ok(())
    })
}
