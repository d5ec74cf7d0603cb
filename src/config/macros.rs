//! Generates code from the settings table.

use super::setting::join_defence_names;
use super::types::{Defence, Jitter, Percent, Window};
use std::time::Duration;

/// Takes the table's rows, grouped by scope, and defines:
///
/// - `SETTINGS`, the rows as data;
/// - `ExplicitValues`, with an optional field for each setting, and a method of the same name that
///   falls back to the default;
/// - for each scope, a struct of resolved values, and a macro that expands to its builder methods.
macro_rules! define_settings {
    ($(
        scope $scope:ident, values $values:ident, setters $setters:ident {$(
            $(#[doc = $description:literal])+
            $name:ident: $kind:ident $({ $($range:tt)* })? $(| $off:ident)?
                $(, $role:ident($defence:ident))?;
            default $default_text:literal => $default:expr;
        )*}
    )*) => {
        pub(super) const SETTINGS: &[Setting] = &[$($(Setting {
            name: stringify!($name),
            scope: SettingScope::$scope,
            kind: SettingKind::$kind $({ $($range)* })?,
            allows_off: !stringify!($($off)?).is_empty(),
            description: concat!($($description),+).trim_ascii(),
            default: $default_text,
            role: [$(Some((Role::$role, Defence::$defence)),)? None][0],
        },)*)*];

        /// The values that have been set explicitly.
        #[derive(Clone, Debug, Default, PartialEq)]
        pub(super) struct ExplicitValues {
            $($(pub $name: Option<value_type!($kind $($off)?)>,)*)*
            /// Whether these configure a policy, which affects some of a breaker's defaults.
            pub is_policy: bool,
        }

        impl ExplicitValues {
            $($(
                #[inline]
                fn $name(&self) -> value_type!($kind $($off)?) {
                    let compute_default: fn(&Self) -> value_type!($kind $($off)?) = $default;
                    self.$name.clone().unwrap_or_else(|| compute_default(self))
                }
            )*)*

            /// `value` must come from the named setting's `parse_value`.
            pub fn assign_value(&mut self, name: &str, value: Option<Value>) {
                match (name, value) {
                    $($(
                        (stringify!($name), Some(Value::$kind(value))) => {
                            self.$name = Some(value.into());
                        }
                        $((stringify!($name), None) => self.$name = Some(off_value!($off)),)?
                    )*)*
                    _ => unreachable!("{name} does not accept this value"),
                }
            }
        }

        $(
            /// The values of one scope, with defaults applied.
            #[derive(Clone, Debug, PartialEq)]
            pub(crate) struct $values {
                $(pub $name: value_type!($kind $($off)?),)*
            }

            impl $values {
                #[inline]
                pub(super) fn new(explicit: &ExplicitValues) -> Self {
                    Self { $($name: explicit.$name(),)* }
                }

                /// Each setting's name and value. `None` is `off`.
                pub(super) fn list_values(&self) -> Vec<(&'static str, Option<Value>)> {
                    vec![$((stringify!($name), Option::from(self.$name.clone()).map(Value::$kind))),*]
                }
            }

            macro_rules! $setters {
                () => {$(
                    $crate::config::define_setter! {
                        $(#[doc = $description])+
                        #[doc = ""]
                        #[doc = concat!("Default: ", $default_text, ".")]
                        $name: $kind $($off)?
                    }
                )*};
            }
            pub(crate) use $setters;
        )*
    };
}

/// The type in which a setting's value is stored.
macro_rules! value_type {
    ($kind:ident off) => { Option<value_type!($kind)> };
    (Count) => { u64 };
    (Percent) => { Rate };
    (Factor) => { f64 };
    (Flag) => { bool };
    (Defences) => { Vec<Defence> };
    (Url) => { ClusterAddress };
    (Label) => { String };
    ($kind:ident) => { $kind };
}

macro_rules! off_value {
    (off) => {
        None
    };
}

/// Defines the builder method of one setting.
macro_rules! define_setter {
    ($(#[$doc:meta])* $name:ident: Defences off) => {
        $crate::config::define_setter! { $(#[$doc])* $name: Defences }
    };
    ($(#[$doc:meta])* $name:ident: Url off) => {
        $(#[$doc])*
        pub fn $name<'a>(self, url: impl Into<Option<&'a str>>) -> Self {
            self.set(stringify!($name), url.into())
        }
    };
    ($(#[$doc:meta])* $name:ident: $kind:ident off) => {
        $(#[$doc])*
        pub fn $name(
            self,
            value: impl Into<Option<$crate::config::setter_argument_type!($kind)>>,
        ) -> Self {
            self.set(stringify!($name), value.into())
        }
    };
    ($(#[$doc:meta])* $name:ident: $kind:ident) => {
        $(#[$doc])*
        pub fn $name(self, value: $crate::config::setter_argument_type!($kind)) -> Self {
            self.set(stringify!($name), value)
        }
    };
}

/// The type that a setting's builder method takes.
macro_rules! setter_argument_type {
    (Count) => {
        u32
    };
    (Duration) => {
        std::time::Duration
    };
    (Factor) => {
        f64
    };
    (Flag) => {
        bool
    };
    (Defences) => {
        &[$crate::config::Defence]
    };
    (Label) => {
        &str
    };
    ($kind:ident) => {
        $crate::config::$kind
    };
}

pub(crate) use {define_setter, setter_argument_type};
pub(super) use {define_settings, off_value, value_type};

/// Converts a builder method's argument to the text that `Config::set` parses.
pub(crate) trait SetterArgument {
    fn into_text(self) -> String;
}

macro_rules! impl_with_display {
    ($($type:ty),*) => {$(
        impl SetterArgument for $type {
            fn into_text(self) -> String {
                self.to_string()
            }
        }
    )*};
}
impl_with_display!(u32, f64, bool, &str, Percent, Window, Jitter);

impl SetterArgument for Duration {
    fn into_text(self) -> String {
        humantime::format_duration(self).to_string()
    }
}

impl SetterArgument for &[Defence] {
    fn into_text(self) -> String {
        join_defence_names(self)
    }
}

impl<T: SetterArgument> SetterArgument for Option<T> {
    fn into_text(self) -> String {
        self.map_or_else(|| "off".to_owned(), T::into_text)
    }
}
