//! Comparing what a step came to with what it expects.

use std::error::Error;
use std::fmt::Debug;

use runtime_core::{EvalErrorKind, EvalResult, EvalStatus, Outcome, Value};

use crate::case::{Step, WhenReady};
use crate::fixture::Fixture;
use crate::perform::Observed;

type Checked = Result<(), Box<dyn Error>>;

pub(crate) async fn step(
    step: &Step,
    observed: Observed,
    fixture: &Fixture,
    last_stdout: &mut Vec<u8>,
) -> Checked {
    match (observed, &step.refused) {
        (Observed::Refused(message), Some(wanted)) => has("the refusal", &message, wanted, true)?,
        (Observed::Refused(message), None) => return Err(format!("refused: {message}").into()),
        (_, Some(_)) => return Err("it was not refused".into()),
        (Observed::Nothing, None) => {}
        (Observed::Ended(result, error), None) => {
            let transcript = |failure| {
                format!(
                    "{failure}\n--- stdout\n{:.2000}\n--- stderr\n{:.2000}",
                    result.stdout_text(),
                    result.stderr_text()
                )
            };
            ending(step, &result, error)
                .and_then(|()| output(step, &result, fixture))
                .map_err(transcript)?;
            same(
                "stdout being the last step's",
                step.stdout_differs && result.stdout == *last_stdout,
                false,
            )?;
            *last_stdout = result.transcript.stdout;
        }
    }
    let files = fixture.workspace.files();
    for (path, wanted) in &step.files {
        let content = files.read_file(path).await.map_err(|errno| format!("{path}: {errno}"))?;
        same(path, &*String::from_utf8_lossy(&content), wanted)?;
    }
    for path in &step.absent {
        same(&format!("the existence of {path}"), files.lstat(path).await.is_ok(), false)?;
    }
    Ok(())
}

fn ending(step: &Step, result: &EvalResult, error: Option<EvalErrorKind>) -> Checked {
    same("ending before it was dropped", step.when_ready == Some(WhenReady::Drop), false)?;
    same(
        "the outcome",
        result.outcome.name(),
        step.outcome.as_deref().unwrap_or(Outcome::Exited.name()),
    )?;
    let fails = step.error.is_some() || step.incomplete;
    same(
        "the exit code",
        result.exit_code,
        step.exit.or(result.outcome.exit_code()).unwrap_or(fails.into()),
    )?;
    same("the error", error.map(|kind| format!("{kind:?}").to_lowercase()), step.error.clone())?;
    same("incomplete", result.status == EvalStatus::Incomplete, step.incomplete)?;
    same("truncated", result.truncated.any(), step.truncated)?;
    // An engine may or may not keep a session through a hard limit, but it must say which.
    let must_live = (result.outcome == Outcome::Exited).then_some(false);
    same("reset", result.session_reset, step.reset.or(must_live).unwrap_or(result.session_reset))?;
    has("stderr", &result.stderr_text(), "session was reset", result.session_reset)?;
    if step.value.is_some() || step.no_value {
        same(
            "the value",
            result.value.clone(),
            step.value.as_deref().map(Value::parse_json).transpose()?,
        )?;
    }
    Ok(())
}

fn output(step: &Step, result: &EvalResult, fixture: &Fixture) -> Checked {
    let stdout = str::from_utf8(&result.stdout)?;
    let stderr = str::from_utf8(&result.stderr)?;
    step.stdout.iter().try_for_each(|wanted| same("stdout", stdout, wanted))?;
    step.stdout_has.iter().try_for_each(|wanted| has("stdout", stdout, wanted, true))?;
    step.stderr_has.iter().try_for_each(|wanted| has("stderr", stderr, wanted, true))?;
    step.stderr_lacks.iter().try_for_each(|unwanted| has("stderr", stderr, unwanted, false))?;
    let quiet = result.exit_code == 0 && step.stderr_has.is_empty() && !result.session_reset;
    step.stderr
        .as_deref()
        .or(quiet.then_some(""))
        .iter()
        .try_for_each(|wanted| same("stderr", stderr, wanted))?;
    let host_path = fixture.folder.path().to_string_lossy();
    has("stdout", stdout, &host_path, false).and(has("stderr", stderr, &host_path, false))
}

fn same<T: PartialEq + Debug>(what: &str, got: T, wanted: T) -> Checked {
    if got == wanted {
        return Ok(());
    }
    Err(format!("{what} is {:.1000}, not {:.1000}", format!("{got:?}"), format!("{wanted:?}"))
        .into())
}

fn has(what: &str, text: &str, part: &str, wanted: bool) -> Checked {
    if text.contains(part) == wanted {
        return Ok(());
    }
    Err(format!("{what} {} {part:?}", if wanted { "lacks" } else { "holds" }).into())
}
