//! The core's settings table, so that bindings can test their typed builders against it.

use crate::boundary::catch_panic;
use crate::growable::{Growable, Output, impl_growable};
use crate::status::{HALFOPEN_NONE, halfopen_status};
use crate::text::to_c_string;
use ho::{Config, Setting, SettingKind};
use std::ffi::{CString, c_char};
use std::sync::LazyLock;

/// The definition of one setting. Its strings are static.
#[repr(C)]
pub struct halfopen_setting {
    /// Set this to `sizeof(halfopen_setting)`.
    pub size: u32,
    /// 1 if "off" is a valid value, and otherwise 0.
    pub allows_off: u32,
    /// The name for `halfopen_config_set`.
    pub name: *const c_char,
    /// What the setting configures: "breaker", "keys", "policy" or "cluster".
    pub scope: *const c_char,
    /// The type of the value, such as "count", "duration" or "percent".
    pub kind: *const c_char,
    /// A description of the valid values.
    pub range: *const c_char,
    /// A description of the default, in Markdown.
    pub default_value: *const c_char,
    /// A description of the setting, in Markdown.
    pub description: *const c_char,
    /// The minimum of a count, a duration (in nanoseconds) or a percentage. Otherwise NaN.
    pub min: f64,
    /// The maximum of a count. Otherwise NaN.
    pub max: f64,
}

impl_growable!(halfopen_setting, max);

/// Returns the string fields of `halfopen_setting`, in order.
fn create_c_strings(setting: &Setting) -> [CString; 6] {
    let (scope, kind) = (setting.scope.get_name(), setting.kind.get_name());
    let (range, default) = (setting.describe_range(), setting.describe_default());
    [setting.name, scope, kind, &range, default, setting.description].map(to_c_string)
}

/// Reads the definition of the setting at `index`, or returns `HALFOPEN_NONE` if `index` is out of
/// range.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_get_setting(
    index: usize,
    out: *mut halfopen_setting,
) -> halfopen_status {
    static C_STRINGS: LazyLock<Vec<[CString; 6]>> =
        LazyLock::new(|| Config::SETTINGS.iter().map(create_c_strings).collect());
    catch_panic(|| {
        // SAFETY: the header requires a correct `size`.
        let out = unsafe { Output::new(out) }?;
        let setting = Config::SETTINGS.get(index).ok_or(HALFOPEN_NONE)?;
        let [name, scope, kind, range, default_value, description] =
            C_STRINGS[index].each_ref().map(|text| text.as_ptr());
        let (min, max) = match setting.kind {
            SettingKind::Count { min, max } => (min as f64, max as f64),
            SettingKind::Duration { min } => (min.as_nanos() as f64, f64::NAN),
            SettingKind::Percent { min } => (min, f64::NAN),
            _ => (f64::NAN, f64::NAN),
        };
        out.write(halfopen_setting {
            size: halfopen_setting::SIZE,
            allows_off: setting.allows_off.into(),
            name,
            scope,
            kind,
            range,
            default_value,
            description,
            min,
            max,
        });
        Ok(())
    })
}
