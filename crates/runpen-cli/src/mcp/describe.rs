//! What the model is told about its tools, generated from the workspace.

use bytesize::ByteSize;
use rmcp::model::{Tool, ToolAnnotations, object};
use runpen::fs::Mode;
use runpen::{ENGINES, Language, Workspace, detect};
use serde_json::json;

use super::sessions::Sessions;
use crate::cli::Options;
use crate::overlays;

pub(super) fn tools(workspace: &Workspace, options: &Options, sessions: &Sessions) -> Vec<Tool> {
    let default = options
        .lang
        .map_or("the session's last language, else detected from the code", detect::name_of);
    let schema = json!({
        "type": "object",
        "properties": {
            "code": {"type": "string", "description": "The code. The value of its last expression is returned."},
            "language": {"type": "string", "enum": languages(workspace), "description": format!("Default: {default}.")},
            "session": {"type": "string", "description": "Any name. Calls with the same name share variables and /tmp."},
            "reset": {"type": "boolean", "description": "Start the session afresh before running the code."},
        },
        "required": ["code"],
    });
    let mut tools = vec![Tool::new("run_code", description(workspace, sessions), object(schema))];
    if overlays::all(workspace).next().is_some() {
        let about = "Shows the changes to overlay folders as a patch. They are pending: only the user can apply them.";
        let tool =
            Tool::new("show_changes", about, object(json!({"type": "object", "properties": {}})));
        tools.push(tool.with_annotations(ToolAnnotations::new().read_only(true)));
    }
    tools
}

pub(super) fn languages(workspace: &Workspace) -> Vec<&'static str> {
    let present =
        Language::ALL.into_iter().filter(|&language| workspace.evaluator_of(language).is_some());
    let names = |language| match language {
        Language::Python => &["python"][..],
        Language::JavaScript => &["javascript", "typescript"],
        Language::Shell => &["bash", "shell"],
    };
    present.flat_map(names).copied().collect()
}

fn description(workspace: &Workspace, sessions: &Sessions) -> String {
    let limits = workspace.limits();
    let evaluators: Vec<_> =
        Language::ALL.into_iter().filter_map(|language| workspace.evaluator_of(language)).collect();
    let mut lines = vec![
        "Runs code in a sandbox, and returns its output and the value of its last expression. There is no network, and no way to install packages.".into(),
        format!("\nLanguages: {}.", languages(workspace).join(", ")),
    ];
    for evaluator in &evaluators {
        let name = evaluator.name();
        let language = evaluator.language();
        let about = ENGINES
            .iter()
            .find(|engine| (engine.name, engine.language) == (name, language))
            .map_or(name, |engine| engine.about);
        lines.push(format!(
            "- {language}: {about}; {} of memory",
            ByteSize(limits.memory_for(evaluator.reach()))
        ));
    }

    lines.push(format!("\nFiles (the working directory is {}):", workspace.cwd().display()));
    for point in workspace.mounts() {
        let mode = match point.mode {
            Mode::ReadWrite => "read-write",
            Mode::Overlay => "overlay: writable, and the changes wait for the user to apply them",
            _ => "read-only",
        };
        lines.push(format!("- {}: {mode}", point.path.display()));
    }
    lines.push("- /tmp: scratch, kept only within a session and a language".into());
    lines.push("PNG and JPEG files that the code writes are shown to you.".into());

    let timeout = humantime::format_duration(limits.timeout);
    let idle = humantime::format_duration(sessions.idle);
    lines.push(format!(
        "\nLimits for each call: {timeout}, and {} of output (its head and tail are kept).",
        limits.output
    ));
    lines.push(format!("Without `session`, each call starts fresh. Up to {} sessions live, each until it has been idle for {idle}.", sessions.most));

    for evaluator in evaluators.iter().filter(|_| !workspace.tools().is_empty()) {
        let (how, fence) = match evaluator.language() {
            Language::Python => (
                "In Python, `import tools` and call these with keyword arguments. `await tools.aio.NAME(...)` runs concurrently.",
                "python",
            ),
            Language::JavaScript => ("In JavaScript, `await tools.NAME({...})`.", "typescript"),
            Language::Shell => {
                lines.push("\nIn a shell, `tools NAME '{JSON arguments}'` prints JSON.".into());
                continue;
            }
        };
        lines.push(format!(
            "\n{how} A failure raises ToolError.\n```{fence}\n{}```",
            workspace.tool_stubs(evaluator.language())
        ));
    }
    lines.join("\n")
}
