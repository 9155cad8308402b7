//! A policy written in Python or JavaScript. It is loaded once, into a session of its own.

use std::sync::{Arc, Weak};
use std::time::Instant;

use async_trait::async_trait;
use tokio::sync::{Mutex, OnceCell};

use super::{Command, HOOK_TIMEOUT, Hook, Operation, Policy, Target, Verdict};
use crate::detect::Syntax;
use crate::{
    CallContext, Dialect, EvalArgs, EvalResult, Language, LanguageRuntime, Limits, OutputLimit,
    Reach, Scope, SessionId, Value,
};

/// In the order of [`Hook`].
const HOOKS: [&str; 4] = ["route", "pre_command", "pre_op", "pre_session"];
/// The global that a hook's argument is bound to.
const CONTEXT: &str = "runpen_hook_context";

pub(crate) struct Script {
    language: Language,
    dialect: Dialect,
    code: String,
    /// Weak, since the runtime holds the dispatch that holds this.
    runtime: Option<Weak<dyn LanguageRuntime>>,
    /// Which hooks it defines, or why it is unusable.
    defined: OnceCell<Result<[bool; 4], String>>,
    /// Whether the session holds the script. A caller that is dropped in a hook takes that away.
    loaded: Mutex<bool>,
}

impl Script {
    pub(crate) fn new(
        (language, dialect): Syntax,
        code: String,
        runtimes: &[Arc<dyn LanguageRuntime>],
    ) -> Self {
        let suits = |runtime: &&Arc<dyn LanguageRuntime>| {
            runtime.language() == language
                && runtime.reach() == Reach::Workspace
                && runtime.as_evaluator().is_some()
        };
        let runtime =
            runtimes.iter().find(suits).filter(|_| language != Language::Shell).map(Arc::downgrade);
        Self {
            language,
            dialect,
            code,
            runtime,
            defined: OnceCell::new(),
            loaded: Mutex::new(false),
        }
    }

    async fn defined(&self) -> &Result<[bool; 4], String> {
        let look = async || {
            let mut loaded = self.loaded.lock().await;
            let mut defined = [false; 4];
            self.load().await?;
            for (name, defined) in HOOKS.iter().zip(&mut defined) {
                let probe = self.eval(EvalArgs::new(*name)).await?;
                // Anything but a missing name must not pass for a hook that allows all.
                *defined = match &probe.error {
                    None => true,
                    Some(error)
                        if error.starts_with("NameError") || error.contains("ReferenceError") =>
                    {
                        false
                    }
                    Some(error) => return Err(format!("the policy script failed: {error}")),
                };
            }
            *loaded = true;
            match defined.contains(&true) {
                true => Ok(defined),
                false => Err(format!("the policy script defines none of {}", HOOKS.join(", "))),
            }
        };
        self.defined.get_or_init(look).await
    }

    async fn load(&self) -> Result<(), String> {
        match self.eval(EvalArgs::new(&self.code)).await?.error {
            Some(error) => Err(format!("the policy script failed: {error}")),
            None => Ok(()),
        }
    }

    async fn eval(&self, mut args: EvalArgs) -> Result<EvalResult, String> {
        let language = self.language;
        let runtime = self.runtime.as_ref().and_then(Weak::upgrade);
        let evaluator = runtime.as_deref().and_then(LanguageRuntime::as_evaluator);
        let evaluator = evaluator.ok_or_else(|| format!("the policy script needs a {language} evaluator of reach Workspace, for Python or JavaScript"))?;
        let limits = Limits::default().timeout(HOOK_TIMEOUT).output(OutputLimit::Bytes(4096));
        args.session = Some(SessionId::POLICY);
        args.options.internal.scope = Some(Scope::new(limits, false));
        evaluator
            .eval(args.dialect(self.dialect))
            .await
            .map_err(|error| format!("the policy script failed: {error}"))
    }

    async fn call(&self, hook: Hook, context: Value) -> Result<Value, String> {
        self.defined().await.clone()?;
        let mut loaded = self.loaded.lock().await;
        if !std::mem::take(&mut *loaded) {
            self.load().await?;
        }
        let name = HOOKS[hook as usize];
        let wait = if self.language == Language::JavaScript { "await " } else { "" };
        let result = self
            .eval(EvalArgs::new(format!("{wait}{name}({CONTEXT})")).input(CONTEXT, context))
            .await?;
        *loaded = !result.session_reset;
        match result.error {
            Some(error) => Err(format!("the policy's {name} failed: {error}")),
            None => result.value.ok_or(()).or_else(|()| match self.language {
                Language::JavaScript => Ok(Value::Null),
                _ => Err(format!("the policy's {name} exited")),
            }),
        }
    }

    async fn verdict(&self, hook: Hook, context: Value) -> Verdict {
        match self.call(hook, context).await {
            Ok(Value::Null) => Verdict::Allow,
            Ok(answer) => Verdict::Deny(match answer["deny"].as_str() {
                Some(reason) => reason.into(),
                None => misshapen(hook, &answer, "{\"deny\": reason}"),
            }),
            Err(failure) => Verdict::Deny(failure),
        }
    }
}

fn misshapen(hook: Hook, answer: &Value, wanted: &str) -> String {
    format!(
        "the policy's {} returned {:.200}, which is neither null nor {wanted}",
        HOOKS[hook as usize],
        answer.to_string()
    )
}

fn command_context(
    command: &Command<'_>,
    more: impl IntoIterator<Item = (&'static str, Value)>,
) -> Value {
    let argv = command.argv.iter().map(String::as_str).collect();
    let entries = [("command", command.command.into()), ("argv", argv)];
    hook_argument(command.context, entries.into_iter().chain(more))
}

/// `entries`, and what a script can be told of the call: its session, its data if that is a
/// [`Value`], and the seconds that it has left.
fn hook_argument(
    call: &CallContext,
    entries: impl IntoIterator<Item = (&'static str, Value)>,
) -> Value {
    let left = call.deadline().map(|at| at.saturating_duration_since(Instant::now()).as_secs_f64());
    let of_call = [
        ("session", call.session().map(SessionId::to_string).into()),
        ("data", call.data::<Value>().cloned().into()),
        ("time_left", left.into()),
    ];
    Value::map(entries.into_iter().chain(of_call))
}

#[async_trait]
impl Policy for Script {
    async fn governs(&self, hook: Hook) -> bool {
        self.defined().await.as_ref().map_or(true, |defined| defined[hook as usize])
    }

    async fn route(&self, command: &Command<'_>) -> Result<Option<String>, String> {
        let more = [
            ("language", command.language.name().into()),
            ("code", command.code.into()),
            ("engine", command.engine.into()),
        ];
        match self.call(Hook::Route, command_context(command, more)).await? {
            Value::Null => Ok(None),
            Value::String(engine) => Ok(Some(engine)),
            other => Err(misshapen(Hook::Route, &other, "an engine's name")),
        }
    }

    async fn pre_command(&self, command: &Command<'_>) -> Verdict {
        let cwd = ("cwd", command.cwd.to_string_lossy().as_ref().into());
        self.verdict(Hook::PreCommand, command_context(command, [cwd])).await
    }

    async fn pre_op(&self, operation: Operation<'_>) -> Verdict {
        let Operation { op, target, write, args, context } = operation;
        let key = if matches!(target, Target::Tool(_)) { "tool" } else { "path" };
        let entries =
            [("op", op.into()), (key, target.to_string().into()), ("write", write.into())];
        let args = args.map(|args| ("args", args.clone()));
        self.verdict(Hook::PreOp, hook_argument(context, entries.into_iter().chain(args))).await
    }

    async fn pre_session_in(&self, call: &CallContext, key: &str, value: Option<&str>) -> Verdict {
        let entries = [("key", key.into()), ("value", value.into())];
        self.verdict(Hook::PreSession, hook_argument(call, entries)).await
    }
}
