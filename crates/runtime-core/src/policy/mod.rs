//! Rules that a host puts on commands, operations and session variables.

mod functions;
mod script;
mod session;

use std::fmt;
use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
#[doc(hidden)]
pub use functions::{FunctionPolicy, Functions};
pub(crate) use script::Script;
pub use session::SessionView;

use crate::panics::catch_panic;
use crate::{CallContext, Language, Value};

/// How long a hook may take before that counts as a denial.
pub(crate) const HOOK_TIMEOUT: Duration = Duration::from_secs(10);

/// A workspace's rules. Every hook allows by default. A hook that panics or takes 10 s denies.
///
/// ```
/// use runtime_core::policy::{Operation, Policy, Target, Verdict};
///
/// struct NoSecrets;
///
/// #[runtime_core::async_trait]
/// impl Policy for NoSecrets {
///     async fn pre_op(&self, operation: Operation<'_>) -> Verdict {
///         match operation.target {
///             Target::Path(path) if path.starts_with("/w/secrets") => Verdict::deny("private"),
///             _ => Verdict::Allow,
///         }
///     }
/// }
/// let workspace = runtime_core::Workspace::builder().policy(NoSecrets).build();
/// ```
#[async_trait]
pub trait Policy: Send + Sync + 'static {
    /// Whether to be asked at `hook` at all. Saying no for one that is not used saves its cost.
    async fn governs(&self, _hook: Hook) -> bool {
        true
    }

    /// Chooses the engine of a command by name. `None` is the workspace's choice, and an error
    /// denies the command.
    async fn route(&self, _command: &Command<'_>) -> Result<Option<String>, String> {
        Ok(None)
    }

    /// Asked before a run, an evaluation, a shell line and each captured stage. Denial exits 126.
    async fn pre_command(&self, _command: &Command<'_>) -> Verdict {
        Verdict::Allow
    }

    /// Asked before a tool call, and before a file operation that names a path. Denial is `EACCES`.
    async fn pre_op(&self, _operation: Operation<'_>) -> Verdict {
        Verdict::Allow
    }

    /// Asked before a changed shell variable reaches a stage or is kept in a session. `None`
    /// unsets it. Denial leaves the variable as it was.
    async fn pre_session(&self, _key: &str, _value: Option<&str>) -> Verdict {
        Verdict::Allow
    }

    /// The same hook, for a policy that needs the call's context. By default it asks
    /// [`Self::pre_session`].
    async fn pre_session_in(&self, _call: &CallContext, key: &str, value: Option<&str>) -> Verdict {
        self.pre_session(key, value).await
    }
}

/// The hooks of a [`Policy`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hook {
    /// [`Policy::route`].
    Route,
    /// [`Policy::pre_command`].
    PreCommand,
    /// [`Policy::pre_op`].
    PreOp,
    /// [`Policy::pre_session`].
    PreSession,
}

/// A hook's answer.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub enum Verdict {
    /// Go ahead.
    Allow,
    /// Refuse, for this reason.
    Deny(String),
}

impl Verdict {
    /// A refusal.
    pub fn deny(reason: impl Into<String>) -> Self {
        Self::Deny(reason.into())
    }
}

/// A command that is about to run.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Command<'a> {
    /// `python3`, `node` or `bash`, however the stage spelled it.
    pub command: &'a str,
    /// The whole command line, starting with `command`.
    pub argv: &'a [String],
    /// The working directory.
    pub cwd: &'a Path,
    /// The language.
    pub language: Language,
    /// The source, unless the program is a module or a file that cannot be read.
    pub code: Option<&'a str>,
    /// The engine that the caller asked for.
    pub engine: Option<&'a str>,
    /// The call that it is, or is a stage of.
    pub context: &'a CallContext,
}

/// A file operation or a tool call that is about to happen.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Operation<'a> {
    /// `open`, `stat`, `readdir`, `readlink`, `mkdir`, `rmdir`, `unlink`, `rename`, `symlink`,
    /// `setattr`, or `call` for a tool.
    pub op: &'static str,
    /// What it is done to.
    pub target: Target<'a>,
    /// Whether it can change a file.
    pub write: bool,
    /// A tool's arguments: a map that fits its schema.
    pub args: Option<&'a Value>,
    /// The call that it is part of.
    pub context: &'a CallContext,
}

/// What an [`Operation`] is done to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target<'a> {
    /// A guest path, with `..` and links resolved.
    Path(&'a Path),
    /// A tool, by the name that it was registered with.
    Tool(&'a str),
}

impl fmt::Display for Target<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.display().fmt(f),
            Self::Tool(name) => f.write_str(name),
        }
    }
}

/// Awaits a hook. If it panics or takes too long, gives the reason for a denial.
pub(crate) async fn guarded<T>(hook: impl Future<Output = T>) -> Result<T, String> {
    match tokio::time::timeout(HOOK_TIMEOUT, catch_panic(hook)).await {
        Ok(Some(answer)) => Ok(answer),
        Ok(None) => Err("the policy panicked".into()),
        Err(_) => Err(format!("the policy gave no answer in {HOOK_TIMEOUT:?}")),
    }
}

pub(crate) async fn ask(hook: impl Future<Output = Verdict>) -> Verdict {
    guarded(hook).await.unwrap_or_else(Verdict::Deny)
}
