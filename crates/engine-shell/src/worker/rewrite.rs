//! Source is respelled in three places where bashkit would silently do something else.
//!
//! - In `a | while read x; do b; done`, a `b` that streams (`cat`, `grep`, `python3`) takes the pipe
//!   from the loop even if it reads nothing. `read -d $'\n'` means the same as `read`, and empties
//!   the pipe into the shell first.
//! - In `a | { cat file; wc -l; }`, `cat` takes the pipe in the same way. `_=$(umask) cat` empties it
//!   into the shell first, as bashkit does by itself for a function or a script.
//! - A range of more than 10,000 numbers, such as `{1..20000}`, would be left as text.
//!
//! Scripts are respelled as they are read. bashkit tells of `bash file` beforehand but not of
//! `./file`, so that becomes `$(: ANNOUNCE ./file)./file`.
//!
//! Each piece of text that may be one of these is replaced with a numbered mark, and the parser
//! then shows which marks are code rather than text.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use bashkit::hooks::{HookAction, ToolEvent};
use bashkit::parser::Parser;
use parking_lot::Mutex;
use serde_json::Value as Node;

const MARK: &str = "runpen_mark_";
const ANNOUNCE: &str = "runpen-runs";
const LONGEST_RANGE: u64 = 10_000;
/// These leave a pipe alone, so a loop of them can go on reading it line by line.
const HARMLESS: [&str; 14] = [
    "", ":", "[", "break", "continue", "echo", "exit", "export", "false", "local", "printf",
    "return", "test", "true",
];

/// Built-in commands that stream, and how many operands they have when they are sure to read.
const STREAMING: [(&str, Option<usize>); 6] = [
    ("cat", Some(0)),
    ("grep", Some(1)),
    ("seq", None),
    ("sleep", None),
    ("tools", None),
    ("yes", None),
];

/// The operand of the command that has just started, if that runs a script.
static SCRIPT: Mutex<Option<PathBuf>> = Mutex::new(None);

pub(super) fn source<'a>(text: &'a str, captures: &[String]) -> Cow<'a, str> {
    let places = candidates(text, captures);
    if places.is_empty() || text.contains(MARK) {
        return text.into();
    }
    let marked = splice(text, places.iter().enumerate().map(|(n, at)| (at, format!("{MARK}{n}_"))));
    let script = Parser::with_fuel(&marked, usize::MAX).parse_recovering().0;
    let tree = serde_json::to_value(script.commands).unwrap_or_default();
    let mut found = Found { text, places: &places, edits: BTreeMap::new() };
    found.stage(&tree, false);
    splice(text, found.edits.into_iter().map(|(n, new)| (&places[n], new))).into()
}

/// Respells the code that `eval` and `bash -c` are given, and notes a script's name.
pub(super) fn watch(mut command: ToolEvent, captures: &[String]) -> HookAction<ToolEvent> {
    let first = command.args.iter().position(|arg| !arg.starts_with('-') && arg != "pipefail");
    let is_code = |at| {
        command.name == "eval" || command.args[..at].iter().any(|flag: &String| flag.ends_with('c'))
    };
    *SCRIPT.lock() = match &command.args[..] {
        [word, path] if word == ANNOUNCE => Path::new(path).file_name().map(PathBuf::from),
        _ => None,
    };
    match first.filter(|_| ["bash", "sh", "source", ".", "eval"].contains(&&*command.name)) {
        Some(at) if is_code(at) => command.args[at] = source(&command.args[at], captures).into(),
        Some(at) => *SCRIPT.lock() = Path::new(&command.args[at]).file_name().map(PathBuf::from),
        None => {}
    }
    HookAction::Continue(command)
}

/// A file's content, respelled if it is being read to be run.
pub(super) fn if_script(path: &Path, content: Vec<u8>, captures: &[String]) -> Vec<u8> {
    let script = SCRIPT.lock().take_if(|name| path.ends_with(name));
    match script.and_then(|_| str::from_utf8(&content).ok()) {
        Some(text) => source(&super::as_typed(text), captures).as_bytes().into(),
        None => content,
    }
}

fn candidates(text: &str, captures: &[String]) -> Vec<Range<usize>> {
    let opens_group = |rest: &str| {
        let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "&\\".contains(c));
        ["{", "(", "#", "case", "for", "if", "until", "while"].iter().any(|it| rest.starts_with(it))
    };
    let pipes_into_group = text.split('|').skip(1).any(opens_group);
    let streams = |word: &str| {
        STREAMING.iter().any(|(name, _)| *name == word) || captures.iter().any(|name| name == word)
    };
    let is_wanted =
        |word: &&str| *word == "read" || is_script(word) || (pipes_into_group && streams(word));
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c));
    let commands = words.filter(is_wanted).map(|word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    });
    let ranges = text.match_indices('{').filter_map(|(start, _)| {
        let inside = text[start + 1..].find(|c: char| !c.is_ascii_digit() && !"-.".contains(c))?;
        let at = start..start + inside + 2;
        (!text[..start].ends_with(['\\', '$']) && as_seq(text.get(at.clone())?).is_some())
            .then_some(at)
    });
    let mut places: Vec<_> = commands.chain(ranges).collect();
    places.sort_by_key(|at| at.start);
    places
}

fn is_script(word: &str) -> bool {
    word.starts_with("./") || (word.contains('/') && word.ends_with(".sh"))
}

/// The `seq` command for a range that is too long.
fn as_seq(range: &str) -> Option<String> {
    let words: Vec<_> = range.strip_prefix('{')?.strip_suffix('}')?.split("..").collect();
    let (first, last, step) =
        match words.iter().map(|word| word.parse().ok()).collect::<Option<Vec<i64>>>()?[..] {
            [first, last] => (first, last, 1),
            [first, last, step] => (first, last, step.unsigned_abs().max(1)),
            _ => return None,
        };
    let padded = words[..2].iter().any(|word| word.len() > 1 && word.starts_with('0'));
    let width = words[0].len().max(words[1].len());
    let format = if padded { format!("-f %0{width}.0f ") } else { String::new() };
    let sign = if first > last { "-" } else { "" };
    (first.abs_diff(last) / step >= LONGEST_RANGE)
        .then(|| format!("$(seq {format}{first} {sign}{step} {last})"))
}

fn splice<'a>(text: &str, edits: impl Iterator<Item = (&'a Range<usize>, String)>) -> String {
    let (mut spliced, mut done) = (String::new(), 0);
    for (at, new) in edits {
        spliced.extend([&text[done..at.start], &new]);
        done = at.end;
    }
    spliced + &text[done..]
}

struct Found<'a> {
    text: &'a str,
    places: &'a [Range<usize>],
    edits: BTreeMap<usize, String>,
}

/// What is in one stage of a pipeline, or in the whole script.
#[derive(Default)]
struct Stage {
    reads: Vec<usize>,
    may_take_pipe: bool,
    /// Commands that would take the pipe, and might not read it.
    takers: Vec<usize>,
    /// How many commands may read it.
    readers: usize,
}

impl<'a> Found<'a> {
    fn stage(&mut self, node: &Node, is_piped: bool) {
        let mut stage = Stage::default();
        self.visit(node, &mut stage);
        if stage.may_take_pipe {
            self.edits.extend(stage.reads.into_iter().map(|n| (n, r"read -d $'\n'".into())));
        }
        if is_piped && stage.readers > 1 && node.get("Compound").is_some() {
            let drained =
                |n: usize| (n, format!("_=$(umask) {}", &self.text[self.places[n].clone()]));
            self.edits.extend(stage.takers.into_iter().map(drained));
        }
    }

    fn visit(&mut self, node: &Node, stage: &mut Stage) {
        if let Some(stages) = node["Pipeline"]["commands"].as_array() {
            stage.may_take_pipe = true;
            // Only the first reads what the shell round it reads.
            stages.iter().take(1).for_each(|first| self.visit(first, stage));
            return stages.iter().skip(1).for_each(|later| self.stage(later, true));
        }
        if let Some(args) = node["Simple"]["args"].as_array() {
            let name = literal(&node["Simple"]["name"]);
            let has_own_way = || {
                let mut flags = args.iter().filter_map(literal).filter(|arg| arg.starts_with('-'));
                flags.any(|flag| flag.contains(['d', 'N', 'u']))
            };
            let marked =
                name.filter(|name| is_one_mark(name)).and_then(|name| self.marks(name).next());
            let may_read = name.is_none_or(|name| !HARMLESS.contains(&name));
            stage.readers += usize::from(may_read);
            match marked {
                Some((n, "read")) => stage.reads.extend((!has_own_way()).then_some(n)),
                Some((n, path)) if is_script(path) => {
                    stage.may_take_pipe = true;
                    // The announcement would change `$?`.
                    if !node["Simple"]["args"].to_string().contains("\"?\"") {
                        self.edits.insert(n, format!("$(: {ANNOUNCE} {path}){path}"));
                    }
                }
                Some((n, word)) if !word.starts_with('{') => {
                    stage.may_take_pipe = true;
                    let is_option =
                        |arg: &&Node| literal(arg).is_some_and(|it| it.starts_with('-'));
                    let operands = args.len() - args.iter().filter(is_option).count();
                    stage
                        .takers
                        .extend((!STREAMING.contains(&(word, Some(operands)))).then_some(n));
                }
                _ => stage.may_take_pipe |= may_read,
            }
        }
        for words in [&node["Simple"]["args"], &node["For"]["words"], &node["Array"]] {
            words.as_array().into_iter().flatten().for_each(|word| self.ranges(word));
        }
        match node {
            Node::Array(items) => items.iter().for_each(|item| self.visit(item, stage)),
            Node::Object(fields) => fields.values().for_each(|field| self.visit(field, stage)),
            _ => {}
        }
    }

    fn ranges(&mut self, word: &Node) {
        for (at, part) in word["parts"].as_array().into_iter().flatten().enumerate() {
            let quoted = word["part_quoted"].get(at).unwrap_or(&word["quoted"]) == true;
            let text = part["Literal"].as_str().filter(|_| !quoted).unwrap_or_default();
            let alone = literal(word).is_some_and(is_one_mark);
            let refusal = "${RANGE_IN_A_WORD?has more than 10000 numbers: use seq -f}";
            let ranges: Vec<_> =
                self.marks(text).filter_map(|(n, was)| Some((n, as_seq(was)?))).collect();
            self.edits.extend(
                ranges.into_iter().map(|(n, seq)| (n, if alone { seq } else { refusal.into() })),
            );
        }
    }

    /// The number of each mark in `text`, and what it replaced.
    fn marks(&self, text: &str) -> impl Iterator<Item = (usize, &'a str)> {
        let numbers =
            text.split(MARK).skip(1).filter_map(|rest| rest.split_once('_')?.0.parse().ok());
        numbers.filter_map(|n: usize| Some((n, &self.text[self.places.get(n)?.clone()])))
    }
}

fn is_one_mark(text: &str) -> bool {
    text.strip_prefix(MARK)
        .and_then(|rest| rest.strip_suffix('_'))
        .is_some_and(|n| n.parse::<usize>().is_ok())
}

fn literal(word: &Node) -> Option<&str> {
    match &word["parts"].as_array()?[..] {
        [] => Some(""),
        [part] => part["Literal"].as_str(),
        _ => None,
    }
}
