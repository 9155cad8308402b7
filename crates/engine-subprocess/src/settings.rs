//! How a pool finds and confines its interpreter.

use std::fmt;
use std::path::PathBuf;

use runtime_core::PoolLimits;
use serde::{Deserialize, Serialize};

/// The settings of a [`SubprocessPool`](crate::SubprocessPool).
///
/// ```
/// let settings = engine_subprocess::Settings::default().program(".venv/bin/python").preload("pandas");
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[must_use]
pub struct Settings {
    pub(crate) program: Option<PathBuf>,
    pub(crate) preload: Vec<String>,
    pub(crate) readable: Vec<PathBuf>,
    pub(crate) limits: PoolLimits,
    pub(crate) without_namespaces: bool,
    pub(crate) unconfined: bool,
}

impl Settings {
    /// The interpreter: a path, or a name to find on `PATH`.
    pub fn program(mut self, program: impl Into<PathBuf>) -> Self {
        self.program = Some(program.into());
        self
    }

    /// Adds a Python module to import once, before the first run. Every run gets a copy of it.
    pub fn preload(mut self, module: impl Into<String>) -> Self {
        self.preload.push(module.into());
        self
    }

    /// Lets guests read a path of the host as they do the system's libraries, such as the source
    /// of a package that was installed as editable.
    pub fn readable(mut self, path: impl Into<PathBuf>) -> Self {
        self.readable.push(path.into());
        self
    }

    /// How many runs and sessions the pool has room for.
    pub fn limits(mut self, limits: PoolLimits) -> Self {
        self.limits = limits;
        self
    }

    /// Uses [`Confinement::Landlock`] even where namespaces are allowed.
    pub fn without_namespaces(mut self) -> Self {
        self.without_namespaces = true;
        self
    }

    /// Uses [`Confinement::Unconfined`]: guests can do all that this process can.
    pub fn unconfined(mut self) -> Self {
        self.unconfined = true;
        self
    }
}

/// What holds a pool's guests. Each has resource limits, and dies with its run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Confinement {
    /// Namespaces made by root, Landlock and seccomp.
    Root,
    /// The same, inside a user namespace.
    UserNamespaces,
    /// Landlock and seccomp in the host's own tree of files, so a mount cannot change its path.
    Landlock,
    /// Nothing more. Only [`Settings::unconfined`] chooses it.
    Unconfined,
}

impl Confinement {
    pub(crate) fn has_namespaces(self) -> bool {
        matches!(self, Self::Root | Self::UserNamespaces)
    }
}

impl fmt::Display for Confinement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Root => "namespaces as root, Landlock and seccomp",
            Self::UserNamespaces => "user namespaces, Landlock and seccomp",
            Self::Landlock => "Landlock and seccomp, without namespaces",
            Self::Unconfined => "no confinement",
        })
    }
}
