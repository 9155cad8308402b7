//! A front end's own names for the settings that messages mention.

/// Pairs of a phrase in the library's messages and what a front end says instead. The library
/// names its own settings, such as `Limits::timeout`, where a command has `--timeout`.
///
/// ```
/// use runtime_core::Wording;
///
/// const FLAGS: Wording = Wording::new(&[("Limits::timeout", "--timeout")]);
/// assert_eq!(FLAGS.apply("raise Limits::timeout".into()), "raise --timeout");
/// ```
#[derive(Debug, Clone, Copy, Default)]
pub struct Wording(&'static [(&'static str, &'static str)]);

impl Wording {
    /// Replaces the first of each pair with the second.
    pub const fn new(pairs: &'static [(&'static str, &'static str)]) -> Self {
        Self(pairs)
    }

    /// `message` in this wording.
    pub fn apply(self, message: String) -> String {
        self.0.iter().fold(message, |message, (phrase, instead)| message.replace(phrase, instead))
    }
}
