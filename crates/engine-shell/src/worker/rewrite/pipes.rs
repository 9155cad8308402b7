//! In bashkit a command that streams takes the pipe of the loop or group round it, even if it reads
//! nothing. So the pipe is first emptied into the shell, where every command finds it.
//!
//! - In `a | while read x; do python3 b; done`, `read -d $'\n'` does that, and means the same.
//! - In `a | { cat file; wc -l; }`, `_=$(umask) cat` does.
//!
//! A `head` that may take many lines from a pipe becomes [`long_head`].

use std::ops::Range;

use serde_json::Value as Node;

use super::ANNOUNCE;
use super::marks::{Marks, children, names};
use crate::worker::filters::{self, Reads};
use crate::worker::long_head;

/// These leave a pipe alone, so a loop of them can go on reading it line by line.
const HARMLESS: [&str; 14] = [
    "", ":", "[", "break", "continue", "echo", "exit", "export", "false", "local", "printf",
    "return", "test", "true",
];

/// The built-in commands that stream, and do not always read.
const STREAMING: [&str; 6] = ["cat", "grep", "seq", "sleep", "tools", "yes"];

pub(super) fn places(text: &str, captures: &[String]) -> Vec<Range<usize>> {
    let opens_group = |rest: &str| {
        let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "&\\".contains(c));
        ["{", "(", "#", "case", "for", "if", "until", "while"].iter().any(|it| rest.starts_with(it))
    };
    let into_group = text.split('|').skip(1).any(opens_group);
    let is_wanted =
        |word| word == "read" || is_script(word) || (into_group && streams(word, captures));
    let commands = names(text).filter(|(word, _)| is_wanted(word)).map(|(_, at)| at);
    let computed = text.match_indices('$').filter(|_| into_group).filter_map(|(at, _)| {
        let before = text[..at].strip_suffix('"').unwrap_or(&text[..at]);
        let last = before.trim_end_matches([' ', '\t']);
        let after_keyword = last.len() < before.len()
            && ["{", "!", "do", "if", "then", "else"].iter().any(|word| last.ends_with(word));
        let starts_command = last.ends_with([';', '&', '|', '(', '\n']) && !last.ends_with(">&");
        (after_keyword || (starts_command && !last.ends_with("((")))
            .then_some(before.len()..before.len())
    });
    let is_redefined = text.contains("head()") || text.contains("function head");
    let heads = names(text).filter(|(word, at)| {
        *word == "head" && !is_redefined && {
            let count = text[at.end..].trim_start_matches([' ', '-', 'n']);
            count.starts_with(['$', '"'])
                || count.bytes().take_while(u8::is_ascii_digit).count() > 3
        }
    });
    commands.chain(computed).chain(heads.map(|(_, at)| at)).collect()
}

fn streams(name: &str, captures: &[String]) -> bool {
    STREAMING.contains(&name) || captures.iter().any(|word| word == name)
}

fn is_script(word: &str) -> bool {
    word.starts_with("./") || (word.contains('/') && word.ends_with(".sh"))
}

pub(super) fn edit(tree: &Node, marks: &mut Marks, captures: &[String]) {
    Pipes { marks, captures }.stage(tree, false);
}

struct Pipes<'m, 'a> {
    marks: &'m mut Marks<'a>,
    captures: &'m [String],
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

impl Pipes<'_, '_> {
    fn stage(&mut self, node: &Node, is_piped: bool) {
        let mut stage = Stage::default();
        self.visit(node, &mut stage);
        if stage.may_take_pipe {
            stage.reads.into_iter().for_each(|n| self.marks.replace(n, r"read -d $'\n'".into()));
        }
        if let Some(call) =
            self.marks.call(node).filter(|call| is_piped && call.name == Some("head"))
            && let Some(n) = call.mark.filter(|_| long_head::suits(&call.literal_args()))
        {
            self.marks.replace(n, long_head::NAME.into());
        }
        if is_piped && stage.readers > 1 && node.get("Compound").is_some() {
            stage.takers.into_iter().for_each(|n| self.marks.prefix(n, "_=$(umask)"));
        }
    }

    fn visit(&mut self, node: &Node, stage: &mut Stage) {
        if let Some(stages) = node["Pipeline"]["commands"].as_array() {
            stage.may_take_pipe = true;
            // Only the first reads what the shell round it reads.
            stages.iter().take(1).for_each(|first| self.visit(first, stage));
            return stages.iter().skip(1).for_each(|later| self.stage(later, true));
        }
        if let Some(call) = self.marks.call(node) {
            let args = call.literal_args();
            let may_read = call.name.is_none_or(|name| !HARMLESS.contains(&name));
            stage.readers += usize::from(may_read);
            stage.may_take_pipe |= may_read && call.name != Some("read");
            match (call.mark, call.name) {
                (Some(n), Some("read")) => {
                    let mut flags = args.iter().flatten().filter(|arg| arg.starts_with('-'));
                    let has_own_way = flags.any(|flag| flag.contains(['d', 'N', 'u']));
                    stage.reads.extend((!has_own_way).then_some(n));
                }
                // The announcement would change `$?`.
                (Some(n), Some(path))
                    if is_script(path) && !node["Simple"]["args"].to_string().contains("\"?\"") =>
                {
                    self.marks.replace(n, format!("$(: {ANNOUNCE} {path}){path}"));
                }
                (Some(n), Some(name)) if streams(name, self.captures) => {
                    stage.takers.extend((filters::reads(name, &args) == Reads::No).then_some(n));
                }
                (Some(n), None) => stage.takers.push(n),
                _ => {}
            }
        }
        children(node).for_each(|child| self.visit(child, stage));
    }
}
