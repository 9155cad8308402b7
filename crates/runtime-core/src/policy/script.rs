//! A policy written in Python or JavaScript. It is loaded once, into a session of its own.

use std::sync::{Arc, Weak};

use async_trait::async_trait;
use tokio::sync::{Mutex, OnceCell};

use super::{Command, HOOK_TIMEOUT, Hook, Operation, Policy, Target, Verdict};
use crate::detect::Syntax;
use crate::{
    EvalArgs, EvalResult, Language, LanguageRuntime, Limits, OutputLimit, Reach, Scope, SessionId,
    Value,
};

/// In the order of [`Hook`].
const HOOKS: [&str; 4] = ["route", "pre_command", "pre_op", "pre_session"];
/// The global that a hook's argument is bound to.
const CONTEXT: &str = "runpen_hook_context";

pub(crate) struct Script {
    syntax: Syntax,
    code: String,
    /// Weak, since the runtime holds the dispatch that holds this.
    runtime: Option<Weak<dyn LanguageRuntime>>,
    /// Which hooks it defines, or why it is unusable.
    defined: OnceCell<Result<[bool; 4], String>>,
    /// Whether the session holds the script. A caller that is dropped in a hook takes that away.
    loaded: Mutex<bool>,
}

impl Script {
    pub(crate) fn new(syntax: Syntax, code: String, runtimes: &[Arc<dyn LanguageRuntime>]) -> Self {
        let suits = |runtime: &&Arc<dyn LanguageRuntime>| {
            runtime.language() == syntax.0
                && runtime.reach() == Reach::Workspace
                && runtime.as_evaluator().is_some()
        };
        let runtime =
            runtimes.iter().find(suits).filter(|_| syntax.0 != Language::Shell).map(Arc::downgrade);
        Self { syntax, code, runtime, defined: OnceCell::new(), loaded: Mutex::new(false) }
    }

    async fn defined(&self) -> &Result<[bool; 4], String> {
        let look = async || {
            let (mut loaded, mut defined) = (self.loaded.lock().await, [false; 4]);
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
        let language = self.syntax.0;
        let runtime = self.runtime.as_ref().and_then(Weak::upgrade);
        let evaluator = runtime.as_deref().and_then(LanguageRuntime::as_evaluator);
        let evaluator = evaluator.ok_or_else(|| format!("the policy script needs a {language} evaluator of reach Workspace, for Python or JavaScript"))?;
        let limits = Limits::default().timeout(HOOK_TIMEOUT).output(OutputLimit::Bytes(4096));
        (args.session, args.options.scope) =
            (Some(SessionId::POLICY), Some(Scope::new(limits, false)));
        evaluator
            .eval(args.dialect(self.syntax.1))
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
        let wait = if self.syntax.0 == Language::JavaScript { "await " } else { "" };
        let result = self
            .eval(EvalArgs::new(format!("{wait}{name}({CONTEXT})")).input(CONTEXT, context))
            .await?;
        *loaded = !result.session_reset;
        match result.error {
            Some(error) => Err(format!("the policy's {name} failed: {error}")),
            None => result.value.ok_or(()).or_else(|()| match self.syntax.0 {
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
    Value::map([("command", command.command.into()), ("argv", argv)].into_iter().chain(more))
}

#[async_trait]
impl Policy for Script {
    async fn governs(&self, hook: Hook) -> bool {
        self.defined().await.as_ref().map_or(true, |defined| defined[hook as usize])
    }

    async fn route(&self, command: &Command<'_>) -> Result<Option<String>, String> {
        let more = [("language", command.language.name().into()), ("code", command.code.into())];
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

    async fn pre_op(&self, Operation { op, target, write }: Operation<'_>) -> Verdict {
        let key = if matches!(target, Target::Tool(_)) { "tool" } else { "path" };
        let context =
            [("op", op.into()), (key, target.to_string().into()), ("write", write.into())];
        self.verdict(Hook::PreOp, Value::map(context)).await
    }

    async fn pre_session(&self, key: &str, value: Option<&str>) -> Verdict {
        self.verdict(Hook::PreSession, Value::map([("key", key.into()), ("value", value.into())]))
            .await
    }
}
