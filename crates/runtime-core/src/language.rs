//! The languages that runtimes declare, and their dialects.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The language that a runtime declares.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    /// Python 3.
    Python,
    /// JavaScript, and TypeScript as a [`Dialect`].
    JavaScript,
    /// bash, and POSIX sh as a [`Dialect`].
    Shell,
}

impl Language {
    /// Every language.
    pub const ALL: [Self; 3] = [Self::Python, Self::JavaScript, Self::Shell];

    /// `python`, `javascript` or `shell`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Python => "python",
            Self::JavaScript => "javascript",
            Self::Shell => "shell",
        }
    }

    /// The usual command of the language: `python3`, `node` or `bash`.
    pub fn command(self) -> &'static str {
        match self {
            Self::Python => "python3",
            Self::JavaScript => "node",
            Self::Shell => "bash",
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A variant of a language, named in a call's arguments.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Dialect {
    /// Python, JavaScript or bash.
    #[default]
    Standard,
    /// TypeScript, on a JavaScript runtime.
    TypeScript,
    /// POSIX sh, on a shell runtime.
    Sh,
}
