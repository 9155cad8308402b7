//! What runs and evaluations have in common.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::bridge::Scratch;
use crate::{CallContext, CancellationToken, Collect, Dialect, Limits, OutputSink, Scope, Stages};

/// Environment variables.
pub type Env = BTreeMap<String, String>;

/// The settings that [`RunArgs`](crate::RunArgs) and [`EvalArgs`](crate::EvalArgs) share.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct CallOptions {
    /// The dialect of the source.
    pub dialect: Dialect,
    /// The guest's environment, on top of the workspace's. Nothing of the host's is passed.
    pub env: Env,
    /// The working directory. `None` is the workspace's.
    pub cwd: Option<PathBuf>,
    /// The limits to change. The rest are the workspace's.
    pub limits: Option<Limits>,
    /// The name of the engine to run on, which the workspace must have. `None` is its first for the
    /// language. A policy's `route` overrides it.
    pub engine: Option<String>,
    /// The application's own data, which tools and policy find in the [`CallContext`].
    pub data: Option<Arc<dyn Any + Send + Sync>>,
    /// Stops the guest, with the outcome `cancelled`.
    pub cancel: Option<CancellationToken>,
    /// Receives the output instead of the result.
    pub sink: Option<Arc<dyn OutputSink>>,
    /// With a sink, keeps the output in the result as well.
    pub tee: bool,
    /// Brings back files of some kinds that the call wrote.
    pub collect: Option<Collect>,
    pub(crate) internal: Internal,
}

/// What the workspace, or the shell line that the call is a stage of, adds to a call.
#[derive(Clone, Default)]
pub(crate) struct Internal {
    pub(crate) context: Option<CallContext>,
    /// The scope to join. With `None` the call gets its own.
    pub(crate) scope: Option<Scope>,
    /// The scratch of the session, for a scope of the call's own.
    pub(crate) scratch: Option<Scratch>,
    pub(crate) umask: Option<u32>,
    /// For a shell: how to run the commands that other runtimes capture.
    pub(crate) stages: Stages,
}

impl fmt::Debug for CallOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The environment's values may be secrets.
        f.debug_struct("CallOptions")
            .field("dialect", &self.dialect)
            .field("env", &self.env.keys())
            .field("cwd", &self.cwd)
            .field("limits", &self.limits)
            .field("engine", &self.engine)
            .finish_non_exhaustive()
    }
}

/// Chained setters for a type with an `options: CallOptions` field.
macro_rules! option_setters {
    () => {
        /// Sets the dialect of the source.
        pub fn dialect(mut self, dialect: $crate::Dialect) -> Self {
            self.options.dialect = dialect;
            self
        }

        /// Sets an environment variable.
        pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
            self.options.env.insert(name.into(), value.into());
            self
        }

        /// Sets the working directory, a guest path.
        pub fn cwd(mut self, cwd: impl Into<std::path::PathBuf>) -> Self {
            self.options.cwd = Some(cwd.into());
            self
        }

        /// Changes, for this call, the limits that `limits` sets. The rest are the workspace's.
        pub fn limits(mut self, limits: $crate::Limits) -> Self {
            self.options.limits = Some(limits);
            self
        }

        /// Runs on the workspace's engine of this name.
        pub fn engine(mut self, name: impl Into<String>) -> Self {
            self.options.engine = Some(name.into());
            self
        }

        /// Gives tools and policy the application's own data, such as who the call is for.
        pub fn data(mut self, data: impl std::any::Any + Send + Sync) -> Self {
            self.options.data = Some(std::sync::Arc::new(data));
            self
        }

        /// Stops the guest when `token` is cancelled.
        pub fn cancel(mut self, token: $crate::CancellationToken) -> Self {
            self.options.cancel = Some(token);
            self
        }

        /// Streams the output to `sink` instead of capturing it in the result.
        pub fn sink(mut self, sink: std::sync::Arc<dyn $crate::OutputSink>) -> Self {
            self.options.sink = Some(sink);
            self
        }
    };
}
pub(crate) use option_setters;
