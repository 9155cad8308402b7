//! A call's result, made for a model to act on.

use base64::Engine;
use rmcp::model::{CallToolResult, ContentBlock};
use runpen::detect::Syntax;
use runpen::{Collected, EvalResult, EvalStatus, Value, Workspace};
use serde_json::json;

use crate::overlays;
use crate::report::{Report, missing_file_hint};

/// How many pending changes a result lists. Clients give the model the list with every result.
const MOST_CHANGES: usize = 200;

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
    let mut report = Report::new(&result, syntax, result.value.as_ref());
    report.changes = overlays::changes(workspace).await.map_err(|failure| failure.to_string())?;

    let mut parts = Vec::new();
    for (name, text) in [("stdout", result.stdout_text()), ("stderr", result.stderr_text())] {
        if !text.is_empty() {
            parts.push(format!("{name}:\n{}", text.strip_suffix('\n').unwrap_or(&text)));
        }
    }
    match &result.value {
        // Often the printed form of a table, which escapes would ruin.
        Some(Value::String(text)) if text.contains('\n') => {
            parts.push(format!("value:\n{}", shorten(text, workspace)))
        }
        Some(value) if *value != Value::Null || parts.is_empty() => {
            parts.push(format!("value: {}", shorten(&value.to_string(), workspace)))
        }
        _ => {}
    }
    if let Some(count) = report.changes.as_ref().map(Vec::len).filter(|&count| count > 0) {
        parts.push(format!(
            "pending changes: {count} (see show_changes; only the user can apply them)"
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
    let unlisted = report.changes.as_mut().map(|all| all.split_off(all.len().min(MOST_CHANGES)));
    let mut object = json!(report);
    if unlisted.is_some_and(|rest| !rest.is_empty()) {
        object["truncated"] = true.into();
    }
    // Clients give the model this object too, so the output limit holds for its value.
    if let Some(whole) = object
        .get("value")
        .map(|value| value.as_str().map_or_else(|| value.to_string(), String::from))
    {
        let short = shorten(&whole, workspace);
        if short != whole {
            (object["value"], object["truncated"]) = (short.into(), true.into());
        }
    }
    object["session_reset"] = result.session_reset.into();
    answer.structured_content = Some(object);
    Ok(answer)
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
            let limit = bytesize::ByteSize(super::IMAGES.max_bytes);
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

/// The head and tail of `text`, within the output limit.
pub(super) fn shorten(text: &str, workspace: &Workspace) -> String {
    workspace.limits().output.apply(text)
}
