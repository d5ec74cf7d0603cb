//! The names of enum values, from the core's lists.

use crate::event::halfopen_cause;
use crate::request::PRIORITIES;
use crate::snapshot::halfopen_state;
use crate::text::to_c_string;
use crate::verdict::KIND_NAMES;
use ho::{Cause, Defence, Guard, Jitter, Outcome, Priority, Reason, Source, State};
use std::ffi::{CStr, CString, c_char};
use std::sync::LazyLock;

/// Selects an enum for `halfopen_get_enum_name`.
pub type halfopen_enum = u32;
/// `halfopen_state`.
pub const HALFOPEN_ENUM_STATE: halfopen_enum = 0;
/// `halfopen_cause`.
pub const HALFOPEN_ENUM_CAUSE: halfopen_enum = 1;
/// The reason for a rejection: a `HALFOPEN_REJECTED_` status minus `HALFOPEN_REJECTED_OPEN`.
pub const HALFOPEN_ENUM_REASON: halfopen_enum = 2;
/// `halfopen_guard`.
pub const HALFOPEN_ENUM_GUARD: halfopen_enum = 3;
/// `halfopen_source`.
pub const HALFOPEN_ENUM_SOURCE: halfopen_enum = 4;
/// `halfopen_priority`.
pub const HALFOPEN_ENUM_PRIORITY: halfopen_enum = 5;
/// `halfopen_outcome`.
pub const HALFOPEN_ENUM_OUTCOME: halfopen_enum = 6;
/// The values of the setting `retry_jitter`. They have no C constants.
pub const HALFOPEN_ENUM_JITTER: halfopen_enum = 7;
/// The policy layers that the setting `only` can list. They have no C constants.
pub const HALFOPEN_ENUM_DEFENCE: halfopen_enum = 8;
/// The kinds of `halfopen_verdict`, without modifiers.
pub const HALFOPEN_ENUM_VERDICT: halfopen_enum = 9;

/// Returns the names in the order of the C constants, or `None` for an unknown `enumeration`.
fn list_names(enumeration: halfopen_enum) -> Option<Vec<&'static str>> {
    Some(match enumeration {
        HALFOPEN_ENUM_STATE => State::ALL.map(State::get_name).into(),
        HALFOPEN_ENUM_CAUSE => Cause::NAMES.into(),
        HALFOPEN_ENUM_REASON => Reason::ALL.map(Reason::get_name).into(),
        HALFOPEN_ENUM_GUARD => Guard::ALL.map(Guard::get_name).into(),
        HALFOPEN_ENUM_SOURCE => [["breaker"].as_slice(), &Source::NAMES].concat(),
        HALFOPEN_ENUM_PRIORITY => PRIORITIES.map(Priority::get_name).into(),
        HALFOPEN_ENUM_OUTCOME => Outcome::ALL.map(Outcome::get_name).into(),
        HALFOPEN_ENUM_JITTER => Jitter::ALL.map(Jitter::get_name).into(),
        HALFOPEN_ENUM_DEFENCE => Defence::ALL.map(Defence::get_name).into(),
        HALFOPEN_ENUM_VERDICT => KIND_NAMES.into(),
        _ => return None,
    })
}

fn find_name(enumeration: halfopen_enum, value: u32) -> Option<&'static CStr> {
    static C_NAMES: LazyLock<Vec<Vec<CString>>> = LazyLock::new(|| {
        let convert_names = |names: Vec<_>| names.into_iter().map(to_c_string).collect();
        (0..).map_while(list_names).map(convert_names).collect()
    });
    Some(C_NAMES.get(enumeration as usize)?.get(value as usize)?)
}

/// Returns the snake_case name of an enum value, as in metric labels and settings. The string is
/// static. Values are consecutive from zero. Returns NULL for an unknown `enumeration` or `value`.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_get_enum_name(enumeration: halfopen_enum, value: u32) -> *const c_char {
    find_name(enumeration, value).map_or(std::ptr::null(), CStr::as_ptr)
}

/// Returns a state's name, such as "half_open", or "unknown". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_state_name(state: halfopen_state) -> *const c_char {
    find_name(HALFOPEN_ENUM_STATE, state).unwrap_or(c"unknown").as_ptr()
}

/// Returns a cause's name, such as "failure_rate", or "unknown". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_cause_name(cause: halfopen_cause) -> *const c_char {
    find_name(HALFOPEN_ENUM_CAUSE, cause).unwrap_or(c"unknown").as_ptr()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::notice::encode_source;
    use crate::permit::{decode_outcome, encode_reason};
    use crate::snapshot::encode_state;
    use crate::status::HALFOPEN_REJECTED_OPEN;

    /// Returns the lowercase name and the value of each `#define` in the header with `prefix`.
    fn parse_constants(prefix: &str) -> Vec<(String, u32)> {
        let header = include_str!("../../../include/halfopen.h");
        let parse_line = |line: &str| {
            let (name, value) =
                line.strip_prefix("#define ")?.strip_prefix(prefix)?.split_once(' ')?;
            Some((name.to_lowercase(), value.parse().ok()?))
        };
        header.lines().filter_map(parse_line).collect()
    }

    fn list_entries(enumeration: halfopen_enum, first_value: u32) -> Vec<(String, u32)> {
        list_names(enumeration).unwrap().into_iter().map(String::from).zip(first_value..).collect()
    }

    fn get_name(enumeration: halfopen_enum, value: u32) -> &'static str {
        list_names(enumeration).unwrap()[value as usize]
    }

    #[test]
    fn c_constants_match_the_names_and_order_of_the_core() {
        for (enumeration, prefix, first_value) in [
            (HALFOPEN_ENUM_STATE, "HALFOPEN_STATE_", 0),
            (HALFOPEN_ENUM_CAUSE, "HALFOPEN_CAUSE_", 0),
            (HALFOPEN_ENUM_REASON, "HALFOPEN_REJECTED_", HALFOPEN_REJECTED_OPEN as u32),
            (HALFOPEN_ENUM_GUARD, "HALFOPEN_GUARD_", 0),
            (HALFOPEN_ENUM_SOURCE, "HALFOPEN_SOURCE_", 0),
            (HALFOPEN_ENUM_PRIORITY, "HALFOPEN_PRIORITY_", 0),
        ] {
            assert_eq!(parse_constants(prefix), list_entries(enumeration, first_value), "{prefix}");
        }
        // These prefixes also match other constants.
        for (enumeration, prefix) in
            [(HALFOPEN_ENUM_OUTCOME, "HALFOPEN_"), (HALFOPEN_ENUM_VERDICT, "HALFOPEN_VERDICT_")]
        {
            let constants = parse_constants(prefix);
            for entry in list_entries(enumeration, 0) {
                assert!(constants.contains(&entry), "no {prefix} constant for {entry:?}");
            }
        }
    }

    #[test]
    fn conversions_preserve_the_name() {
        for state in State::ALL {
            assert_eq!(get_name(HALFOPEN_ENUM_STATE, encode_state(state)), state.get_name());
        }
        for reason in Reason::ALL {
            let value = (encode_reason(reason) - HALFOPEN_REJECTED_OPEN) as u32;
            assert_eq!(get_name(HALFOPEN_ENUM_REASON, value), reason.get_name());
        }
        for guard in Guard::ALL {
            assert_eq!(get_name(HALFOPEN_ENUM_GUARD, guard as u32), guard.get_name());
        }
        for source in [Source::Key(""), Source::Overflow, Source::Parent] {
            let value = encode_source(Some(source));
            assert_eq!(get_name(HALFOPEN_ENUM_SOURCE, value), source.get_name());
        }
        for (name, value) in list_entries(HALFOPEN_ENUM_OUTCOME, 0) {
            assert_eq!(decode_outcome(value).unwrap().get_name(), name);
        }
        assert_eq!(PRIORITIES.len(), Priority::ALL.len());
    }
}
