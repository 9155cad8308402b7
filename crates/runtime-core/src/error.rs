//! Failures of the host's side. What a guest does wrong is a result, not an error.

use std::path::PathBuf;

use crate::Limit;

/// A result whose error is an [`Error`] unless stated.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a workspace could not be built, or a call could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A runtime belongs to one workspace.
    #[error("the {0} runtime is already attached to a workspace; make another from its pool")]
    AlreadyAttached(String),
    /// The runtime was closed.
    #[error("the {0} runtime is closed")]
    Closed(String),
    /// A mount cannot be placed or opened.
    #[error("cannot mount {}: {reason}", path.display())]
    Mount {
        /// The path at fault.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// A setting or an argument of the call is unusable.
    #[error("{0}")]
    Invalid(String),
    /// The call's input is past a limit, so nothing ran.
    #[error(transparent)]
    Limit(#[from] Limit),
    /// The program that an engine runs is not installed. A call gives this as exit code 127.
    #[error("{0}")]
    NoRuntime(String),
    /// The engine could not start a guest.
    #[error("the {engine} engine failed: {reason}")]
    Engine {
        /// The engine's name.
        engine: String,
        /// What went wrong.
        reason: String,
    },
}
