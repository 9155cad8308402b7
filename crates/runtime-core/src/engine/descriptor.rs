//! What an engine says about itself.

use crate::setters::setters;
use crate::{Capabilities, Language, Reach};

/// What an engine is.
///
/// ```
/// use runtime_core::{Capabilities, Language, engine::Descriptor};
///
/// const MINI: Descriptor =
///     Descriptor::new("mini", Language::Python).capabilities(Capabilities::NONE.modules(true));
/// assert_eq!(MINI.captures, ["python3", "python"]);
/// ```
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Descriptor {
    /// Its name.
    pub name: &'static str,
    /// Its language.
    pub language: Language,
    /// The command words that it claims in a shell line.
    pub captures: &'static [&'static str],
    /// What holds its guests.
    pub reach: Reach,
    /// What it can do beyond running code.
    pub capabilities: Capabilities,
    /// Switches that ask for what it does anyway, and so need no notice.
    pub idle_switches: &'static [&'static str],
    /// Whether its guests watch [`Host::interrupted`](super::Host::interrupted), so that a session
    /// can outlive a deadline.
    pub interruptible: bool,
    /// Added to the error of an import that failed: where else the program could run.
    pub import_hint: Option<&'static str>,
}

impl Descriptor {
    /// An engine of reach `Workspace` that claims its language's usual commands, has no capability
    /// and cannot be interrupted.
    pub const fn new(name: &'static str, language: Language) -> Self {
        Self {
            name,
            language,
            captures: match language {
                Language::Python => &["python3", "python"],
                Language::JavaScript => &["node", "js"],
                Language::Shell => &["bash", "sh"],
            },
            reach: Reach::Workspace,
            capabilities: Capabilities::NONE,
            idle_switches: &[],
            interruptible: false,
            import_hint: None,
        }
    }

    setters! {
        captures: &'static [&'static str],
        reach: Reach,
        capabilities: Capabilities,
        idle_switches: &'static [&'static str],
        interruptible: bool,
        import_hint: &'static str => Some,
    }
}
