//! Assertions on statuses and snapshots, and wrappers for output parameters.

use capi::snapshot::{HALFOPEN_STATE_OPEN, halfopen_snapshot};
use capi::status::*;
use std::mem::MaybeUninit;

#[track_caller]
pub fn expect_ok(status: halfopen_status) {
    assert_eq!(status, HALFOPEN_OK);
}

/// Returns whether `status` is `HALFOPEN_OK`. Panics unless it is that or `alternative`.
#[track_caller]
pub fn expect_ok_or(status: halfopen_status, alternative: halfopen_status) -> bool {
    assert!(status == HALFOPEN_OK || status == alternative, "unexpected status {status}");
    status == HALFOPEN_OK
}

#[track_caller]
pub fn is_config_accepted(status: halfopen_status) -> bool {
    expect_ok_or(status, HALFOPEN_ERROR_CONFIG)
}

#[track_caller]
pub fn is_admitted(status: halfopen_status) -> bool {
    let valid_statuses = HALFOPEN_OK..=HALFOPEN_REJECTED_FORCED;
    assert!(valid_statuses.contains(&status), "unexpected status {status}");
    status == HALFOPEN_OK
}

/// Returns the value that `write` stores in an output parameter, or `None` for `HALFOPEN_NONE`.
#[track_caller]
pub fn read_value<T>(
    write: impl FnOnce(Option<&mut MaybeUninit<T>>) -> halfopen_status,
) -> Option<T> {
    let mut out = MaybeUninit::uninit();
    expect_ok_or(write(Some(&mut out)), HALFOPEN_NONE).then(|| unsafe { out.assume_init() })
}

/// [`read_value`] for a struct that starts with its `size`.
#[track_caller]
pub fn read_struct<T>(write: impl FnOnce(*mut T) -> halfopen_status) -> Option<T> {
    read_value(|out: Option<&mut MaybeUninit<T>>| {
        let pointer = out.unwrap().as_mut_ptr();
        unsafe { pointer.cast::<u32>().write(size_of::<T>() as u32) };
        write(pointer)
    })
}

pub fn check_snapshot(snapshot: &halfopen_snapshot) {
    assert!(snapshot.window_failures.max(snapshot.window_slow) <= snapshot.window_calls);
    assert!((snapshot.window_calls..1 << 20).contains(&snapshot.window_traffic));
    assert_eq!(snapshot.retry_after_ns > 0, snapshot.state == HALFOPEN_STATE_OPEN);
}
