//! Chained setters, for settings that gain fields over time and so cannot be written as literals.

/// A `const` setter for each field, named after it. One marked `Some` sets an optional field.
/// After `noted in FLAGS;`, each also sets the flag of its name in that field.
macro_rules! setters {
    (noted in $flags:ident; $($field:ident: $type:ty $(=> $wrap:ident)?),*) => {
        $($crate::setters::setters!(@one $field: $type $(=> $wrap)?; $flags);)*
    };
    (@one $field:ident: $type:ty $(=> $wrap:ident)?; $($flags:ident)?) => {
        #[doc = concat!("Sets [`", stringify!($field), "`](#structfield.", stringify!($field), ").")]
        #[must_use]
        pub const fn $field(mut self, $field: $type) -> Self {
            self.$field = $($wrap)?($field);
            $(self.$flags.$field = true;)?
            self
        }
    };
    ($($field:ident: $type:ty $(=> $wrap:ident)?),* $(,)?) => {
        $($crate::setters::setters!(@one $field: $type $(=> $wrap)?;);)*
    };
}
pub(crate) use setters;
