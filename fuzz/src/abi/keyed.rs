//! Drives keyed breakers. They share one list of permits, so some reach the wrong breaker.

use super::breaker::apply_control;
use super::checks::*;
use super::input::{Input, SettingsScope};
use capi::fast_path::halfopen_keyed_find_shortcut;
use capi::keyed::*;
use capi::keyed_permit::*;
use capi::list::*;
use capi::status::*;
use std::mem::MaybeUninit;

#[derive(Default)]
pub struct Driver {
    permits: Vec<halfopen_keyed_permit>,
}

impl Driver {
    pub fn run_step(&mut self, input: &mut Input, keyed: &halfopen_keyed, scope: SettingsScope) {
        let (permits, keyed, key) = (&mut self.permits, Some(keyed), input.next_key());
        let (data, len) = (key.as_ptr().cast(), key.len());
        match (input.next_below(16), input.next_index(permits)) {
            (0..=5, Some(index)) => {
                let status =
                    halfopen_keyed_record(keyed, Some(&mut permits[index]), input.next_outcome());
                if expect_ok_or(status, HALFOPEN_ERROR_PERMIT) {
                    assert_eq!(permits.remove(index).seal, 0);
                }
            }
            (6, Some(index)) => permits.push(halfopen_keyed_permit { ..permits[index] }),
            (7, Some(index)) => {
                permits[index].words[input.next_below(8)] ^= input.next_value::<u64>()
            }
            (8, _) => {
                let (order, wait_ns) = (input.next_below(4) as u32, input.next_duration_ns());
                let status = unsafe { halfopen_keyed_control(keyed, data, len, order, wait_ns) };
                expect_ok_or(status, HALFOPEN_ERROR_FULL);
            }
            (9, _) => {
                let config = input.next_settings(scope).to_config();
                is_config_accepted(halfopen_keyed_reload(keyed, Some(&config), None));
            }
            (10, _) => {
                let shortcut = read_struct(|out| unsafe {
                    halfopen_keyed_find_shortcut(keyed, data, len, out)
                });
                permits.extend(shortcut.map(|shortcut| shortcut.permit));
            }
            (11, _) => {
                let mut out = MaybeUninit::uninit();
                let status = unsafe {
                    halfopen_keyed_try_acquire_known(keyed, data, len, Some(&mut out), None)
                };
                if status != HALFOPEN_NONE && is_admitted(status) {
                    permits.push(unsafe { out.assume_init() });
                }
            }
            (12, _) if let Some(parent) = halfopen_keyed_get_parent(keyed) => {
                apply_control(input, parent);
            }
            _ => {
                let mut out = MaybeUninit::uninit();
                is_admitted(unsafe {
                    halfopen_keyed_try_acquire(keyed, data, len, Some(&mut out), None)
                });
                permits.push(unsafe { out.assume_init() });
            }
        }
        check_keys(keyed);
        read_struct(|out| unsafe { halfopen_keyed_take_key_snapshot(keyed, data, len, out) })
            .inspect(check_snapshot);
    }
}

fn check_keys(keyed: Option<&halfopen_keyed>) {
    let totals = read_struct(|out| unsafe { halfopen_keyed_take_snapshot(keyed, out) }).unwrap();
    assert!(totals.open_keys <= totals.keys, "open_keys exceeds keys");
    assert!(totals.keys <= 8, "{} breakers for the input's 8 distinct keys", totals.keys);
    check_snapshot(&totals.all);

    let list = read_value(|out| halfopen_keyed_list_keys(keyed, usize::MAX, out)).unwrap();
    let list = list.as_deref();
    assert_eq!(halfopen_list_get_count(list) as u64, totals.keys);
    for index in 0..halfopen_list_get_count(list) {
        assert!(read_value(|out| halfopen_list_get_name(list, index, out)).is_some());
        let snapshot = read_struct(|out| unsafe { halfopen_list_get_snapshot(list, index, out) });
        check_snapshot(&snapshot.unwrap());
    }
}
