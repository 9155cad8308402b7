//! Tools, hooks and an output sink that are JavaScript functions.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use runpen::engine::{MAX_INLINE_BYTES, ValueBudget};
use runpen::policy::{Functions, Hook};
use runpen::{CallContext, OutputSink, Stream, Tool, ToolError, Value, async_trait};
use serde::{Deserialize, Serialize};

use crate::convert;
use crate::peer::Peer;

/// A call's data: the request that started it.
pub(crate) struct RequestId(pub(crate) i64);

/// The functions of one workspace.
#[derive(Clone)]
pub(crate) struct Callbacks {
    pub(crate) peer: Arc<Peer>,
    pub(crate) workspace: i64,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Question {
    workspace: i64,
    call: Option<i64>,
    /// That of the tool, the hook or the stream.
    name: String,
    session: Option<String>,
    time_left_ms: Option<f64>,
    argument: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ToolSettings {
    name: String,
    description: String,
    input_schema: serde_json::Value,
    output_schema: Option<serde_json::Value>,
    /// It has a Standard Schema, whose patterns may be beyond our checker.
    checks_itself: bool,
}

impl Question {
    fn to_json(&self) -> String {
        serde_json::to_string(self).expect("every value has a JSON form")
    }
}

impl Callbacks {
    pub(crate) fn tool(&self, settings: ToolSettings) -> Tool {
        let ToolSettings { name, description, input_schema, output_schema, checks_itself } =
            settings;
        let callbacks = self.clone();
        let mut tool = Tool::with_context(
            name.clone(),
            description,
            input_schema,
            move |args, context| {
                let callbacks = callbacks.clone();
                let name = name.clone();
                async move { callbacks.call("tool", name, args, &context).await.map_err(ToolError::new) }
            },
        );
        if let Some(schema) = output_schema {
            tool = tool.with_output_schema(schema);
        }
        if checks_itself { tool.tolerate_invalid_schema() } else { tool }
    }

    async fn call(
        &self,
        kind: &'static str,
        name: String,
        argument: Value,
        context: &CallContext,
    ) -> Result<Value, String> {
        let time_left = context.deadline().map(|at| at.saturating_duration_since(Instant::now()));
        let question = Question {
            workspace: self.workspace,
            call: context.data::<RequestId>().map(|id| id.0),
            name,
            session: context.session().map(ToString::to_string),
            time_left_ms: time_left.map(|time| time.as_secs_f64() * 1000.0),
            argument,
        };
        let is_large = ValueBudget::is_large(&question.argument);
        let json = convert(is_large, move || question.to_json()).await;
        let answer = self.peer.ask(kind, json, None).await?;
        let parsed = convert(answer.len() > MAX_INLINE_BYTES, move || Value::parse_json(&answer));
        parsed.await.map_err(|error| error.to_string())
    }
}

/// A policy's hooks.
pub(crate) struct Hooks {
    pub(crate) callbacks: Callbacks,
    pub(crate) defined: Vec<String>,
}

fn name_of(hook: Hook) -> &'static str {
    match hook {
        Hook::Route => "route",
        Hook::PreCommand => "preCommand",
        Hook::PreOp => "preOp",
        Hook::PreSession => "preSession",
        _ => "",
    }
}

#[async_trait]
impl Functions for Hooks {
    async fn defines(&self, hook: Hook) -> bool {
        self.defined.iter().any(|name| name == name_of(hook))
    }

    async fn call(&self, hook: Hook, map: Value, call: &CallContext) -> Result<Value, String> {
        let name = name_of(hook);
        let answer = self.callbacks.call("hook", name.into(), map, call).await;
        answer.map_err(|error| format!("the policy's {name} failed: {error}"))
    }
}

/// A request's `onOutput`.
pub(crate) struct Sink {
    pub(crate) callbacks: Callbacks,
    pub(crate) request: i64,
}

#[async_trait]
impl OutputSink for Sink {
    async fn write(&self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        let Callbacks { peer, workspace } = &self.callbacks;
        let question = Question {
            workspace: *workspace,
            call: Some(self.request),
            name: if stream == Stream::Stdout { "stdout" } else { "stderr" }.into(),
            ..Question::default()
        };
        let taken = peer.ask("output", question.to_json(), Some(bytes.to_vec())).await;
        taken.map(drop).map_err(io::Error::other)
    }
}
