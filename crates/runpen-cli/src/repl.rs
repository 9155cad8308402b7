//! `runpen repl`.

use std::io::{self, IsTerminal, Write};

use runpen::detect::{self, Syntax};
use runpen::{
    EvalArgs, EvalResult, EvalStatus, Language, Limits, Outcome, Stream, Value, Workspace,
};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use crate::cli::Options;
use crate::failure::{Failure, Result};
use crate::render::{as_json, render};
use crate::report::Report;
use crate::say::say;
use crate::terminal::{Terminal, print};
use crate::{overlays, state};

pub(crate) async fn repl(options: &Options, workspace: Workspace) -> Result<i32> {
    let ended = converse(options, &workspace).await;
    let show = |patch: &str| print(Stream::Stdout, patch.as_bytes()).map_err(Failure::output);
    overlays::close(&workspace, options, matches!(ended, Ok(0)), show).await.and(ended)
}

async fn converse(options: &Options, workspace: &Workspace) -> Result<i32> {
    let syntax @ (language, dialect) = options.syntax(workspace, None, b"");
    let mut editor = Editor::new(language)?;
    if let (Some(runtime), true) = (workspace.runtime_for_language(language), editor.interactive) {
        say(format!(
            "{} on {}. Ctrl-C stops the code; Ctrl-D leaves.",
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

        let mut call = EvalArgs::new(&source).dialect(dialect).session("console");
        let terminal = Terminal::attach(&mut call.options, options)?;
        let result = workspace.eval(language, call).await;
        terminal.detach()?;
        let mut result = result.map_err(|error| {
            error.cause.map_or(Failure::internal(error.message), |cause| (*cause).into())
        })?;
        match result.status {
            EvalStatus::Incomplete if !last => continue,
            EvalStatus::Incomplete => say(result.error.as_deref().unwrap_or_default()),
            EvalStatus::Complete => {}
        }
        show(&mut result, syntax, options.json, workspace.limits()).await?;
        if result.outcome == Outcome::NoRuntime || asks_to_exit(&result, language, &source) {
            return Ok(result.exit_code);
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

async fn show(result: &mut EvalResult, syntax: Syntax, json: bool, limits: Limits) -> Result<()> {
    let value = result.value.take();
    if json {
        let value = render(value, &mut result.transcript, limits, as_json).await;
        return Report::new(result, syntax, value).print(true);
    }
    let (language, _) = syntax;
    let python = language == Language::Python;
    let value = value.filter(|value| !python || *value != Value::Null);
    let line = render(value, &mut result.transcript, limits, move |value, deadline| {
        let mut line = Vec::new();
        deadline.write(&mut line, |out| write_literal(out, value, python).and(writeln!(out)))?;
        Ok(line)
    });
    let line = line.await.unwrap_or_default();
    Report::new(result, syntax, None).print(false)?;
    print(Stream::Stdout, &line).map_err(Failure::output)
}

/// Writes the value, close to how the language would.
fn write_literal(out: &mut impl Write, value: &Value, python: bool) -> io::Result<()> {
    let pick = |in_python, otherwise| if python { in_python } else { otherwise };
    let comma = |index| if index == 0 { "" } else { ", " };
    match value {
        Value::Null => write!(out, "{}", pick("None", "null")),
        Value::Bool(true) => write!(out, "{}", pick("True", "true")),
        Value::Bool(false) => write!(out, "{}", pick("False", "false")),
        Value::Int(number) => write!(out, "{number}"),
        Value::BigInt(number) if number.bits() < 1 << 20 => {
            write!(out, "{number}{}", pick("", "n"))
        }
        Value::Float(number) if number.is_nan() => write!(out, "{}", pick("nan", "NaN")),
        Value::Float(number) if number.is_infinite() => {
            write!(out, "{}", number.to_string().replace("inf", pick("inf", "Infinity")))
        }
        Value::Bytes(bytes) if python => write!(out, "b\"{}\"", bytes.escape_ascii()),
        Value::Bytes(bytes) => write!(out, "Uint8Array {bytes:?}"),
        Value::List(items) => {
            write!(out, "[")?;
            for (index, item) in items.iter().enumerate() {
                write!(out, "{}", comma(index))?;
                write_literal(out, item, python)?;
            }
            write!(out, "]")
        }
        Value::Map(entries) => {
            write!(out, "{{")?;
            for (index, (key, item)) in entries.iter().enumerate() {
                write!(out, "{}{}: ", comma(index), Value::from(&**key))?;
                write_literal(out, item, python)?;
            }
            write!(out, "}}")
        }
        _ => Ok(serde_json::to_writer(out, value)?),
    }
}

struct Editor {
    /// Lent to a thread while a line is read, so that tool servers are still served.
    lines: Option<DefaultEditor>,
    history: Option<std::path::PathBuf>,
    interactive: bool,
    prompt: &'static str,
}

impl Editor {
    fn new(language: Language) -> Result<Self> {
        let config = rustyline::Config::builder()
            .max_history_size(1000)
            .map_err(Failure::internal)?
            .auto_add_history(true);
        let mut lines = DefaultEditor::with_config(config.build()).map_err(Failure::internal)?;
        lines.bind_sequence(
            rustyline::KeyEvent::from('\t'),
            rustyline::Cmd::Insert(1, "    ".into()),
        );
        let interactive = std::io::stdin().is_terminal();
        let folder = interactive.then(state::folder).and_then(std::io::Result::ok);
        let history = folder.map(|folder| folder.join(format!("history-{language}")));
        // There is none the first time.
        history.as_ref().map(|file| lines.load_history(file));
        let prompt = match language {
            Language::Python => ">>> ",
            Language::JavaScript => "> ",
            Language::Shell => "$ ",
        };
        Ok(Self { lines: Some(lines), history, interactive, prompt })
    }

    async fn read(&mut self, first: bool) -> rustyline::Result<String> {
        let mut lines = self.lines.take().ok_or(ReadlineError::Eof)?;
        let prompt = if !self.interactive {
            ""
        } else if first {
            self.prompt
        } else {
            "... "
        };
        let reading = tokio::task::spawn_blocking(move || (lines.readline(prompt), lines));
        // The editor takes a terminal's Ctrl-C as a key, so a signal here is a request to leave.
        let stop = crate::signals::on_signal().map_err(|_| ReadlineError::Eof)?;
        let _stop_watching = stop.drop_guard_ref();
        let (line, mut lines) = stop
            .run_until_cancelled(reading)
            .await
            .ok_or(ReadlineError::Eof)?
            .map_err(std::io::Error::from)?;
        self.history.as_ref().map(|file| lines.append_history(file));
        self.lines = Some(lines);
        line
    }
}
