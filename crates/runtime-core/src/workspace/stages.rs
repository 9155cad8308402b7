//! How a shell runs the commands that other runtimes capture.

use std::fmt;
use std::sync::Arc;

use super::admission::Shared;
use crate::fs::Files;
use crate::{CallContext, Language, Result, RunArgs, RunResult, Scope};

/// Runs the captured stages of a shell line on the workspace's runtimes, under its policy. The
/// default belongs to no workspace, and captures nothing.
#[derive(Clone, Default)]
pub struct Stages {
    workspace: Option<Arc<Shared>>,
    context: Option<CallContext>,
    scope: Option<Scope>,
    umask: Option<u32>,
}

impl Stages {
    pub(super) fn new(workspace: Arc<Shared>, context: Option<CallContext>) -> Self {
        Self { workspace: Some(workspace), context, scope: None, umask: None }
    }

    /// Makes the stages share the scratch and quotas of the shell's `files`, and start with its umask.
    #[must_use]
    pub fn within(self, files: &Files) -> Self {
        Self { scope: Some(files.scope().clone()), umask: Some(files.umask()), ..self }
    }

    /// The command words that runtimes of other languages capture.
    pub fn captures(&self) -> impl Iterator<Item = &str> {
        let runtimes = self.workspace.iter().flat_map(|shared| &shared.runtimes);
        runtimes
            .filter(|runtime| runtime.language() != Language::Shell)
            .flat_map(|runtime| runtime.captures().iter().copied())
    }

    /// The language of the first runtime that captures the command `word`.
    pub fn language_of(&self, word: &str) -> Option<Language> {
        let mut runtimes = self.workspace.iter().flat_map(|shared| &shared.runtimes);
        runtimes
            .find(|runtime| runtime.captures().contains(&word))
            .map(|runtime| runtime.language())
    }

    /// Runs one stage, which gets the environment in `args` and no other.
    ///
    /// # Errors
    ///
    /// As [`Workspace::run`](crate::Workspace::run).
    pub async fn run(&self, language: Language, mut args: RunArgs) -> Result<RunResult> {
        let internal = &mut args.options.internal;
        internal.context.clone_from(&self.context);
        internal.scope.clone_from(&self.scope);
        internal.umask = self.umask;
        self.workspace.clone().unwrap_or_default().run_stage(language, args).await
    }
}

impl fmt::Debug for Stages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.captures()).finish()
    }
}
