//! How a shell runs the commands that other runtimes capture.

use std::sync::Arc;

use super::admission::Shared;
use crate::{Language, Result, RunArgs, RunResult};

/// Runs the captured stages of a shell line on the workspace's runtimes, under its policy. The
/// default belongs to no workspace, and captures nothing.
#[derive(Clone, Default)]
pub struct Stages(Option<Arc<Shared>>);

impl Stages {
    pub(super) fn new(shared: Arc<Shared>) -> Self {
        Self(Some(shared))
    }

    /// The command words that runtimes of other languages capture.
    pub fn captures(&self) -> impl Iterator<Item = &str> {
        let runtimes = self.0.iter().flat_map(|shared| &shared.runtimes);
        runtimes
            .filter(|runtime| runtime.language() != Language::Shell)
            .flat_map(|runtime| runtime.captures().iter().copied())
    }

    /// The language of the first runtime that captures the command `word`.
    pub fn language_of(&self, word: &str) -> Option<Language> {
        let mut runtimes = self.0.iter().flat_map(|shared| &shared.runtimes);
        runtimes
            .find(|runtime| runtime.captures().contains(&word))
            .map(|runtime| runtime.language())
    }

    /// Runs one stage. Put the line's scope in `args`, so that they share scratch and quotas. The
    /// stage gets the environment in `args` and no other.
    pub async fn run(&self, language: Language, args: RunArgs) -> Result<RunResult> {
        let shared = self.0.clone().unwrap_or_default();
        shared.run_stage(language, args).await
    }
}
