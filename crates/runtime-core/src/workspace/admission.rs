//! The way of every call into a runtime: defaults, then routing, then `pre_command`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio_util::sync::DropGuard;

use super::Stages;
use super::scratches::Scratches;
use crate::fs::Group;
use crate::panics::catch_panic;
use crate::policy::{self, Command, Hook, Verdict};
use crate::{
    CallContext, CallOptions, Dispatch, Env, Error, EvalArgs, EvalError, EvalErrorKind, EvalResult,
    Evaluator, Language, LanguageRuntime, Limits, Outcome, Program, Result, RunArgs, RunResult,
    SessionId, Stream,
};

#[derive(Default)]
pub(super) struct Shared {
    pub(super) runtimes: Vec<Arc<dyn LanguageRuntime>>,
    pub(super) dispatch: Dispatch,
    pub(super) overlays: Option<Arc<Group>>,
    pub(super) scratches: Scratches,
    pub(super) limits: Limits,
    pub(super) env: Env,
    pub(super) cwd: Option<PathBuf>,
    pub(super) hints: HashMap<Language, String>,
}

/// Why nothing ran.
struct Refusal {
    outcome: Outcome,
    message: String,
}

impl Shared {
    /// `chosen` is the index of the runtime that the call was made on, if it was made on one.
    pub(super) async fn run(
        self: &Arc<Self>,
        language: Language,
        chosen: Option<usize>,
        mut args: RunArgs,
    ) -> Result<RunResult> {
        let _ends_context = self.begin(None, &mut args.options);
        let saving = self.begin_saving(&args.options).await;
        let mut result = self.admit_and_run(language, chosen, args).await?;
        saving.end(Some(&mut result)).await;
        Ok(result)
    }

    pub(super) async fn run_stage(
        self: &Arc<Self>,
        language: Language,
        args: RunArgs,
    ) -> Result<RunResult> {
        self.admit_and_run(language, None, args).await
    }

    async fn admit_and_run(
        self: &Arc<Self>,
        language: Language,
        chosen: Option<usize>,
        args: RunArgs,
    ) -> Result<RunResult> {
        let chosen = chosen.or_else(|| self.first_runtime(language, &args.options, |_| true));
        let admitted = self.admit(language, chosen, &args.options, || Cow::Borrowed(&args)).await;
        let result = match admitted {
            Ok(runtime) => {
                let run = match runtime.as_line_executor() {
                    Some(shell) => {
                        let stages = self.stages(&args.options);
                        shell.run_line(args, stages)
                    }
                    None => runtime.run(args),
                };
                catch_panic(run).await.ok_or_else(|| panicked(runtime))??
            }
            Err(refusal) => refusal.announce(&args.options).await,
        };
        trace(language, &result);
        Ok(result)
    }

    pub(super) async fn eval(
        self: &Arc<Self>,
        language: Language,
        chosen: Option<usize>,
        mut args: EvalArgs,
    ) -> Result<EvalResult, EvalError> {
        let _ends_context = self.begin(args.session.clone(), &mut args.options);
        let saving = self.begin_saving(&args.options).await;
        let mut result = match self.admit_eval(language, chosen, &args).await {
            Ok(evaluator) => {
                if evaluator.as_line_executor().is_some() {
                    args.options.internal.stages = self.stages(&args.options);
                }
                args.options.internal.scratch =
                    args.session.as_ref().map(|id| self.scratches.of(id));
                let result = catch_panic(evaluator.eval(args)).await;
                if !matches!(result, Some(Ok(_))) {
                    self.scratches.forget_unused();
                }
                result.unwrap_or_else(|| Err(panicked(evaluator).into()))
            }
            Err(refusal) => Box::pin(refusal.into_eval_result(&args)).await,
        };
        let transcript = match &mut result {
            Ok(result) => Some(&mut result.transcript),
            Err(error) => error.transcript.as_deref_mut(),
        };
        if let Some(transcript) = &transcript {
            trace(language, transcript);
        }
        saving.end(transcript).await;
        result
    }

    async fn admit_eval(
        &self,
        language: Language,
        chosen: Option<usize>,
        args: &EvalArgs,
    ) -> Result<&dyn Evaluator, Refusal> {
        let evaluates = |runtime: &dyn LanguageRuntime| runtime.as_evaluator().is_some();
        let chosen = chosen.or_else(|| self.first_runtime(language, &args.options, evaluates));
        let as_run =
            || Cow::Owned(RunArgs { options: args.options.clone(), ..RunArgs::code(&args.code) });
        let runtime = self.admit(language, chosen, &args.options, as_run).await?;
        runtime.as_evaluator().ok_or_else(|| Refusal {
            outcome: Outcome::NoRuntime,
            message: format!("the {} engine cannot evaluate", runtime.name()),
        })
    }

    /// The index of the first runtime that suits the call, and has the engine that it names.
    fn first_runtime(
        &self,
        language: Language,
        options: &CallOptions,
        suits: impl Fn(&dyn LanguageRuntime) -> bool,
    ) -> Option<usize> {
        self.runtimes.iter().position(|runtime| {
            let is_named = options.engine.as_ref().is_none_or(|name| name == runtime.name());
            runtime.language() == language && is_named && suits(&**runtime)
        })
    }

    fn stages(self: &Arc<Self>, options: &CallOptions) -> Stages {
        Stages::new(self.clone(), options.internal.context.clone())
    }

    /// Fills in the workspace's defaults and the call's context, which ends with the guard.
    fn begin(&self, session: Option<SessionId>, options: &mut CallOptions) -> DropGuard {
        options.limits = Some(options.limits.map_or(self.limits, |own| own.over(self.limits)));
        options.cwd = match (&self.cwd, options.cwd.take()) {
            (Some(default), Some(given)) => Some(default.join(given)),
            (default, given) => given.or_else(|| default.clone()),
        };
        for (name, value) in &self.env {
            options.env.entry(name.clone()).or_insert_with(|| value.clone());
        }
        let (context, guard) = CallContext::begin(session, options);
        options.internal.context = Some(context);
        guard
    }

    /// `describe` is called only if a policy needs to see the command.
    async fn admit<'a>(
        &self,
        language: Language,
        chosen: Option<usize>,
        options: &CallOptions,
        describe: impl FnOnce() -> Cow<'a, RunArgs>,
    ) -> Result<&dyn LanguageRuntime, Refusal> {
        if self.dispatch.governs(Hook::Route).await || self.dispatch.governs(Hook::PreCommand).await
        {
            let routed = Box::pin(self.consult(language, &describe())).await.map_err(|reason| {
                tracing::warn!(target: "runpen::denied", hook = "pre_command", %language, reason);
                Refusal::denied(&reason)
            })?;
            if let Some(name) = routed {
                let mut runtimes = self.runtimes.iter().map(|runtime| &**runtime);
                let named = runtimes.find(|it| it.name() == name && it.language() == language);
                return named.ok_or_else(|| Refusal::denied(&format!(
                    "it chose the engine {name:?}, which this workspace does not have for {language}"
                )));
            }
        }
        chosen.map(|index| &*self.runtimes[index]).ok_or_else(|| {
            let hint = match (&options.engine, self.hints.get(&language)) {
                (Some(name), _) => &format!("this workspace has no engine named {name:?} for it"),
                (None, Some(hint)) => hint,
                (None, None) => "add one with WorkspaceBuilder::runtime",
            };
            let message = format!("no runtime for {language}: {hint}");
            Refusal { outcome: Outcome::NoRuntime, message }
        })
    }

    /// The engine that policy chose, if any, or its reason to deny.
    async fn consult(&self, language: Language, args: &RunArgs) -> Result<Option<String>, String> {
        let cwd = args.options.cwd.as_deref().unwrap_or(Path::new("/tmp"));
        let file = match &args.program {
            Program::File(path) => self.peek(&cwd.join(path), &args.options).await,
            _ => None,
        };
        let code = match &args.program {
            Program::Code(code) => Some(Cow::from(code)),
            Program::Script(source) => Some(String::from_utf8_lossy(source)),
            _ => file.as_deref().map(String::from_utf8_lossy),
        };
        let command = Command {
            command: language.command(),
            argv: &command_line(language, args),
            cwd,
            language,
            code: code.as_deref(),
            engine: args.options.engine.as_deref(),
            context: &args.options.internal.context.clone().unwrap_or_default(),
        };
        let routed = match self.dispatch.policy_at(Hook::Route).await {
            Some(policy) => policy::guarded(policy.route(&command)).await??,
            None => None,
        };
        if let Some(policy) = self.dispatch.policy_at(Hook::PreCommand).await
            && let Verdict::Deny(reason) = policy::ask(policy.pre_command(&command)).await
        {
            return Err(reason);
        }
        Ok(routed)
    }

    /// The source of a program that is a file.
    async fn peek(&self, path: &Path, options: &CallOptions) -> Option<Vec<u8>> {
        let limits = options.limits.unwrap_or(self.limits);
        let scope = options.internal.scope.clone().unwrap_or_else(|| {
            let scope = self.dispatch.scope(limits);
            scope.set_context(options.internal.context.clone().unwrap_or_default());
            scope
        });
        self.dispatch.files(&scope).read_file_within(path, limits.source_bytes).await.ok()
    }
}

impl Refusal {
    fn denied(reason: &str) -> Self {
        Self { outcome: Outcome::Denied, message: format!("denied by policy: {reason}") }
    }

    /// The result of the call, with the message on its standard error.
    async fn announce(&self, options: &CallOptions) -> RunResult {
        let mut stderr = format!("runpen: {}\n", self.message).into_bytes();
        if let Some(sink) = &options.sink
            && sink.write(Stream::Stderr, &stderr).await.is_ok()
            && !options.tee
        {
            stderr.clear();
        }
        let exit_code = self.outcome.exit_code().unwrap_or(1);
        RunResult { stderr, exit_code, outcome: self.outcome, ..Default::default() }
    }

    /// In a session a failure is a result, and outside one an error.
    async fn into_eval_result(self, args: &EvalArgs) -> Result<EvalResult, EvalError> {
        let transcript = self.announce(&args.options).await;
        if args.session.is_some() {
            return Ok(EvalResult { error: Some(self.message), transcript, ..Default::default() });
        }
        let kind = match self.outcome {
            Outcome::Denied => EvalErrorKind::Denied,
            _ => EvalErrorKind::Unavailable,
        };
        Err(EvalError::new(kind, self.message, transcript))
    }
}

/// The call as someone would have typed it.
fn command_line(language: Language, args: &RunArgs) -> Vec<String> {
    let program = match &args.program {
        Program::Code(code) if language == Language::JavaScript => vec!["-e".into(), code.clone()],
        Program::Code(code) => vec!["-c".into(), code.clone()],
        Program::Script(_) => vec![args.name.clone().unwrap_or_else(|| "-".into())],
        Program::File(path) => vec![path.to_string_lossy().into()],
        Program::Module(name) => vec!["-m".into(), name.clone()],
    };
    [&[language.command().into()], &args.switches[..], &program, &args.args].concat()
}

/// For a runtime that is not an `EngineRuntime`, which reports its engine's panic as a crash.
fn panicked(runtime: &dyn LanguageRuntime) -> Error {
    Error::Engine { engine: runtime.name().into(), reason: "it panicked".into() }
}

fn trace(language: Language, result: &RunResult) {
    let RunResult { engine, exit_code, outcome, duration, .. } = result;
    tracing::info!(target: "runpen::run", %language, engine, exit_code, outcome = outcome.name(), ?duration);
}
