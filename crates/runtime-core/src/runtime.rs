//! The traits that engines implement. Most get them from [`crate::engine::EngineRuntime`].

use async_trait::async_trait;

use crate::fs::Resolver;
use crate::setters::setters;
use crate::{
    Dispatch, EvalArgs, EvalError, EvalResult, Language, Result, RunArgs, RunResult, SessionId,
    Stages,
};

/// A light handle on an engine, which belongs to one workspace.
#[async_trait]
pub trait Runtime: Send + Sync {
    /// The engine's name.
    fn name(&self) -> &str;

    /// The command words that it claims in a shell line, such as `python3`.
    fn captures(&self) -> &[&str];

    /// What holds its guests.
    fn reach(&self) -> Reach;

    /// What it can do beyond running code.
    fn capabilities(&self) -> Capabilities;

    /// Ends its sessions and refuses further calls. Its pool lives on.
    async fn close(&self);
}

/// A runtime that gets one command's code, never the line around it.
#[async_trait]
pub trait LanguageRuntime: Runtime {
    /// The language that it runs and evaluates.
    fn language(&self) -> Language;

    /// Connects this runtime to a workspace's files and tools.
    ///
    /// # Errors
    ///
    /// If it is connected to one already.
    fn attach(&self, dispatch: Dispatch, resolver: Resolver) -> Result<()> {
        let _ = (dispatch, resolver);
        Ok(())
    }

    /// Runs a program. Dropping the future stops the guest.
    async fn run(&self, args: RunArgs) -> Result<RunResult>;

    /// This runtime, if it can evaluate.
    fn as_evaluator(&self) -> Option<&dyn Evaluator> {
        None
    }

    /// This runtime, if it splits shell lines into stages.
    fn as_line_executor(&self) -> Option<&dyn LineExecutor> {
        None
    }
}

/// A runtime that evaluates code for its value, and keeps sessions.
#[async_trait]
pub trait Evaluator: LanguageRuntime {
    /// Evaluates code. In a session a failure is a result; outside one it is an error.
    async fn eval(&self, args: EvalArgs) -> Result<EvalResult, EvalError>;

    /// Ends a session once its queued calls are done. An unknown id is ignored.
    async fn close_session(&self, id: &SessionId);

    /// The sessions that are open, in any order. The default is for an evaluator that keeps none.
    fn sessions(&self) -> Vec<SessionId> {
        Vec::new()
    }
}

/// A runtime that gets a whole shell line.
#[async_trait]
pub trait LineExecutor: Runtime {
    /// Runs a line, and hands the commands that other runtimes capture to `stages`.
    async fn run_line(&self, args: RunArgs, stages: Stages) -> Result<RunResult>;
}

/// What holds a runtime's guests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Every effect passes the bridge.
    Workspace,
    /// A host process, held by the kernel.
    Host,
}

impl Reach {
    /// `workspace` or `host`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Workspace => "workspace",
            Self::Host => "host",
        }
    }
}

/// What a runtime can do beyond running code. Claiming one enrols it in those conformance cases.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// Runs a module by name (`-m`).
    pub modules: bool,
    /// Honours interpreter switches.
    pub switches: bool,
    /// Guests can start threads.
    pub threads: bool,
    /// Guests can start processes.
    pub processes: bool,
}

impl Capabilities {
    /// No capability. Add some with the setters: `Capabilities::NONE.modules(true)`.
    pub const NONE: Self =
        Self { modules: false, switches: false, threads: false, processes: false };

    setters!(modules: bool, switches: bool, threads: bool, processes: bool);
}
