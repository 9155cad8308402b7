//! Output redirections. bashkit opens the file only after the command has run, so each target gets
//! a substitution that [opens it first](crate::worker::output_file).

use std::collections::HashMap;
use std::ops::Range;

use serde_json::Value as Node;

use super::marks::{Marks, children};
use super::words::{halting, word_length};
use crate::worker::halt;
use crate::worker::output_file::COMMAND;

/// These only print, so it does no harm to run them before their redirection fails.
const ONLY_PRINT: [&str; 15] = [
    "", ":", "cat", "cut", "date", "diff", "echo", "grep", "head", "ls", "printf", "seq", "tail",
    "tr", "true",
];
const NO_TARGET: &str = "the file of a redirection is named by a variable that is not set";
const WRITTEN_TWICE: &str = "a group or function writes to the file that its output goes to, which this shell would put \
     out of order: remove the inner redirection";

/// Each operator that may name a file, with the space after it.
pub(super) fn places(text: &str) -> Vec<Range<usize>> {
    let place = |(start, _)| {
        let rest: &str = &text[start + 1..];
        let target = rest.strip_prefix('|').unwrap_or(rest).trim_start_matches([' ', '\t']);
        let is_file = !target.starts_with(['>', '<', '&', '(', ')', ';', '\n', '#'])
            && !target.starts_with("/dev/");
        is_file.then_some(start..text.len() - target.len())
    };
    text.match_indices('>').filter_map(place).collect()
}

pub(super) fn edit(tree: &Node, marks: &mut Marks) {
    let mut finder = Finder { marks, functions: HashMap::new(), edits: Vec::new() };
    finder.visit(tree);
    for Edit { mark, length, new } in finder.edits {
        marks.replace_with_next(mark, length, new);
    }
}

struct Finder<'m, 'a, 'n> {
    marks: &'m Marks<'a>,
    /// The bodies of those defined so far.
    functions: HashMap<&'n str, &'n Node>,
    edits: Vec<Edit>,
}

struct Edit {
    mark: usize,
    length: usize,
    new: String,
}

/// A redirection to a file, as it was written.
struct Target<'a> {
    mark: usize,
    operator: &'a str,
    word: &'a str,
}

impl<'a: 'n, 'n> Finder<'_, 'a, 'n> {
    fn visit(&mut self, node: &'n Node) {
        if let Some(name) = node["Function"]["name"].as_str() {
            let name = self.marks.whole(name).map_or(name, |(_, was)| was);
            self.functions.insert(name, &node["Function"]["body"]);
        }
        for redirect in children(&node["Simple"]["redirects"]).chain(children(&node["Compound"][1]))
        {
            if let Some(target) = self.target(redirect)
                && let Some(word) = self.checked(node, redirect, target.word)
            {
                let new = format!("{}{word}", target.operator);
                self.edits.push(Edit { mark: target.mark, length: target.word.len(), new });
            }
        }
        children(node).for_each(|child| self.visit(child));
    }

    fn target(&self, redirect: &Node) -> Option<Target<'a>> {
        let first = redirect["target"]["parts"][0]["Literal"].as_str()?;
        let (mark, operator) = self.marks.within(first).next()?;
        let rest = self.marks.text_after(mark);
        let word = &rest[..word_length(rest)?];
        // A backquote may be the end of the substitution that the command is in.
        (operator.starts_with('>') && !word.is_empty() && !word.contains('`')).then_some(Target {
            mark,
            operator,
            word,
        })
    }

    /// What `word` becomes, if `command` needs its file checked.
    fn checked(&self, command: &'n Node, redirect: &Node, word: &str) -> Option<String> {
        let call = self.marks.call(command);
        let name = call.as_ref().and_then(|call| call.name);
        let (kind, fd) = (redirect["kind"].as_str()?, redirect["fd"].as_i64());
        let is_stdout = fd.unwrap_or(1) == 1;
        let has_operands = call.is_some_and(|call| !call.args.is_empty());
        let mode = match (kind, name) {
            ("ReadWrite", _) if matches!(fd, Some(1 | 2)) => "overwrite",
            ("Output" | "Clobber" | "Append", Some("cat")) if is_stdout && has_operands => "cat",
            (_, Some(name)) if name == "exec" || ONLY_PRINT.contains(&name) => return None,
            ("Output" | "OutputBoth", _) => "new",
            ("Clobber" | "Append", _) => "any",
            _ => return None,
        };
        let body = name.and_then(|name| self.functions.get(name).copied());
        if is_stdout && self.writes_to(body.unwrap_or(&command["Compound"][0]), word, &[]) {
            return Some(halting(WRITTEN_TWICE));
        }
        Some(opened(word, mode))
    }

    /// Whether a command in `node`, or in a function that it calls, is redirected to `word`.
    fn writes_to(&self, node: &'n Node, word: &str, callers: &[&str]) -> bool {
        let name = self.marks.call(node).and_then(|call| call.name);
        let called = name.filter(|name| !callers.contains(name) && callers.len() < 3);
        self.target(node)
            .is_some_and(|inner| inner.word.trim_matches('"') == word.trim_matches('"'))
            || children(node).any(|child| self.writes_to(child, word, callers))
            || called.and_then(|name| self.functions.get_key_value(name)).is_some_and(
                |(name, body)| self.writes_to(body, word, &[callers, &[*name]].concat()),
            )
    }
}

/// A word that means the same as `word`, and opens that file. It leaves `$?` and a pipe as they were.
fn opened(word: &str, mode: &str) -> String {
    let open = |code, print| format!("{COMMAND} \"{code}\" {mode} {print} {word} </dev/null && :");
    if ["$(", "$[", "$?", "RANDOM", "EPOCH"].iter().any(|it| word.contains(it)) {
        // It must be expanded only once.
        format!("\"$({})\"", open("$?", "print"))
    } else if word.contains('$') && !word.starts_with('~') {
        // After an error of expansion, as under `set -u`, bashkit would still run the command.
        let expands = format!("( : {word} ) || {} bash: {NO_TARGET} </dev/null", halt::COMMAND);
        format!("$(runpen_code=$?; {expands}; {}){word}", open("$runpen_code", "quiet"))
    } else {
        format!("{word}$({})", open("$?", "quiet"))
    }
}
