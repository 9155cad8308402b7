//! `-nt`, `-ot` and `-ef`. In `[[ ]]` bashkit looks for both files from the root, and its `-ef`
//! follows no link.

use std::ops::Range;

use bashkit::{Builtin, BuiltinContext, ExecResult, async_trait};
use serde_json::Value as Node;

use super::marks::{Marks, children};
use super::words::word_length;
use crate::worker::files;

/// The name of [`Compare`].
pub(in crate::worker) const COMPARE: &str = "runpen-compare";
const OPERATORS: [&str; 3] = ["-nt ", "-ot ", "-ef "];

pub(super) fn is_operator(text: &str) -> bool {
    OPERATORS.iter().any(|operator| text.starts_with(operator))
}

/// Each operator, with the space after it.
pub(super) fn places(text: &str) -> Vec<Range<usize>> {
    let starts = text.match_indices(" -").map(|(at, _)| at + 1);
    starts
        .filter(|&start| is_operator(&text[start..]))
        .map(|start| start..text.len() - text[start + 3..].trim_start_matches(' ').len())
        .collect()
}

pub(super) fn edit(node: &Node, marks: &mut Marks) {
    let test = marks.call(node).filter(|call| matches!(call.name, Some("[" | "test")));
    let args = test.map_or(&[][..], |call| call.args);
    for word in children(&node["Conditional"]).chain(args) {
        let found = word["parts"][0]["Literal"].as_str().and_then(|text| marks.within(text).next());
        let Some((n, operator)) = found.filter(|(_, was)| is_operator(was)) else { continue };
        let (before, after) = (marks.text_before(n), marks.text_after(n));
        if let (Some(left), Some(length)) = (last_word(before), word_length(after))
            && !after[..length].contains('`')
        {
            // An assignment does not split its value, as `[[ ]]` does not.
            let test = format!(
                "-n \"$(runpen_left={left}; runpen_right={}; {COMPARE} \"$runpen_left\" {operator}\
                 \"$runpen_right\" </dev/null)\"",
                &after[..length]
            );
            marks.replace_around(n, left.len(), length, test);
        }
    }
    children(node).for_each(|child| edit(child, marks));
}

/// The word that `text` ends with, and the space after it.
fn last_word(text: &str) -> Option<&str> {
    let end = text.trim_end().len();
    let spaces = text[..end].rmatch_indices([' ', '\t', '\n', '(']);
    let mut starts = spaces.filter(|(at, _)| !text[..*at].ends_with('\\')).map(|(at, _)| at + 1);
    starts.find(|&start| word_length(&text[start..]) == Some(end - start)).map(|at| &text[at..])
}

/// Prints something if the comparison of two files holds.
pub(in crate::worker) struct Compare;

#[async_trait]
impl Builtin for Compare {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> bashkit::Result<ExecResult> {
        let [left, operator, right] = ctx.args else { return Ok(ExecResult::default()) };
        let real = |name: &str| files::real_path(&ctx.cwd.join(name)).filter(|_| !name.is_empty());
        // A missing file is older than any other.
        let time = |name| Some(files::stat(&real(name)?).ok()?.modified);
        let holds = match operator.as_str() {
            "-nt" => time(left) > time(right),
            "-ot" => time(left) < time(right),
            _ => real(left).is_some() && real(left) == real(right),
        };
        Ok(ExecResult::ok(if holds { "yes" } else { "" }))
    }
}
