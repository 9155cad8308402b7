//! `runpen repl`.

mod completion;
mod editor;

use completion::Names;
use editor::Editor;
use runpen::detect::{self, Syntax};
use runpen::front_end::as_result;
use runpen::{
    Config, EvalArgs, EvalMode, EvalResult, EvalStatus, Language, Outcome, Stream, Value, Workspace,
};
use rustyline::error::ReadlineError;

use crate::cli::Options;
use crate::failure::{Failure, Result};
use crate::overlays;
use crate::report::Ended;
use crate::say::say;
use crate::terminal::{Terminal, print};

const SESSION: &str = "console";

pub(crate) async fn repl(options: &Options, config: &Config) -> Result<i32> {
    let workspace = config.workspace()?;
    let ended = converse(options, config.syntax(&workspace, None, b""), &workspace).await;
    let show = |patch: &str| print(Stream::Stdout, patch.as_bytes()).map_err(Failure::output);
    overlays::close(&workspace, options, matches!(ended, Ok(0)), show).await.and(ended)
}

async fn converse(options: &Options, syntax: Syntax, workspace: &Workspace) -> Result<i32> {
    let (language, dialect) = syntax;
    let runtime = tokio::runtime::Handle::current();
    let mut editor =
        Editor::new(language, Names { workspace: workspace.clone(), language, runtime })?;
    if let (Some(runtime), true) = (workspace.runtime_for_language(language), editor.is_interactive)
    {
        say(format!(
            "{} on {}. Tab completes; Ctrl-C stops the code; Ctrl-D leaves.",
            detect::name_of(syntax),
            runtime.name()
        ));
    }
    let mut source = String::new();
    loop {
        let (line, last) = match editor.read(source.is_empty()).await {
            Ok(line) => (line, false),
            Err(ReadlineError::Interrupted) => {
                source.clear();
                continue;
            }
            Err(ReadlineError::Eof) if source.is_empty() => return Ok(0),
            Err(ReadlineError::Eof) => (String::new(), true),
            Err(error) => return Err(Failure::internal(format!("cannot read a line: {error}"))),
        };
        let in_block =
            language == Language::Python && !line.trim().is_empty() && opens_block(&source);
        source.extend([&line, "\n"]);
        if source.trim().is_empty() {
            source.clear();
        }
        if in_block || source.is_empty() {
            continue;
        }

        let mut call = EvalArgs::new(&source).dialect(dialect).session(SESSION);
        if !options.json {
            call.mode = EvalMode::Console;
        }
        // A shell's commands read their input to its end, and would take the lines that follow.
        if language != Language::Shell {
            call.stdin = editor.input();
        }
        let terminal = Terminal::attach(&mut call.options, options)?;
        let result = workspace.eval(language, call).await;
        terminal.detach()?;
        let result = as_result(result)?;
        match result.status {
            EvalStatus::Incomplete if !last => continue,
            EvalStatus::Incomplete => say(result.error.as_deref().unwrap_or_default()),
            EvalStatus::Complete => {}
        }
        let is_last =
            result.outcome == Outcome::NoRuntime || asks_to_exit(&result, language, &source);
        let exit_code = result.exit_code;
        show(result, syntax, options.json, workspace).await?;
        if is_last {
            return Ok(exit_code);
        }
        source.clear();
    }
}

/// In a shell every line ends in an exit code.
fn asks_to_exit(result: &EvalResult, language: Language, source: &str) -> bool {
    match language {
        Language::Shell => source.split_whitespace().next() == Some("exit"),
        _ => result.exit_requested,
    }
}

/// The parser would accept a Python block after any line of it, so a blank line ends one.
fn opens_block(source: &str) -> bool {
    const OPENERS: [&str; 9] =
        ["async", "class", "def", "for", "if", "match", "try", "while", "with"];
    let word = source.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
    source.starts_with('@') || OPENERS.contains(&word)
}

async fn show(result: EvalResult, syntax: Syntax, json: bool, workspace: &Workspace) -> Result<()> {
    let (value, printed) = match result.value {
        Some(Value::String(text)) if result.is_printed && !json => (None, text + "\n"),
        value => (value, String::new()),
    };
    Ended::new(result.transcript, syntax, value, workspace).await.print(json)?;
    print(Stream::Stdout, printed.as_bytes()).map_err(Failure::output)
}
