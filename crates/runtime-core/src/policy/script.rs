//! A policy written in Python or JavaScript. It is loaded once, into a session of its own.

use std::sync::{Arc, Weak};
use std::time::Instant;

use async_trait::async_trait;
use tokio::sync::{Mutex, OnceCell};

use super::functions::{Functions, HOOKS};
use super::{HOOK_TIMEOUT, Hook};
use crate::detect::Syntax;
use crate::{
    CallContext, Dialect, EvalArgs, EvalResult, Language, LanguageRuntime, Limits, OutputLimit,
    Reach, Scope, SessionId, Value,
};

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
}

#[async_trait]
impl Functions for Script {
    async fn defines(&self, hook: Hook) -> bool {
        self.defined().await.as_ref().map_or(true, |defined| defined[hook as usize])
    }

    async fn call(&self, hook: Hook, map: Value, call: &CallContext) -> Result<Value, String> {
        let context = with_call(map, call);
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
}

/// Adds what a script can be told of the call: its session, its data if that is a [`Value`], and
/// the seconds that it has left.
fn with_call(mut map: Value, call: &CallContext) -> Value {
    let left = call.deadline().map(|at| at.saturating_duration_since(Instant::now()).as_secs_f64());
    if let Value::Map(entries) = &mut map {
        entries.insert("session".into(), call.session().map(SessionId::to_string).into());
        entries.insert("data".into(), call.data::<Value>().cloned().into());
        entries.insert("time_left".into(), left.into());
    }
    map
}
