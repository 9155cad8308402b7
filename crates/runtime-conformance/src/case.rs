//! The format of a case: source, with blocks of TOML in `#|` or `//|` comments. Each block ends a
//! step and says how to run the source above it and what to expect.

use std::collections::BTreeMap;
use std::path::Path;

use include_dir::{Dir, include_dir};
use runtime_core::detect;
use runtime_core::{LanguageRuntime, Reach};
use serde::Deserialize;

static CASES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/cases");

pub(crate) struct Case {
    pub(crate) path: &'static Path,
    pub(crate) language: runtime_core::Language,
    pub(crate) dialect: runtime_core::Dialect,
    pub(crate) steps: Vec<Step>,
}

/// See `docs/testing.md` for what each key means.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Step {
    #[serde(skip)]
    pub(crate) code: String,
    needs: Vec<Trait>,
    lacks: Vec<Trait>,

    pub(crate) how: Option<How>,
    pub(crate) save: Option<String>,
    pub(crate) source: Option<String>,
    pub(crate) session: Option<String>,
    pub(crate) other_workspace: bool,
    pub(crate) with_next: bool,
    pub(crate) close_session: bool,
    pub(crate) args: Vec<String>,
    pub(crate) switches: Vec<String>,
    pub(crate) stdin: Option<String>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) cwd: Option<String>,
    pub(crate) inputs: BTreeMap<String, String>,
    pub(crate) limits: BTreeMap<String, u64>,
    pub(crate) stream: bool,
    pub(crate) when_ready: Option<WhenReady>,

    pub(crate) exit: Option<i32>,
    pub(crate) outcome: Option<String>,
    pub(crate) stdout: Option<String>,
    pub(crate) stdout_has: Vec<String>,
    pub(crate) stderr: Option<String>,
    pub(crate) stderr_has: Vec<String>,
    pub(crate) stderr_lacks: Vec<String>,
    pub(crate) stdout_differs: bool,
    pub(crate) truncated: bool,
    pub(crate) value: Option<String>,
    pub(crate) no_value: bool,
    pub(crate) incomplete: bool,
    pub(crate) error: Option<String>,
    pub(crate) reset: Option<bool>,
    pub(crate) refused: Option<String>,
    pub(crate) files: BTreeMap<String, String>,
    pub(crate) absent: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum How {
    Code,
    File,
    Script,
    Module,
    Eval,
    Session,
}

/// What to do once the guest has printed `ready`.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum WhenReady {
    Cancel,
    Drop,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Trait {
    Modules,
    Switches,
    Threads,
    Processes,
    /// Reach `Workspace`.
    Bridge,
}

/// Every case by name, or why it is malformed.
pub(crate) fn all() -> BTreeMap<String, Result<Case, String>> {
    let files = CASES.dirs().flat_map(Dir::files);
    files
        .map(|file| (file.path().display().to_string(), parse(file.path(), file.contents())))
        .collect()
}

fn parse(path: &'static Path, content: &[u8]) -> Result<Case, String> {
    let (language, dialect) =
        detect::from_extension(path).ok_or("its extension is of no language")?;
    let directive = |line: &'_ str| {
        line.strip_prefix("#|")
            .or(line.strip_prefix("//|"))
            .map(|rest| rest.strip_prefix(' ').unwrap_or(rest).to_owned())
    };
    let mut lines = str::from_utf8(content)
        .map_err(|error| error.to_string())?
        .split_inclusive('\n')
        .peekable();
    let mut steps = Vec::new();
    while lines.peek().is_some() {
        let code: String =
            std::iter::from_fn(|| lines.next_if(|line| directive(line).is_none())).collect();
        let block: String =
            std::iter::from_fn(|| directive(lines.next_if(|line| directive(line).is_some())?))
                .collect();
        if block.is_empty() {
            return Err("it ends in source with no `#|` block after it".into());
        }
        let step: Step = toml::from_str(&block).map_err(|error| error.to_string())?;
        let code = step.source.clone().unwrap_or_else(|| format!("{}\n", code.trim_matches('\n')));
        steps.push(Step { code, ..step });
    }
    Ok(Case { path, language, dialect, steps })
}

impl Case {
    pub(crate) fn applies_to(&self, runtime: &dyn LanguageRuntime) -> bool {
        let capabilities = runtime.capabilities();
        let has = |wanted: &Trait| match wanted {
            Trait::Modules => capabilities.modules,
            Trait::Switches => capabilities.switches,
            Trait::Threads => capabilities.threads,
            Trait::Processes => capabilities.processes,
            Trait::Bridge => runtime.reach() == Reach::Workspace,
        };
        self.language == runtime.language()
            && self
                .steps
                .iter()
                .all(|step| step.needs.iter().all(has) && !step.lacks.iter().any(has))
    }
}
