//! A call's result as a JSON object.

use std::borrow::Cow;
use std::path::Path;

use runtime_core::detect::{self, Syntax};
use runtime_core::fs::{Change, Flaw};
use runtime_core::{RunResult, Value};
use serde::Serialize;
use serde_json::value::RawValue;

/// The command's `--json` object, which is also the core of a result's structured form. The output
/// comes last, since a reader may see only the start.
#[derive(Debug, Serialize)]
#[allow(missing_docs, reason = "the manual has the keys")]
pub struct Report<'a> {
    pub outcome: &'static str,
    pub exit_code: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Box<RawValue>>,
    pub truncated: bool,
    pub engine: Option<&'a str>,
    pub language: Option<&'static str>,
    pub duration_ms: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change_set: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub save_error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<ChangeEntry>>,
    pub stderr: Cow<'a, str>,
    pub stdout: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdout_bytes: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

impl<'a> Report<'a> {
    /// With the whole output, and no value or changes.
    pub fn new(result: &'a RunResult, syntax: Syntax) -> Self {
        let stdout = result.stdout_text();
        Self {
            stdout_bytes: matches!(stdout, Cow::Owned(_)).then(|| result.stdout[..].into()),
            stdout,
            stderr: result.stderr_text(),
            ..Self::without_output(result, Some(syntax))
        }
    }

    pub(crate) fn without_output(result: &'a RunResult, syntax: Option<Syntax>) -> Self {
        Self {
            outcome: result.outcome.name(),
            exit_code: result.exit_code,
            value: None,
            truncated: result.truncated.any(),
            engine: Some(&*result.engine).filter(|name| !name.is_empty()),
            language: syntax.map(detect::name_of),
            duration_ms: result.duration.as_micros() as f64 / 1000.0,
            change_set: None,
            save_error: result.save_error.as_deref(),
            changes: None,
            stderr: "".into(),
            stdout: "".into(),
            stdout_bytes: None,
            diff: None,
        }
    }
}

/// One of [`Report::changes`].
#[derive(Debug, Serialize)]
#[allow(missing_docs, reason = "the manual has the keys")]
pub struct ChangeEntry {
    pub path: String,
    pub kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flaw: Option<&'static str>,
}

impl ChangeEntry {
    /// `change`, with its path under `mount`.
    pub fn under(mount: &Path, change: &Change) -> Self {
        Self {
            path: mount.join(&change.path).to_string_lossy().into(),
            kind: change.kind.name(),
            flaw: change.flaw.map(Flaw::name),
        }
    }
}
