//! Admitting calls to a breaker, and recording their outcomes.

use crate::boundary::{AbiResult, catch_panic, require_non_null};
use crate::breaker::halfopen_breaker;
use crate::status::*;
use ho::ffi::{self, RawPermit};
use ho::{Outcome, Reason};
use std::mem::MaybeUninit;

/// What a call's result indicates about the health of the dependency.
pub type halfopen_outcome = u32;
/// The dependency responded, even if with an error such as "not found".
pub const HALFOPEN_SUCCESS: halfopen_outcome = 0;
/// The dependency did not respond, or is faulty.
pub const HALFOPEN_FAILURE: halfopen_outcome = 1;
/// The result indicates nothing: the caller cancelled, or another layer rejected the call.
pub const HALFOPEN_IGNORED: halfopen_outcome = 2;

/// A permit for one call. It owns no memory, and may be moved to another thread.
///
/// A permit that is never recorded is not counted. A probe's slot is reused after `probe_timeout`.
#[repr(C)]
#[derive(Default)]
pub struct halfopen_permit {
    /// Private.
    pub state: u64,
    /// Private.
    pub started: u64,
    /// Private.
    pub lease: u64,
    /// Private. The validation tag, or zero once the permit is recorded.
    pub seal: u64,
}

/// Requests a permit for one call. Wait-free.
///
/// Returns `HALFOPEN_OK` and writes `permit`, or returns a `HALFOPEN_REJECTED_` status and
/// invalidates `permit`.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_try_acquire(
    breaker: Option<&halfopen_breaker>,
    mut permit: Option<&mut MaybeUninit<halfopen_permit>>,
) -> halfopen_status {
    // The slow path is a tail call, because its stack frame costs more than the whole fast path.
    if let (Some(breaker), Some(permit)) = (breaker, &mut permit)
        && let Some(state) = ffi::try_acquire_fast(&breaker.inner)
    {
        let seal = breaker.validator.common_tag;
        permit.write(halfopen_permit { state, started: 0, lease: 0, seal });
        return HALFOPEN_OK;
    }
    acquire_slow(breaker, permit)
}

#[inline(never)]
extern "C" fn acquire_slow(
    breaker: Option<&halfopen_breaker>,
    permit: Option<&mut MaybeUninit<halfopen_permit>>,
) -> halfopen_status {
    catch_panic(|| {
        let permit = require_non_null(permit)?.write(halfopen_permit::default());
        let breaker = require_non_null(breaker)?;
        let raw = ffi::try_acquire(&breaker.inner)
            .map_err(|rejected| encode_reason(rejected.reason()))?;
        let seal = breaker.validator.create_tag(raw, raw.is_probe());
        *permit =
            halfopen_permit { state: raw.state, started: raw.started, lease: raw.lease, seal };
        Ok(())
    })
}

/// Records the outcome of a call, and invalidates its permit. Wait-free.
///
/// Returns `HALFOPEN_ERROR_PERMIT` for a permit that is already recorded or belongs to another
/// breaker, and for a copy of any of the last 256 recorded probe permits. Any other copy counts as
/// one more call. An error changes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_record(
    breaker: Option<&halfopen_breaker>,
    mut permit: Option<&mut halfopen_permit>,
    outcome: halfopen_outcome,
) -> halfopen_status {
    catch_panic(|| {
        if let (Some(breaker), Some(permit), HALFOPEN_SUCCESS) = (breaker, &mut permit, outcome)
            && permit.seal == breaker.validator.common_tag
            && ffi::try_record_success_fast(&breaker.inner, permit.state)
        {
            permit.seal = 0;
            return Ok(());
        }
        record_slow(breaker, permit, outcome)
    })
}

#[inline(never)]
fn record_slow(
    breaker: Option<&halfopen_breaker>,
    permit: Option<&mut halfopen_permit>,
    outcome: halfopen_outcome,
) -> AbiResult {
    let (breaker, permit) = (require_non_null(breaker)?, require_non_null(permit)?);
    let outcome = decode_outcome(outcome)?;
    let raw = RawPermit { state: permit.state, started: permit.started, lease: permit.lease };
    breaker.validator.consume_tag(raw, raw.is_probe(), &mut permit.seal)?;
    ffi::record(&breaker.inner, raw, outcome);
    Ok(())
}

#[inline]
pub(crate) fn decode_outcome(outcome: halfopen_outcome) -> AbiResult<Outcome> {
    match outcome {
        HALFOPEN_SUCCESS => Ok(Outcome::Success),
        HALFOPEN_FAILURE => Ok(Outcome::Failure),
        HALFOPEN_IGNORED => Ok(Outcome::Ignored),
        _ => Err(HALFOPEN_ERROR_ARGUMENT),
    }
}

#[inline]
pub(crate) fn encode_reason(reason: Reason) -> halfopen_status {
    match reason {
        Reason::Open => HALFOPEN_REJECTED_OPEN,
        Reason::Probing => HALFOPEN_REJECTED_PROBING,
        Reason::Ramping => HALFOPEN_REJECTED_RAMPING,
        Reason::Forced => HALFOPEN_REJECTED_FORCED,
    }
}
