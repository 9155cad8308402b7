//! The tools that a model is offered, and the forms in which APIs take them.

use runtime_core::fs::Mode;
use runtime_core::{Effects, GroupStatus, Tool, ToolCatalog, detect};
use serde_json::{Value as Json, json};

use super::{Shared, describe, language};
use crate::front_end::overlays;

/// One tool of an [`Agent`](super::Agent).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ToolDefinition {
    /// Its name.
    pub name: &'static str,
    /// What the model is told, in at most 4,096 characters.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub input_schema: Json,
    /// What calling it can do.
    pub effects: Effects,
}

impl ToolDefinition {
    /// For `tools` in Anthropic's Messages API.
    pub fn to_anthropic(&self) -> Json {
        json!({"name": self.name, "description": self.description, "input_schema": self.input_schema})
    }

    /// For `tools` in OpenAI's Chat Completions API.
    pub fn to_openai_chat(&self) -> Json {
        let Self { name, description, input_schema, .. } = self;
        let function =
            json!({"name": name, "description": description, "parameters": input_schema});
        json!({"type": "function", "function": function})
    }

    /// For `tools` in OpenAI's Responses API. It is not strict, since `inputs` takes any keys.
    pub fn to_openai_responses(&self) -> Json {
        json!({
            "type": "function",
            "name": self.name,
            "description": self.description,
            "parameters": self.input_schema,
            "strict": false,
        })
    }
}

pub(super) async fn all(agent: &Shared, catalog: &ToolCatalog) -> Vec<ToolDefinition> {
    let description = describe::run_code(agent, catalog).await;
    let mut tools = vec![ToolDefinition {
        name: "run_code",
        description: description.text,
        input_schema: run_code_schema(agent),
        effects: effects(agent, catalog),
    }];
    if description.needs_search {
        let properties = json!({
            "query": {"type": "string", "description": "Words from a tool's name, description or parameters. An empty one lists the names."},
            "language": {"type": "string", "enum": language::names(&agent.workspace), "description": "The language of the stubs."},
        });
        tools.push(ToolDefinition {
            name: "search_tools",
            description: "Finds the tools that run_code's code can call, and gives their typed stubs. Read a tool's stub before you call it.".into(),
            input_schema: object(properties, &["query"]),
            effects: Effects::NONE,
        });
    }
    if overlays(&agent.workspace).next().is_some() {
        let path = json!({"type": "string", "description": "Only this file or folder."});
        tools.push(ToolDefinition {
            name: "show_changes",
            description: "Shows the changes to overlay folders: a summary, then a patch. Files that git would ignore are only counted. The changes are pending: only the user can apply them.".into(),
            input_schema: object(json!({"path": path}), &[]),
            effects: Effects::NONE,
        });
    }
    tools
}

fn run_code_schema(Shared { workspace, options, .. }: &Shared) -> Json {
    let detected = "the session's last language, else detected from the code";
    let default = options.language.map_or(detected, detect::name_of);
    let seconds = workspace.limits().timeout.as_secs_f64();
    let properties = json!({
        "code": {"type": "string", "description": "The code. The value of its last expression is returned."},
        "language": {"type": "string", "enum": language::names(workspace), "description": format!("Default: {default}.")},
        "session": {"type": "string", "description": "Any name. Calls with the same name share /tmp, and within a language their variables."},
        "reset": {"type": "boolean", "description": "Start the session afresh before running the code."},
        "timeout": {"type": "number", "description": format!("Seconds. The default, and the most, is {seconds}.")},
        "inputs": {"type": "object", "additionalProperties": true, "description": "Values to bind as variables, by name. They need no quoting or escaping in the code."},
    });
    object(properties, &["code"])
}

fn object(properties: Json, required: &[&str]) -> Json {
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

/// An overlay's changes destroy nothing until a person applies them.
fn effects(agent: &Shared, catalog: &ToolCatalog) -> Effects {
    let of_mounts = agent.workspace.mounts().iter().map(|point| match point.mode {
        Mode::ReadOnly => Effects::NONE,
        Mode::Overlay => Effects::NONE.read_only(false),
        _ => Effects::NONE.read_only(false).destructive(true),
    });
    let starting = catalog.unready().iter().filter(|(_, status)| *status == GroupStatus::Starting);
    let of_tools = catalog.tools().map(Tool::effects).chain(starting.map(|_| Effects::default()));
    of_mounts.chain(of_tools).fold(agent.options.effects, Effects::and)
}
