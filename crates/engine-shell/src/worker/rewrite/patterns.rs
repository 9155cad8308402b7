//! `${name#pattern}`, `${name%pattern}` and `${name/pattern/text}`. On a long value bashkit gives up
//! and says nothing, so each gets a check of the length, which expands to nothing or halts the line.

use std::ops::Range;

use serde_json::Value as Node;

use super::marks::{Marks, children};
use crate::worker::halt;

/// For a pattern that bashkit tries at each place in turn.
const MAX_TRIED_CHARS: usize = 9_999;
/// For one that it tries between each two places.
const MAX_SEARCHED_CHARS: usize = 139;
const MAX_REPLACED_CHARS: usize = 10 << 20;

/// The `${name` of each.
pub(super) fn places(text: &str) -> Vec<Range<usize>> {
    let place = |(start, _)| {
        let inside = &text[start + 2..];
        let name =
            inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|n| *n > 0)?;
        max_length(&inside[name..]).map(|_| start..start + 2 + name)
    };
    text.match_indices("${").filter_map(place).collect()
}

/// The longest value that the operation at the start of `rest` is sure to handle.
fn max_length(rest: &str) -> Option<usize> {
    let operation = rest.split('}').next()?;
    let is_extended = ["?(", "*(", "+(", "@(", "!("].iter().any(|group| operation.contains(group));
    match operation.chars().next()? {
        '#' | '%'
            if is_extended
                || operation.contains(['[', '?'])
                || operation.matches('*').count() > 1 =>
        {
            Some(MAX_TRIED_CHARS)
        }
        '/' if is_extended => Some(MAX_SEARCHED_CHARS),
        '/' => Some(MAX_REPLACED_CHARS),
        _ => None,
    }
}

pub(super) fn edit(node: &Node, marks: &mut Marks) {
    if let Some((n, was)) =
        node["ParameterExpansion"]["name"].as_str().and_then(|name| marks.whole(name))
        && let Some(name) = was.strip_prefix("${")
        && let Some(max) = max_length(marks.text_after(n))
    {
        // Element 0 of this array is set, and element 9 is not.
        let if_longer = format!("BASH_VERSINFO[${{#{name}}}>{max}?0:9]");
        let reason = format!(
            "bash: this shell cannot apply that pattern to {name}, which has more than {max} characters: use sed or python3"
        );
        marks.replace(n, format!("${{{if_longer}:+$({} {reason})}}{was}", halt::COMMAND));
    }
    children(node).for_each(|child| edit(child, marks));
}
