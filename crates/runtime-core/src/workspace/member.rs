//! A runtime as its workspace hands it out, so that every call on it gets defaults and policy.

use std::sync::Arc;

use async_trait::async_trait;

use super::admission::Shared;
use crate::fs::Resolver;
use crate::{
    Capabilities, Dispatch, Error, EvalArgs, EvalError, EvalResult, Evaluator, Language,
    LanguageRuntime, Reach, Result, RunArgs, RunResult, Runtime, SessionId,
};

pub(super) struct Member {
    shared: Arc<Shared>,
    index: usize,
}

impl Member {
    pub(super) fn new(shared: Arc<Shared>, index: usize) -> Self {
        Self { shared, index }
    }

    fn inner(&self) -> &dyn LanguageRuntime {
        &*self.shared.runtimes[self.index]
    }
}

#[async_trait]
impl Runtime for Member {
    fn name(&self) -> &str {
        self.inner().name()
    }

    fn captures(&self) -> &[&str] {
        self.inner().captures()
    }

    fn reach(&self) -> Reach {
        self.inner().reach()
    }

    fn capabilities(&self) -> Capabilities {
        self.inner().capabilities()
    }

    async fn close(&self) {
        self.inner().close().await;
        self.shared.save_after_closing().await;
    }
}

#[async_trait]
impl LanguageRuntime for Member {
    fn language(&self) -> Language {
        self.inner().language()
    }

    fn attach(&self, _: Dispatch, _: Resolver) -> Result<()> {
        Err(Error::AlreadyAttached(self.name().into()))
    }

    async fn run(&self, args: RunArgs) -> Result<RunResult> {
        self.shared.run(self.language(), Some(self.index), args).await
    }

    fn as_evaluator(&self) -> Option<&dyn Evaluator> {
        self.inner().as_evaluator().map(|_| self as &dyn Evaluator)
    }
}

#[async_trait]
impl Evaluator for Member {
    async fn eval(&self, args: EvalArgs) -> Result<EvalResult, EvalError> {
        self.shared.eval(self.language(), Some(self.index), args).await
    }

    fn sessions(&self) -> Vec<SessionId> {
        self.inner().as_evaluator().map(Evaluator::sessions).unwrap_or_default()
    }

    async fn close_session(&self, id: &SessionId) {
        if let Some(evaluator) = self.inner().as_evaluator() {
            evaluator.close_session(id).await;
            self.shared.scratches.remove_unless_shared(id);
            self.shared.save_after_closing().await;
        }
    }
}
