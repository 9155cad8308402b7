//! The tool `run_code`.

use std::pin::pin;
use std::time::Duration;

use runtime_core::detect::Syntax;
use runtime_core::{
    CallOptions, EvalArgs, EvalMode, EvalResult, Map, Outcome, Value, Wording, Workspace,
};
use serde::Deserialize;
use serde_json::Value as Json;

use super::images::{Gallery, IMAGES};
use super::reply::{Draft, Reply};
use super::sessions::Turn;
use super::shown::Shown;
use super::{Agent, Shared, changes, fence, language};
use crate::front_end::{as_result, missed_a_mount, render};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RunCode {
    code: String,
    language: Option<String>,
    session: Option<String>,
    reset: Option<bool>,
    timeout: Option<f64>,
    inputs: Option<serde_json::Map<String, Json>>,
}

/// An error is a request that could not be run at all.
pub(super) async fn call(
    agent: &Agent,
    request: RunCode,
    options: CallOptions,
) -> Result<Reply, String> {
    let shared @ Shared { workspace, .. } = &*agent.shared;
    let (code, fenced_as) = fence::strip(&request.code);
    let stated = language::named(workspace, request.language.as_deref())?;
    let mut call = EvalArgs::new(code).mode(EvalMode::Notebook);
    call.inputs = inputs(request.inputs)?;
    call.options = options;
    call.options.tee = true;
    call.options.collect = Some(IMAGES);
    let limits = call.options.limits.map_or(workspace.limits(), |own| own.over(workspace.limits()));
    let timeout = timeout(request.timeout, limits.timeout)?;
    call.options.limits = Some(limits.timeout(timeout));

    let name = request.session.as_deref().filter(|name| !name.is_empty());
    let mut turn = shared.sessions.enter(name, request.reset.unwrap_or_default())?;
    let syntax = turn.settle_syntax(stated.or(fenced_as), || {
        let guess = || language::guess(workspace, code, shared.options.only_language);
        shared.options.language.unwrap_or_else(guess)
    });
    let texts = [code].into_iter().chain(call.inputs.values().filter_map(Value::as_str));
    if let Some(files) = shared.kept.named_in(texts) {
        Box::pin(files.put_in(&workspace.session_files(&turn.ensure_session()))).await;
    }
    call.session = turn.session();

    let mut result = evaluate(shared, syntax, call).await?;
    let mut notes = Vec::new();
    if let Some(notice) = turn.take_notice() {
        result.session_reset = true;
        notes.push(notice);
    }
    notes.extend(advice(workspace, &result, name.is_some()));
    if result.outcome == Outcome::TimedOut && request.timeout.is_some() {
        let most = humantime::format_duration(limits.timeout);
        notes.push(format!("`timeout` can be up to {most}"));
    }
    turn.end_throwaway().await;
    present(agent, result, syntax, notes, &turn).await
}

fn inputs(given: Option<serde_json::Map<String, Json>>) -> Result<Map, String> {
    let convert = |(name, json): (String, Json)| match Value::from_json(&json) {
        Ok(value) => Ok((name, value)),
        Err(error) => Err(format!("the input {name:.80}: {error}")),
    };
    given.into_iter().flatten().map(convert).collect()
}

/// A model that asks for too long still gets its code run.
fn timeout(seconds: Option<f64>, most: Duration) -> Result<Duration, String> {
    match seconds {
        None => Ok(most),
        Some(seconds) if seconds > 0.0 => {
            Ok(Duration::try_from_secs_f64(seconds).map_or(most, |asked| asked.min(most)))
        }
        Some(_) => Err("`timeout` must be a number of seconds above zero".into()),
    }
}

async fn evaluate(
    agent: &Shared,
    (language, dialect): Syntax,
    call: EvalArgs,
) -> Result<EvalResult, String> {
    let cancel = call.options.cancel.as_ref().map(|it| it.child_token()).unwrap_or_default();
    let call = call.dialect(dialect).cancel(cancel.clone());
    let mut evaluation = pin!(agent.workspace.eval(language, call));
    let evaluated = tokio::select! {
        biased;
        evaluated = &mut evaluation => evaluated,
        () = agent.closing.cancelled() => {
            cancel.cancel();
            evaluation.await
        }
    };
    as_result(evaluated).map_err(|error| error.to_string())
}

/// What the model can do about a failure.
fn advice(workspace: &Workspace, result: &EvalResult, has_session: bool) -> Option<String> {
    let error = result.error.as_deref()?;
    let is_undefined = error.contains("NameError") || error.contains("ReferenceError");
    Some(String::from(if missed_a_mount(workspace, result.exit_code, &result.stderr_text()) {
        "no folder is mounted, so the only files are those that code writes, and they last only within a `session`"
    } else if is_undefined && !has_session {
        "variables last between calls only if those give the same `session`"
    } else {
        return None;
    }))
}

async fn present(
    agent: &Agent,
    mut result: EvalResult,
    syntax: Syntax,
    notes: Vec<String>,
    turn: &Turn<'_>,
) -> Result<Reply, String> {
    let shared @ Shared { workspace, options, .. } = &*agent.shared;
    let is_printed = result.is_printed;
    let show = move |value: &Value, deadline| {
        let mut gallery = Gallery::default();
        Ok((Shown::of(value, is_printed, deadline, &mut gallery)?, gallery))
    };
    let value = result.value.take();
    let shown = render(value, &mut result.transcript, workspace.limits(), Wording::default(), show);
    let (value, gallery) = shown.await.unzip();

    let mut draft = Draft::new(&result, syntax, value, gallery.unwrap_or_default());
    draft.notes.splice(0..0, notes);
    if agent.has_tool("show_changes") {
        draft.pending = Some(Box::pin(changes::pending(shared)).await?);
    }
    let shares = draft.shares(options, agent.is_structured);
    let mut kept: [Option<String>; 3] = Default::default();
    for (path, overflow) in kept.iter_mut().zip(draft.overflow(shares)) {
        if let Some((suffix, content)) = overflow {
            *path = Box::pin(shared.kept.keep(suffix, content, workspace, turn.session())).await;
        }
    }
    Ok(draft.finish(shares, kept, agent.is_structured))
}
