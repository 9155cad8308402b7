//! File tests in `[[ ]]`, where bashkit takes an empty operand for the working directory.

use std::ops::Range;

use serde_json::Value as Node;

use super::comparisons::is_operator;
use super::marks::{Marks, children};
use super::words::word_length;
use crate::worker::operands::{FILE_TESTS, NO_PATH};

/// Each operator whose operand could be empty, with the space after it.
pub(super) fn places(text: &str) -> Vec<Range<usize>> {
    let first = text.find("[[").unwrap_or(text.len());
    let place = |start: usize| {
        let (operator, rest) = text[start + 1..].split_at_checked(1)?;
        let operand = rest.strip_prefix([' ', '\t'])?.trim_start();
        let before = text[..start].trim_end_matches([' ', '\t', '\n', '\\']);
        let is_test = FILE_TESTS.contains(operator)
            && operand.starts_with(['$', '"', '\'', '`'])
            && ["[[", "!", "&&", "||", "("].iter().any(|token| before.ends_with(token));
        is_test.then_some(start..text.len() - operand.len())
    };
    text.match_indices('-').map(|(at, _)| at).filter(|at| *at > first).filter_map(place).collect()
}

pub(super) fn edit(node: &Node, marks: &mut Marks) {
    for word in children(&node["Conditional"]) {
        let found = word["parts"][0]["Literal"].as_str().and_then(|text| marks.within(text).next());
        let Some((n, operator)) =
            found.filter(|(_, was)| was.starts_with('-') && !is_operator(was))
        else {
            continue;
        };
        let rest = marks.text_after(n);
        let Some(operand) = word_length(rest).map(|length| &rest[..length]) else { continue };
        // A command in the operand must run only once.
        let test = match operand.contains("$(") || operand.contains('`') {
            true => format!("{operator}\"$(path={operand}; printf %s \"${{path:-{NO_PATH}}}\")\""),
            false => format!("( -n {operand} && {operator}{operand} )"),
        };
        marks.replace_with_next(n, operand.len(), test);
    }
    children(node).for_each(|child| edit(child, marks));
}
