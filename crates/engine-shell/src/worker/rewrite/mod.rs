//! Source is respelled where bashkit would silently do something else than bash.
//!
//! Each piece of text that may need it is replaced with a numbered mark, and the parser then shows
//! which marks are code rather than text. Each of the other modules edits some.
//!
//! Scripts are respelled as they are read. bashkit tells of `bash file` beforehand but not of
//! `./file`, so that becomes `$(: ANNOUNCE ./file)./file`.

mod comparisons;
mod conditions;
mod marks;
mod patterns;
mod pipes;
mod redirections;
mod sharing;
mod words;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use bashkit::hooks::{HookAction, ToolEvent};
use bashkit::parser::Parser;
pub(super) use comparisons::{COMPARE, Compare};
use marks::Marks;
use parking_lot::Mutex;
pub(super) use sharing::{REFUSE, Refuse};

const ANNOUNCE: &str = "runpen-runs";

/// The operand of the command that has just started, if that runs a script.
static SCRIPT: Mutex<Option<Script>> = Mutex::new(None);

struct Script {
    name: PathBuf,
    is_child: bool,
}

/// `is_child` says that a new shell runs it.
pub(super) fn source<'a>(text: &'a str, captures: &[String], is_child: bool) -> Cow<'a, str> {
    let respelled = respelled(text, captures);
    if text.contains("umask") {
        super::umask::tracked(&respelled, is_child).into()
    } else {
        respelled
    }
}

fn respelled<'a>(text: &'a str, captures: &[String]) -> Cow<'a, str> {
    let Some(mut marks) = Marks::find(text, captures) else { return text.into() };
    let parse = |marks: &Marks| Parser::with_fuel(&marks.marked(), usize::MAX).parse_recovering();
    let (mut script, error) = parse(&marks);
    if error.is_some() {
        marks.forget_computed_names();
        script = parse(&marks).0;
    }
    let tree = serde_json::to_value(script.commands).unwrap_or_default();
    words::edit(&tree, &mut marks);
    patterns::edit(&tree, &mut marks);
    conditions::edit(&tree, &mut marks);
    pipes::edit(&tree, &mut marks, captures);
    sharing::edit(&tree, &mut marks, captures);
    redirections::edit(&tree, &mut marks);
    comparisons::edit(&tree, &mut marks);
    marks.edited().into()
}

/// Respells the code that `eval` and `bash -c` are given, and notes a script's name.
pub(super) fn watch(mut command: ToolEvent, captures: &[String]) -> HookAction<ToolEvent> {
    let first = command.args.iter().position(|arg| !arg.starts_with('-') && arg != "pipefail");
    let is_code = |at| {
        command.name == "eval" || command.args[..at].iter().any(|flag: &String| flag.ends_with('c'))
    };
    let is_child = !["source", ".", "eval"].contains(&&*command.name);
    let script = |path: &str| Some(Script { name: Path::new(path).file_name()?.into(), is_child });
    *SCRIPT.lock() = match &command.args[..] {
        [word, path] if word == ANNOUNCE => script(path),
        _ => None,
    };
    match first.filter(|_| ["bash", "sh", "source", ".", "eval"].contains(&&*command.name)) {
        Some(at) if is_code(at) => {
            command.args[at] = source(&command.args[at], captures, is_child).into()
        }
        Some(at) => *SCRIPT.lock() = script(&command.args[at]),
        None => {}
    }
    HookAction::Continue(command)
}

/// A file's content, respelled if it is being read to be run.
pub(super) fn if_script(path: &Path, content: Vec<u8>, captures: &[String]) -> Vec<u8> {
    let script = SCRIPT.lock().take_if(|script| path.ends_with(&script.name));
    match script.and_then(|script| Some((script, str::from_utf8(&content).ok()?))) {
        Some((script, text)) => {
            source(&super::as_typed(text), captures, script.is_child).as_bytes().into()
        }
        None => content,
    }
}
