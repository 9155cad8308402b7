//! Commands that read one input in turn, as in `{ head -n 1; sort; } < file`.
//!
//! bashkit shows each command all that is left, and only `read` uses any of it up. So a reader that
//! another follows gets a copy, `< <(cat; read -N COUNT)`, whose `read` removes its share. That has
//! no effect from inside a function or a pipeline, which get copies themselves: there the reader is
//! refused, unless the input is empty.

use std::collections::HashSet;
use std::ops::Range;

use bashkit::{Builtin, BuiltinContext, ExecResult, async_trait};
use serde_json::Value as Node;

use super::marks::{Call, Marks, children, literal, names};
use crate::worker::filters::{self, Reads};
use crate::worker::halt::halt;
use crate::worker::input::INHERITED;

/// The name of [`Refuse`].
pub(in crate::worker) const REFUSE: &str = "runpen-cannot-share";
/// The command that one of these runs gets a copy of the input.
const WRAPPERS: [&str; 6] = ["builtin", "command", "env", "nice", "nohup", "timeout"];

pub(super) fn places(text: &str, captures: &[String]) -> Vec<Range<usize>> {
    let is_reader = |(word, at): &(&str, Range<usize>)| {
        let before = text[..at.start].trim_end();
        (filters::is_filter(word)
            || WRAPPERS.contains(word)
            || captures.iter().any(|name| name == word))
            && (!before.ends_with('|') || before.ends_with("||"))
    };
    let mut places: Vec<_> = names(text).filter(is_reader).map(|(_, at)| at).collect();
    if places.is_empty() {
        return places;
    }
    let is_defined = |(_, at): &(&str, Range<usize>)| {
        text[at.end..].trim_start().starts_with("()")
            || text[..at.start].trim_end().ends_with("function")
    };
    let functions: HashSet<_> = names(text).filter(is_defined).map(|(word, _)| word).collect();
    places.extend(names(text).filter(|(word, _)| functions.contains(word)).map(|(_, at)| at));
    // One reader shares with nobody, unless it is in a loop.
    if places.len() == 1 && !text.contains("done") {
        places.clear();
    }
    places
}

pub(super) fn edit(tree: &Node, marks: &mut Marks, captures: &[String]) {
    let mut sharing = Sharing { marks, captures, reading_functions: HashSet::new() };
    sharing.visit(tree, &mut Input::default());
}

struct Sharing<'m, 'a> {
    marks: &'m mut Marks<'a>,
    captures: &'m [String],
    reading_functions: HashSet<&'a str>,
}

/// One input, and the readers of it that have been visited.
#[derive(Default)]
struct Input {
    /// Then `head` cannot put back what it read too far.
    is_pipe: bool,
    /// The readers that no other has followed yet.
    waiting: Vec<Reader>,
    sure_readers: usize,
    /// Some reader runs whichever way the conditions go.
    is_always_read: bool,
    /// What is being visited may be skipped.
    in_branch: bool,
    has_returned: bool,
    /// What is being visited has a copy of the input.
    in_pipeline: bool,
}

struct Reader {
    mark: usize,
    prefix: String,
    is_refusal: bool,
}

impl Sharing<'_, '_> {
    fn visit(&mut self, node: &Node, input: &mut Input) {
        let compound = &node["Compound"][0];
        if let Some([first, later @ ..]) = node["Pipeline"]["commands"].as_array().map(|it| &it[..])
        {
            let outer = input.in_pipeline;
            input.in_pipeline |= !later.is_empty();
            self.visit(first, input);
            input.in_pipeline = outer;
            for stage in later {
                self.visit(stage, &mut Input { is_pipe: true, ..Input::default() });
            }
        } else if let Some(name) = node["Function"]["name"].as_str() {
            let mut own = Input::default();
            self.visit(&node["Function"]["body"], &mut own);
            let name = self.marks.whole(name).filter(|_| own.is_always_read);
            self.reading_functions.extend(name.map(|(_, name)| name));
        } else if let Some(kind) = redirected_input(&node["Compound"][1]) {
            self.visit(compound, &mut Input { is_pipe: kind != "Input", ..Input::default() });
        } else if let Some(list) = node.get("List") {
            self.visit(&list["first"], input);
            for next in children(&list["rest"]) {
                match next[0] == "And" || next[0] == "Or" {
                    true => self.branches([&next[1]], input),
                    false => self.visit(&next[1], input),
                }
            }
        } else if let Some(it) = node.get("If") {
            self.visit(&it["condition"], input);
            let others = children(&it["elif_branches"]).chain([&it["else_branch"]]);
            self.branches([&it["then_branch"]].into_iter().chain(others), input);
        } else if let Some(it) = node.get("Case") {
            self.visit(&it["word"], input);
            self.branches(children(&it["cases"]), input);
        } else if let Some(it) =
            ["For", "ArithmeticFor", "While", "Until"].iter().find_map(|kind| node.get(kind))
        {
            self.visit(&it["words"], input);
            let before = input.sure_readers;
            self.visit(&it["condition"], input);
            self.branches([&it["body"]], input);
            if input.sure_readers > before {
                self.follow(input, true);
            }
        } else {
            children(node).for_each(|child| self.visit(child, input));
            if redirected_input(&node["Simple"]["redirects"]).is_none()
                && let Some(call) = self.marks.call(node)
            {
                self.command(&call, input);
            }
        }
    }

    /// At most one of these runs, so none follows another.
    fn branches<'n>(&mut self, branches: impl IntoIterator<Item = &'n Node>, input: &mut Input) {
        let (outer, mut left) = (std::mem::replace(&mut input.in_branch, true), Vec::new());
        for branch in branches {
            let earlier: HashSet<_> = input.waiting.iter().map(|reader| reader.mark).collect();
            self.visit(branch, input);
            left.extend(input.waiting.extract_if(.., |reader| !earlier.contains(&reader.mark)));
        }
        input.waiting.extend(left);
        input.in_branch = outer;
    }

    fn command(&mut self, call: &Call, input: &mut Input) {
        let Some(name) = call.name else { return };
        input.has_returned |= name == "return";
        let is_function = self.reading_functions.contains(name);
        let is_wrapped = WRAPPERS.contains(&name) && self.wraps_a_reader(call);
        if !is_function
            && !is_wrapped
            && filters::reads(name, &call.literal_args()) != Reads::Surely
        {
            if self.captures.iter().any(|word| word == name) {
                self.follow(input, false);
            }
            return;
        }
        self.follow(input, true);
        input.sure_readers += 1;
        input.is_always_read |= !input.in_branch && !input.has_returned;
        let is_refusal = is_function || is_wrapped || input.in_pipeline;
        let prefix = match (is_refusal, name) {
            (true, _) => format!("_=$({REFUSE} {name})"),
            (false, "read") => return,
            (false, _) => {
                let count = share(name, call, input.is_pipe)
                    .map_or(i32::MAX.to_string(), |command| format!("\"$({command} | wc -m)\""));
                format!("< <(command cat; read -rN {count} _)")
            }
        };
        input.waiting.extend(call.mark.map(|mark| Reader { mark, prefix, is_refusal }));
    }

    fn wraps_a_reader(&self, call: &Call) -> bool {
        let written = |arg| self.marks.whole(arg).map_or(arg, |(_, was)| was);
        let args: Vec<_> = call.literal_args().into_iter().map(|arg| arg.map(written)).collect();
        let is_own = |arg: &str| arg.contains('=') || !arg.starts_with(char::is_alphabetic);
        let start = args.iter().position(|arg| arg.is_some_and(|arg| !is_own(arg)));
        match &args[start.unwrap_or(args.len())..] {
            _ if matches!(args.first(), Some(Some("-v" | "-V"))) => false,
            [Some(name), rest @ ..] => filters::reads(name, rest) == Reads::Surely,
            _ => false,
        }
    }

    /// Another command reads. Nothing is refused for one that may not.
    fn follow(&mut self, input: &mut Input, surely: bool) {
        for reader in input.waiting.extract_if(.., |reader| surely || !reader.is_refusal) {
            self.marks.prefix(reader.mark, &reader.prefix);
        }
    }
}

/// The kind of the redirection, among these, that replaces standard input.
fn redirected_input(redirects: &Node) -> Option<&str> {
    let of_input = |one: &&Node| {
        one["fd"].as_i64().unwrap_or(0) == 0 && literal(&one["target"]) != Some("/dev/stdin")
    };
    let mut kinds = children(redirects).filter(of_input).filter_map(|one| one["kind"].as_str());
    kinds.find(|kind| kind.starts_with("Here") || ["Input", "DupInput", "ReadWrite"].contains(kind))
}

/// For a reader that leaves the rest, a command that prints just what it takes.
fn share(name: &str, call: &Call, is_pipe: bool) -> Option<String> {
    let spelled = |word: &Node| -> Option<String> {
        let part = |part: &Node| match (part["Literal"].as_str(), part["Variable"].as_str()) {
            (Some(text), _) => text
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-=".contains(c))
                .then(|| text.into()),
            (_, variable) => Some(format!("\"${{{}}}\"", variable?)),
        };
        children(&word["parts"]).map(part).collect()
    };
    let args = call.args.iter().map(spelled).collect::<Option<Vec<_>>>()?;
    let has = |flag| args.iter().any(|arg| arg.starts_with(flag));
    match name {
        "head" if !is_pipe || has("-c") || has("--bytes") => {
            Some(format!("head {}", args.join(" ")))
        }
        "sed" if !is_pipe || has("-u") => {
            let lines = args.iter().find_map(|arg| arg.strip_suffix('q'))?;
            let lines: u32 = if lines.is_empty() { 1 } else { lines.parse().ok()? };
            Some(format!("head -n {lines}"))
        }
        _ => None,
    }
}

/// Ends the script if there is any input for the named command to share.
pub(in crate::worker) struct Refuse;

#[async_trait]
impl Builtin for Refuse {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> bashkit::Result<ExecResult> {
        if ctx.stdin_bytes().is_none_or(|input| input.is_empty() || input == INHERITED) {
            return Ok(ExecResult::default());
        }
        Err(halt(format!(
            "bash: {} reads from inside a function or a pipeline, or through another command, so this shell would give the next \
             command the same input again (read it outside, or give each its own)",
            ctx.args.concat()
        ))
        .into())
    }
}
