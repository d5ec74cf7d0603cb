//! Decodes fuzzer bytes into choices. The value sets are small, so a short input reaches every
//! state.

use arbitrary::{Arbitrary, Unstructured};
use capi::config::*;
use capi::permit::{HALFOPEN_FAILURE, HALFOPEN_IGNORED, HALFOPEN_SUCCESS, halfopen_outcome};
use capi::status::HALFOPEN_OK;
use std::ffi::CString;

pub const MILLISECOND_NS: u64 = 1_000_000;
pub const DAY_NS: u64 = 86_400_000 * MILLISECOND_NS;

const DURATIONS: &str = "1ms 7ms 100ms 1s 1m 30days";
const RATES: &str = "0.01% 34% 50% 100%";

/// Names and candidate values: first a breaker's settings, then a keyed breaker's, then a policy's.
const SETTINGS: [(&str, &str); 37] = [
    ("failure_rate", "off 0.01% 50% 100%"),
    ("slow_rate", RATES),
    ("failure_count", "1 2 5"),
    ("consecutive_failures", "1 2 5"),
    ("consecutive_within", DURATIONS),
    ("window", "1calls 3calls 64calls 65calls 1ms 17ms 1s 30days"),
    ("buckets", "1 2 3 17"),
    ("min_calls", "1 2 3"),
    ("quiet_calls", "off 1 3"),
    ("open_for", DURATIONS),
    ("open_backoff", "1 1.5 1000"),
    ("open_max", DURATIONS),
    ("open_jitter", RATES),
    ("probes", "1 2 3 70"),
    ("probe_failures", "0 1 2"),
    ("probe_timeout", DURATIONS),
    ("ramp", DURATIONS),
    ("hung_after", "0s 1s"),
    ("enforce", "true false"),
    ("max_keys", "1 2 3 5"),
    ("key_idle", "1s 1m"),
    ("parent_keys", "3 4"),
    ("parent_rate", RATES),
    ("only", "breaker retry bulkhead timeout,retry"),
    ("timeout", "off 1ms 1s 30days"),
    ("deadline", DURATIONS),
    ("attempts", "1 2 1000"),
    ("retry_base", "0s 1ms 30days"),
    ("retry_cap", DURATIONS),
    ("retry_jitter", "full equal none"),
    ("retry_budget", "off 0.01% 100%"),
    ("retry_floor", "0 1"),
    ("bulkhead", "off 1 2 3"),
    ("bulkhead_queue", "0 1 3"),
    ("bulkhead_wait", DURATIONS),
    ("shed_low", "0% 50%"),
    ("shed_normal", "0% 50%"),
];

/// The discriminant is the length of the prefix of `SETTINGS` that the object accepts.
#[derive(Clone, Copy)]
pub enum SettingsScope {
    Breaker = 19,
    Keyed = 23,
    Policy = 37,
}

pub struct Input<'a>(pub Unstructured<'a>);

impl<'a> Input<'a> {
    pub fn next_value<T: Arbitrary<'a> + Default>(&mut self) -> T {
        self.0.arbitrary().unwrap_or_default()
    }

    pub fn next_below(&mut self, end: usize) -> usize {
        usize::from(self.next_value::<u8>()) % end
    }

    pub fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.next_below(choices.len())]
    }

    /// Returns an index into `items`, or `None` if it is empty.
    pub fn next_index<T>(&mut self, items: &[T]) -> Option<usize> {
        (!items.is_empty()).then(|| items.len() - 1 - self.next_below(items.len()))
    }

    pub fn next_duration_ns(&mut self) -> u64 {
        match self.next_value::<u8>() {
            255 => self.next_value(),
            byte => {
                let unit = [
                    MILLISECOND_NS / 3,
                    MILLISECOND_NS,
                    50 * MILLISECOND_NS,
                    1000 * MILLISECOND_NS,
                    DAY_NS,
                ][usize::from(byte % 5)];
                u64::from(byte / 5) * unit
            }
        }
    }

    pub fn next_outcome(&mut self) -> halfopen_outcome {
        self.choose(&[HALFOPEN_FAILURE, HALFOPEN_SUCCESS, HALFOPEN_IGNORED])
    }

    pub fn next_key(&mut self) -> &'static [u8] {
        self.choose(&[
            b"a".as_slice(),
            b"b",
            b"c",
            b"d",
            b"",
            b"\xff\0\"\n",
            &[0xc3; 300],
            &[b'k'; 65],
        ])
    }

    pub fn next_settings(&mut self, scope: SettingsScope) -> Settings {
        let mut settings = std::collections::BTreeMap::new();
        for _ in 0..self.next_below(10) {
            let (name, values) = self.choose(&SETTINGS[..scope as usize]);
            settings.insert(name, self.choose(&values.split(' ').collect::<Vec<_>>()));
        }
        if settings.contains_key("slow_rate") {
            settings.insert("slow_after", "5ms");
        }
        Settings(settings.into_iter().collect())
    }
}

/// Each setting is valid on its own, but they may conflict.
#[derive(Default)]
pub struct Settings(Vec<(&'static str, &'static str)>);

impl Settings {
    pub fn to_config(&self) -> Box<halfopen_config> {
        let mut config = halfopen_config_new();
        for &(name, value) in &self.0 {
            let [name, value] = [name, value].map(|text| CString::new(text).unwrap());
            let status = unsafe {
                halfopen_config_set(Some(&mut config), name.as_ptr(), value.as_ptr(), None)
            };
            assert_eq!(status, HALFOPEN_OK);
        }
        config
    }

    pub fn to_toml(&self, policy: &str) -> CString {
        let lines: String =
            self.0.iter().map(|(name, value)| format!("{name} = {value:?}\n")).collect();
        CString::new(format!("[policies.{policy}]\n{lines}")).unwrap()
    }

    pub fn get_value(&self, name: &str) -> Option<&'static str> {
        self.0.iter().find(|setting| setting.0 == name).map(|setting| setting.1)
    }
}
