//! Creates the objects under test, and dispatches each input byte to one of their drivers.

use super::checks::{expect_ok, is_config_accepted};
use super::input::{Input, Settings, SettingsScope};
use super::{breaker, keyed, policy, registry};
use arbitrary::Unstructured;
use capi::breaker::halfopen_breaker_new;
use capi::clock::*;
use capi::config::halfopen_config;
use capi::keyed::halfopen_keyed_new;
use capi::policy::*;
use capi::status::*;
use std::mem::MaybeUninit;

pub fn run(bytes: &[u8]) {
    let input = &mut Input(Unstructured::new(bytes));
    let clock = &*halfopen_clock_new();
    let (breaker, settings) =
        create_object(input, SettingsScope::Breaker, clock, halfopen_breaker_new);
    let (keyed, _) = create_object(input, SettingsScope::Keyed, clock, halfopen_keyed_new);
    let (policy, _) = create_object(input, SettingsScope::Policy, clock, halfopen_policy_new);
    let registry_driver = registry::Driver::new(clock, &breaker, &keyed, &policy);
    let mut breaker_driver = breaker::Driver::new(&breaker, clock, &settings);
    let mut keyed_driver = keyed::Driver::default();
    let mut policy_driver = policy::Driver::new(&policy);
    let policy_breaker = halfopen_policy_breaker(Some(&policy)).unwrap();
    while !input.0.is_empty() {
        match input.next_below(16) {
            0..=3 => breaker_driver.run_step(input, policy_breaker),
            4..=6 => keyed_driver.run_step(input, &keyed, SettingsScope::Keyed),
            7..=11 => policy_driver.run_step(input),
            12 | 13 => expect_ok(halfopen_clock_advance(Some(clock), input.next_duration_ns())),
            14 => {
                let keys = halfopen_policy_keys(Some(&policy)).unwrap();
                keyed_driver.run_step(input, keys, SettingsScope::Policy);
            }
            _ => match input.next_below(16) {
                0 => registry_driver.check_outputs(),
                1..=6 => registry_driver.load_file(input),
                _ => breaker::apply_control(input, policy_breaker),
            },
        }
    }
    policy_driver.check_cleanup();
    breaker_driver.check_recovery();
}

type Constructor<T> = extern "C" fn(
    Option<&halfopen_config>,
    Option<&halfopen_clock>,
    Option<&mut MaybeUninit<Option<Box<T>>>>,
    Option<&mut MaybeUninit<halfopen_error>>,
) -> halfopen_status;

/// Uses settings from `input`, or the defaults if those conflict.
fn create_object<T>(
    input: &mut Input,
    scope: SettingsScope,
    clock: &halfopen_clock,
    constructor: Constructor<T>,
) -> (Box<T>, Settings) {
    let try_create = |settings: Settings| {
        let mut out = MaybeUninit::uninit();
        let status = constructor(Some(&settings.to_config()), Some(clock), Some(&mut out), None);
        let object = unsafe { out.assume_init() };
        assert_eq!(object.is_some(), is_config_accepted(status));
        Some((object?, settings))
    };
    try_create(input.next_settings(scope)).or_else(|| try_create(Settings::default())).unwrap()
}
