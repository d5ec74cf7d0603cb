//! Enums whose variants have names in settings, metric labels and bindings.

/// Defines an enum with `ALL` and `get_name`, from one list of `Variant = "name"`.
macro_rules! named_enum {
    (
        $(#[$attribute:meta])*
        pub enum $enum:ident { $($(#[$variant_attribute:meta])* $variant:ident = $name:literal,)* }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $enum { $($(#[$variant_attribute])* $variant,)* }

        impl $enum {
            /// Every variant, in declaration order.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            /// The variant's name in `snake_case`, which is the same in every language.
            pub const fn get_name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

pub(crate) use named_enum;
