//! Chained setters, for settings that gain fields over time and so cannot be written as literals.

/// A `const` setter for each field, named after it. One marked `Some` sets an optional field.
macro_rules! setters {
    ($($field:ident: $type:ty $(=> $wrap:ident)?),* $(,)?) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](#structfield.", stringify!($field), ").")]
        #[must_use]
        pub const fn $field(mut self, $field: $type) -> Self {
            self.$field = $($wrap)?($field);
            self
        }
    )*};
}
pub(crate) use setters;
