//! A call's result, made for a model to act on.

use std::io;

use base64::Engine;
use rmcp::model::{CallToolResult, ContentBlock};
use runpen::detect::Syntax;
use runpen::{Collected, EvalResult, EvalStatus, OutputLimit, Value, Workspace};
use serde_json::json;

use crate::flags::FLAGS;
use crate::overlays;
use crate::render::{Deadline, render};
use crate::report::{Report, missing_file_hint};

/// The files that come back as images.
pub(super) const IMAGES: runpen::Collect =
    runpen::Collect::new(&["png", "jpg", "jpeg"], 8, 4 << 20);

/// How many pending changes a result lists. Clients give the model the list with every result.
const MAX_CHANGES: usize = 200;

pub(super) async fn of(
    mut result: EvalResult,
    syntax: Syntax,
    notice: Option<String>,
    workspace: &Workspace,
) -> Result<CallToolResult, String> {
    // A console would ask for more lines, but here no more are coming.
    let unfinished = result.error.as_ref().filter(|_| result.status == EvalStatus::Incomplete);
    let unfinished =
        unfinished.map(|error| format!("the code is incomplete, so none of it ran: {error}"));
    let hint =
        missing_file_hint(workspace, result.exit_code, &result.stderr_text()).map(String::from);
    result.session_reset |= notice.is_some();
    for line in [unfinished, hint, notice].into_iter().flatten() {
        result.transcript.stderr.extend(format!("runpen: {line}\n").bytes());
    }
    let limits = workspace.limits();
    let show = move |value: &Value, deadline| Shown::of(value, limits.output, deadline);
    let value = render(result.value.take(), &mut result.transcript, limits, show).await;
    let changes = overlays::changes(workspace, MAX_CHANGES).await;
    let changes = changes.map_err(|failure| failure.to_string())?;
    let pending = changes.as_ref().map_or(0, |changes| changes.count);
    let mut report = Report::new(&result, syntax, None);
    report.changes = changes.map(|changes| changes.listed);
    // It names a path of the host, and standard error has the cause.
    report.save_error = report.save_error.map(|_| "the changes are only in memory");

    let mut parts = Vec::new();
    for (name, text) in [("stdout", result.stdout_text()), ("stderr", result.stderr_text())] {
        if !text.is_empty() {
            parts.push(format!("{name}:\n{}", text.strip_suffix('\n').unwrap_or(&text)));
        }
    }
    if let Some(value) = value.as_ref().filter(|it| !it.structured.is_null() || parts.is_empty()) {
        parts.push(value.text.clone());
    }
    if pending > 0 {
        parts.push(format!(
            "pending changes: {pending} (see show_changes; only the user can apply them)"
        ));
    }
    if !result.success() || parts.is_empty() {
        parts.push(format!("exit code: {} ({})", result.exit_code, result.outcome.name()));
    }

    let mut content = vec![ContentBlock::text(parts.join("\n\n"))];
    content.extend(result.collected.iter().flat_map(image));
    let mut answer = if result.success() {
        CallToolResult::success(content)
    } else {
        CallToolResult::error(content)
    };
    let mut object = json!(report);
    if pending > MAX_CHANGES || value.as_ref().is_some_and(|value| value.was_cut) {
        object["truncated"] = true.into();
    }
    if let Some(value) = value {
        object["value"] = value.structured;
    }
    object["session_reset"] = result.session_reset.into();
    answer.structured_content = Some(object);
    Ok(answer)
}

/// A value within the output limit. Clients give the model the structured content too.
struct Shown {
    text: String,
    /// A string, if the value was cut.
    structured: serde_json::Value,
    was_cut: bool,
}

impl Shown {
    fn of(value: &Value, limit: OutputLimit, deadline: Deadline) -> io::Result<Self> {
        let (kept, was_cut) = limit.apply_to_writes(FLAGS, |out| match value {
            Value::String(text) => out.write_all(text.as_bytes()),
            _ => deadline.write_json(out, value),
        })?;
        let text = match value {
            // Often the printed form of a table, which escapes would ruin.
            Value::String(text) if text.contains('\n') => format!("value:\n{kept}"),
            Value::String(_) => format!("value: {}", limit.apply(&json!(kept).to_string())),
            _ => format!("value: {kept}"),
        };
        let structured = if was_cut { kept.into() } else { value.to_json() };
        Ok(Self { text, structured, was_cut })
    }
}

/// The answer to a request that could not be run. It has the fields of any other.
pub(super) fn refusal(message: String) -> CallToolResult {
    let mut answer = CallToolResult::error(vec![ContentBlock::text(&message)]);
    let mut transcript = runpen::RunResult::default();
    (transcript.stderr, transcript.exit_code) = (format!("runpen: {message}\n").into(), 2);
    let mut object =
        json!(Report::new(&transcript, (runpen::Language::Python, Default::default()), None));
    object["language"] = json!(null);
    answer.structured_content = Some(object);
    answer
}

/// The kind comes from the content, since a client may reject a whole result for one false image.
fn image(file: &Collected) -> Vec<ContentBlock> {
    let path = file.path.display();
    let (content, kind) = match file.content.as_deref() {
        Some(content @ [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..]) => {
            (content, "image/png")
        }
        Some(content @ [0xff, 0xd8, 0xff, ..]) => (content, "image/jpeg"),
        Some(_) => return Vec::new(),
        None => {
            let limit = bytesize::ByteSize(IMAGES.max_bytes);
            return vec![ContentBlock::text(format!(
                "{path} is too large to show: the limit on a call's images is {limit}"
            ))];
        }
    };
    vec![
        ContentBlock::text(format!("{path}:")),
        ContentBlock::image(base64::engine::general_purpose::STANDARD.encode(content), kind),
    ]
}
