//! A policy whose hooks are functions of another language: a script's, or a binding's host's.

use async_trait::async_trait;

use super::{Command, Hook, Operation, Policy, Target, Verdict};
use crate::{CallContext, Value};

/// In the order of [`Hook`].
pub(super) const HOOKS: [&str; 4] = ["route", "pre_command", "pre_op", "pre_session"];

/// Hooks that each take one map and return a value, as the manual gives them.
#[async_trait]
pub trait Functions: Send + Sync + 'static {
    /// Whether there is a function for `hook`.
    async fn defines(&self, hook: Hook) -> bool;

    /// Calls it with `map`, to which it adds what it can tell of `call`. An error denies.
    async fn call(&self, hook: Hook, map: Value, call: &CallContext) -> Result<Value, String>;
}

/// The policy of these [`Functions`]. An answer of the wrong shape denies.
#[derive(Debug)]
pub struct FunctionPolicy<F>(pub F);

impl<F: Functions> FunctionPolicy<F> {
    async fn verdict(&self, hook: Hook, map: Value, call: &CallContext) -> Verdict {
        match self.0.call(hook, map, call).await {
            Ok(Value::Null) => Verdict::Allow,
            Ok(answer) => Verdict::Deny(match answer["deny"].as_str() {
                Some(reason) => reason.into(),
                None => misshapen(hook, &answer, "{\"deny\": reason}"),
            }),
            Err(failure) => Verdict::Deny(failure),
        }
    }
}

#[async_trait]
impl<F: Functions> Policy for FunctionPolicy<F> {
    async fn governs(&self, hook: Hook) -> bool {
        self.0.defines(hook).await
    }

    async fn route(&self, command: &Command<'_>) -> Result<Option<String>, String> {
        let more = [
            ("language", command.language.name().into()),
            ("code", command.code.into()),
            ("engine", command.engine.into()),
        ];
        match self.0.call(Hook::Route, command_map(command, more), command.context).await? {
            Value::Null => Ok(None),
            Value::String(engine) => Ok(Some(engine)),
            other => Err(misshapen(Hook::Route, &other, "an engine's name")),
        }
    }

    async fn pre_command(&self, command: &Command<'_>) -> Verdict {
        let cwd = ("cwd", command.cwd.to_string_lossy().as_ref().into());
        self.verdict(Hook::PreCommand, command_map(command, [cwd]), command.context).await
    }

    async fn pre_op(&self, operation: Operation<'_>) -> Verdict {
        let Operation { op, target, write, args, context } = operation;
        let key = if matches!(target, Target::Tool(_)) { "tool" } else { "path" };
        let entries =
            [("op", op.into()), (key, target.to_string().into()), ("write", write.into())];
        let args = args.map(|args| ("args", args.clone()));
        self.verdict(Hook::PreOp, Value::map(entries.into_iter().chain(args)), context).await
    }

    async fn pre_session_in(&self, call: &CallContext, key: &str, value: Option<&str>) -> Verdict {
        let map = Value::map([("key", key.into()), ("value", value.into())]);
        self.verdict(Hook::PreSession, map, call).await
    }
}

fn command_map(
    command: &Command<'_>,
    more: impl IntoIterator<Item = (&'static str, Value)>,
) -> Value {
    let argv = command.argv.iter().map(String::as_str).collect();
    let entries = [("command", command.command.into()), ("argv", argv)];
    Value::map(entries.into_iter().chain(more))
}

fn misshapen(hook: Hook, answer: &Value, wanted: &str) -> String {
    format!(
        "the policy's {} returned {:.200}, which is neither null nor {wanted}",
        HOOKS[hook as usize],
        answer.to_string()
    )
}
