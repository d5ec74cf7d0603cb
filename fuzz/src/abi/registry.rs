//! Drives a registry that contains the other objects: loads, notices, listing and metrics.

use super::checks::{expect_ok, is_config_accepted, read_struct, read_value};
use super::input::{Input, SettingsScope};
use capi::breaker::halfopen_breaker;
use capi::builtin_events::*;
use capi::clock::halfopen_clock;
use capi::keyed::halfopen_keyed;
use capi::list::halfopen_list_get_count;
use capi::metrics::*;
use capi::policy::halfopen_policy;
use capi::registry::*;
use std::mem::MaybeUninit;

pub struct Driver(Box<halfopen_registry>);

impl Driver {
    pub fn new(
        clock: &halfopen_clock,
        breaker: &halfopen_breaker,
        keyed: &halfopen_keyed,
        policy: &halfopen_policy,
    ) -> Self {
        let driver = Self(halfopen_registry_new(Some(clock)));
        let registry = Some(&*driver.0);
        expect_ok(halfopen_registry_queue_notices(registry));
        unsafe {
            expect_ok(halfopen_registry_add_breaker(registry, c"b".as_ptr(), Some(breaker), None));
            expect_ok(halfopen_registry_add_keyed(registry, c"k".as_ptr(), Some(keyed), None));
            expect_ok(halfopen_registry_add_policy(registry, c"p".as_ptr(), Some(policy), None));
        }
        driver
    }

    pub fn load_file(&self, input: &mut Input) {
        let name = input.choose(&["p", "p", "q", "b"]);
        let toml = input.next_settings(SettingsScope::Policy).to_toml(name);
        let status = unsafe {
            halfopen_registry_load_text(Some(&self.0), c"f".as_ptr(), toml.as_ptr(), None)
        };
        assert!(!(is_config_accepted(status) && name == "b"), "a policy replaced the breaker b");
    }

    pub fn check_outputs(&self) {
        let registry = Some(&*self.0);
        while read_struct(|out| unsafe { halfopen_registry_next_notice(registry, out) }).is_some() {
        }
        let policies = read_value(|out| halfopen_registry_list_policies(registry, out)).unwrap();
        assert!((1..=2).contains(&halfopen_list_get_count(policies.as_deref())));

        let metrics = read_value(|out| halfopen_registry_metrics(registry, out)).unwrap();
        let metrics = metrics.as_deref();
        let get_family =
            |index| read_struct(|out| unsafe { halfopen_metrics_family(metrics, index, out) });
        for (family_index, family) in (0..).map_while(get_family).enumerate() {
            let row_count =
                (0..).map_while(|index| check_row(metrics, family_index, index)).count();
            assert_eq!(row_count, family.rows);
        }
    }
}

/// Returns `None` if the row does not exist.
fn check_row(metrics: Option<&halfopen_metrics>, family_index: usize, index: usize) -> Option<()> {
    let row =
        read_struct(|out| unsafe { halfopen_metrics_row(metrics, family_index, index, out) })?;
    assert!((0.0..1e18).contains(&row.value));
    let get_label_name = |label_index| {
        let value = &mut MaybeUninit::uninit();
        read_value(|name| {
            halfopen_metrics_get_label(metrics, family_index, index, label_index, name, Some(value))
        })
    };
    assert_eq!((0..).map_while(get_label_name).count(), row.labels as usize);
    Some(())
}
