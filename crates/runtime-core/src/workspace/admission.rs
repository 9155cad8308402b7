//! The way of every call into a runtime: defaults, then routing, then `pre_command`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Stages;
use crate::fs::Group;
use crate::panics::catch_panic;
use crate::policy::{self, Command, Hook, Verdict};
use crate::{
    CallOptions, Dispatch, Env, Error, EvalArgs, EvalError, EvalErrorKind, EvalResult, Language,
    LanguageRuntime, Limits, Outcome, Program, Result, RunArgs, RunResult, Stream,
};

#[derive(Default)]
pub(super) struct Shared {
    pub(super) runtimes: Vec<Arc<dyn LanguageRuntime>>,
    pub(super) dispatch: Dispatch,
    pub(super) overlays: Option<Arc<Group>>,
    pub(super) limits: Limits,
    pub(super) env: Env,
    pub(super) cwd: Option<PathBuf>,
    pub(super) hints: HashMap<Language, String>,
}

/// Why nothing ran.
type Refusal = (Outcome, String);

impl Shared {
    pub(super) async fn run(
        self: &Arc<Self>,
        language: Language,
        chosen: Option<usize>,
        mut args: RunArgs,
    ) -> Result<RunResult> {
        self.fill_defaults(&mut args.options);
        let saving = self.begin_saving(&args.options).await;
        let mut result = self.run_filled(language, chosen, args).await?;
        saving.end(Some(&mut result)).await;
        Ok(result)
    }

    pub(super) async fn run_stage(
        self: &Arc<Self>,
        language: Language,
        args: RunArgs,
    ) -> Result<RunResult> {
        self.run_filled(language, None, args).await
    }

    async fn run_filled(
        self: &Arc<Self>,
        language: Language,
        chosen: Option<usize>,
        mut args: RunArgs,
    ) -> Result<RunResult> {
        let chosen = chosen.or_else(|| self.runtimes.iter().position(|r| r.language() == language));
        let result = match self.admit(language, chosen, || Cow::Borrowed(&args)).await {
            Ok(runtime) => {
                args.options.stages = self.stages_for(runtime);
                catch_panic(runtime.run(args)).await.ok_or_else(|| panicked(runtime))??
            }
            Err(refusal) => refused(refusal, &args.options).await,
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
        self.fill_defaults(&mut args.options);
        let evaluates =
            |r: &Arc<dyn LanguageRuntime>| r.language() == language && r.as_evaluator().is_some();
        let chosen = chosen.or_else(|| self.runtimes.iter().position(evaluates));
        let as_run =
            || Cow::Owned(RunArgs { options: args.options.clone(), ..RunArgs::code(&args.code) });
        let admitted = self.admit(language, chosen, as_run).await.and_then(|runtime| {
            let cannot =
                || (Outcome::NoRuntime, format!("the {} engine cannot evaluate", runtime.name()));
            runtime.as_evaluator().ok_or_else(cannot)
        });
        let saving = self.begin_saving(&args.options).await;
        let mut result = match admitted {
            Ok(evaluator) => {
                args.options.stages = self.stages_for(evaluator);
                let result = catch_panic(evaluator.eval(args)).await;
                result.unwrap_or_else(|| Err(panicked(evaluator).into()))
            }
            Err((outcome, message)) => {
                let transcript = refused((outcome, message.clone()), &args.options).await;
                match (args.session, outcome) {
                    (Some(_), _) => {
                        Ok(EvalResult { error: Some(message), transcript, ..Default::default() })
                    }
                    (None, Outcome::Denied) => {
                        Err(EvalError::new(EvalErrorKind::Denied, message, transcript))
                    }
                    (None, _) => {
                        Err(EvalError::new(EvalErrorKind::Unavailable, message, transcript))
                    }
                }
            }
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

    fn stages_for(self: &Arc<Self>, runtime: &dyn LanguageRuntime) -> Stages {
        runtime.as_line_executor().map_or_else(Stages::default, |_| Stages::new(self.clone()))
    }

    fn fill_defaults(&self, options: &mut CallOptions) {
        options.limits = Some(options.limits.map_or(self.limits, |own| own.over(self.limits)));
        options.cwd = match (&self.cwd, options.cwd.take()) {
            (Some(default), Some(given)) => Some(default.join(given)),
            (default, given) => given.or_else(|| default.clone()),
        };
        for (name, value) in &self.env {
            options.env.entry(name.clone()).or_insert_with(|| value.clone());
        }
    }

    /// `describe` is called only if a policy needs to see the command.
    async fn admit<'a>(
        &self,
        language: Language,
        chosen: Option<usize>,
        describe: impl FnOnce() -> Cow<'a, RunArgs>,
    ) -> Result<&dyn LanguageRuntime, Refusal> {
        let mut runtime = chosen.map(|index| &*self.runtimes[index]);
        if self.dispatch.governs(Hook::Route).await || self.dispatch.governs(Hook::PreCommand).await
        {
            let routed = Box::pin(self.consult(language, &describe())).await.map_err(|reason| {
                tracing::warn!(target: "runpen::denied", hook = "pre_command", %language, reason);
                (Outcome::Denied, format!("denied by policy: {reason}"))
            })?;
            if let Some(name) = routed {
                let named =
                    self.runtimes.iter().find(|r| r.name() == name && r.language() == language);
                let absent = || {
                    format!(
                        "denied by policy: it chose the engine {name:?}, which this workspace does not have for {language}"
                    )
                };
                runtime = Some(&**named.ok_or_else(|| (Outcome::Denied, absent()))?);
            }
        }
        runtime.ok_or_else(|| {
            let hint = self
                .hints
                .get(&language)
                .map_or("add one with WorkspaceBuilder::runtime", String::as_str);
            (Outcome::NoRuntime, format!("no runtime for {language}: {hint}"))
        })
    }

    /// The engine that policy chose, if any, or its reason to deny.
    async fn consult(&self, language: Language, args: &RunArgs) -> Result<Option<String>, String> {
        let (argv, cwd) = (
            command_line(language, args),
            args.options.cwd.as_deref().unwrap_or(Path::new("/tmp")),
        );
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
            argv: &argv,
            cwd,
            language,
            code: code.as_deref(),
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

    async fn peek(&self, path: &Path, options: &CallOptions) -> Option<Vec<u8>> {
        let limits = options.limits.unwrap_or(self.limits);
        let scope = options.scope.clone().unwrap_or_else(|| self.dispatch.scope(limits));
        self.dispatch.files(&scope).read_file_within(path, limits.source_bytes).await.ok()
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

async fn refused((outcome, message): Refusal, options: &CallOptions) -> RunResult {
    let mut stderr = format!("runpen: {message}\n").into_bytes();
    if let Some(sink) = &options.sink
        && sink.write(Stream::Stderr, &stderr).await.is_ok()
    {
        stderr.clear();
    }
    RunResult { stderr, exit_code: outcome.exit_code().unwrap_or(1), outcome, ..Default::default() }
}

/// For a runtime that is not an `EngineRuntime`, which reports its engine's panic as a crash.
fn panicked(runtime: &dyn LanguageRuntime) -> Error {
    Error::Engine { engine: runtime.name().into(), reason: "it panicked".into() }
}

fn trace(language: Language, result: &RunResult) {
    let RunResult { engine, exit_code, outcome, duration, .. } = result;
    tracing::info!(target: "runpen::run", %language, engine, exit_code, outcome = outcome.name(), ?duration);
}
