//! Mounts, tools, policy and an ordered list of runtimes, put together.

mod admission;
mod builder;
mod member;
mod saving;
mod scratches;
mod stages;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

pub use builder::WorkspaceBuilder;
use member::Member;
pub use stages::Stages;

use crate::fs::{CommitError, Files, MountPoint, StoreError};
use crate::{
    EvalArgs, EvalError, EvalResult, Evaluator, Language, LanguageRuntime, Limits, Result, RunArgs,
    RunResult, Scope, SessionId, Tool, ToolCatalog,
};

/// What guests may see, and the runtimes that run them. Making one boots nothing, so make one per
/// request or tenant. Clones are the same workspace.
///
/// ```
/// use runtime_core::{EvalArgs, Language, Value, Workspace};
///
/// async fn double(workspace: &Workspace, number: i64) -> Option<Value> {
///     let code = EvalArgs::new("x * 2").input("x", number);
///     workspace.eval(Language::Python, code).await.ok()?.value
/// }
/// ```
#[derive(Clone)]
pub struct Workspace {
    shared: Arc<admission::Shared>,
    members: Arc<[Member]>,
}

impl Workspace {
    /// Starts a workspace with no runtimes, mounts or tools, and default limits.
    pub fn builder() -> WorkspaceBuilder {
        WorkspaceBuilder::default()
    }

    /// Runs a program on the first runtime of `language`, or the one that policy routes it to.
    /// Dropping the future stops the guest.
    ///
    /// # Errors
    ///
    /// If the arguments are invalid, the workspace is closed or the engine cannot start. A missing
    /// runtime, a denial and what the program does wrong are [outcomes](crate::Outcome) of the result.
    pub async fn run(&self, language: Language, args: RunArgs) -> Result<RunResult> {
        self.shared.run(language, None, args).await
    }

    /// Evaluates code on the first evaluator of `language`, or the one that policy routes it to.
    ///
    /// # Errors
    ///
    /// If the code could not be started, raised an exception, or passed a limit. The error has the
    /// output so far.
    pub async fn eval(&self, language: Language, args: EvalArgs) -> Result<EvalResult, EvalError> {
        self.shared.eval(language, None, args).await
    }

    /// The sessions that are open in any language, sorted by name.
    pub fn sessions(&self) -> Vec<SessionId> {
        let evaluators = self.runtimes().filter_map(LanguageRuntime::as_evaluator);
        let ids: BTreeSet<_> =
            evaluators.flat_map(Evaluator::sessions).chain(self.shared.scratches.ids()).collect();
        ids.into_iter().collect()
    }

    /// Ends a session, in every language.
    pub async fn close_session(&self, id: &SessionId) {
        self.shared.scratches.remove(id);
        for evaluator in self.runtimes().filter_map(LanguageRuntime::as_evaluator) {
            evaluator.close_session(id).await;
        }
    }

    /// Ends every session and closes the runtimes.
    pub async fn close(&self) {
        self.shared.scratches.clear();
        for runtime in self.runtimes() {
            runtime.close().await;
        }
    }

    /// Applies the changes of every overlay to the trees below, all or nothing.
    ///
    /// Where the host has edited another part of the same text file, the edits are merged.
    /// [Unfinished](crate::fs::Flaw::Unfinished) changes are left out, and stay pending. Dropping
    /// the future does not stop a commit half way.
    ///
    /// # Errors
    ///
    /// See [`CommitError`], whose paths are the guest's here.
    pub async fn commit(&self) -> Result<(), CommitError> {
        match &self.shared.overlays {
            Some(overlays) => overlays.commit(None).await,
            None => Ok(()),
        }
    }

    /// Brings the [store](WorkspaceBuilder::change_store) up to date, as each call does, and returns
    /// the id of this workspace's change set. `None` if it has no store or no change.
    ///
    /// # Errors
    ///
    /// If the store cannot be written. The changes are still in memory.
    pub async fn save_changes(&self) -> Result<Option<String>, StoreError> {
        match &self.shared.overlays {
            Some(overlays) => overlays.save().await.id,
            None => Ok(None),
        }
    }

    /// The runtimes, in order. Calls on them get the workspace's defaults and pass its policy.
    pub fn runtimes(&self) -> impl Iterator<Item = &dyn LanguageRuntime> {
        self.members.iter().map(|member| member as &dyn LanguageRuntime)
    }

    /// The first runtime of `language`.
    pub fn runtime_for_language(&self, language: Language) -> Option<&dyn LanguageRuntime> {
        self.runtimes().find(|runtime| runtime.language() == language)
    }

    /// The first runtime of `language` that can evaluate.
    pub fn evaluator_of(&self, language: Language) -> Option<&dyn Evaluator> {
        let of_language = self.runtimes().filter(|runtime| runtime.language() == language);
        of_language.filter_map(LanguageRuntime::as_evaluator).next()
    }

    /// The files as a new run would see them, with a scratch tree of their own.
    pub fn files(&self) -> Files {
        let dispatch = &self.shared.dispatch;
        dispatch.files(&dispatch.scope(self.shared.limits))
    }

    /// The files as the session `id` sees them, with its scratch. That starts the session if need
    /// be, and the scratch lasts until it is closed.
    pub fn session_files(&self, id: &SessionId) -> Files {
        let scope = Scope::with_scratch(self.shared.limits, true, self.shared.scratches.of(id));
        self.shared.dispatch.files(&scope)
    }

    /// The mounts.
    pub fn mounts(&self) -> &[MountPoint] {
        self.shared.dispatch.resolver().mounts()
    }

    /// Its own tools, without those of its groups.
    pub fn tools(&self) -> &[Tool] {
        self.shared.dispatch.tools()
    }

    /// All the tools that it has now.
    pub fn tool_catalog(&self) -> Arc<ToolCatalog> {
        self.shared.dispatch.registry().catalog()
    }

    /// All its tools, once no group is starting.
    pub async fn settled_tool_catalog(&self) -> Arc<ToolCatalog> {
        self.shared.dispatch.registry().settled().await
    }

    /// Waits until `catalog`, which came from this workspace, is out of date.
    pub async fn tools_changed_since(&self, catalog: &ToolCatalog) {
        self.shared.dispatch.registry().changed_since(catalog).await;
    }

    /// The tools as a guest in `language` sees them, for a prompt: a `.pyi` file, a `.d.ts` file, or
    /// a list of commands.
    pub fn tool_stubs(&self, language: Language) -> String {
        self.tool_catalog().stubs(language)
    }

    /// The working directory of a call that sets none.
    pub fn cwd(&self) -> &std::path::Path {
        self.shared.cwd.as_deref().unwrap_or("/tmp".as_ref())
    }

    /// The limits of a call that sets none.
    pub fn limits(&self) -> Limits {
        self.shared.limits
    }
}

impl fmt::Debug for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let engines: Vec<_> = self.runtimes().map(|runtime| runtime.name()).collect();
        f.debug_struct("Workspace")
            .field("engines", &engines)
            .field("mounts", &self.mounts())
            .field("tools", &self.tools())
            .finish_non_exhaustive()
    }
}
