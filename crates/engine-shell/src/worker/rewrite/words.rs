//! Words that bashkit would expand wrongly.
//!
//! - A range of more than 10,000 numbers, such as `{1..20000}`, would be left as text.
//! - `$'\xe9'` would be the character é, since a word holds only UTF-8. It is refused.

use std::ops::Range;

use serde_json::Value as Node;

use super::marks::{Marks, children, literal};

const LONGEST_RANGE: u64 = 10_000;
const RANGE_IN_A_WORD: &str = "${RANGE_IN_A_WORD?has more than 10000 numbers: use seq -f}";
const BYTES_IN_A_WORD: &str = "${BYTES_IN_A_WORD?are not UTF-8: use printf, or python3}";

pub(super) fn places(text: &str) -> Vec<Range<usize>> {
    let ranges = text.match_indices('{').filter_map(|(start, _)| {
        let inside = text[start + 1..].find(|c: char| !c.is_ascii_digit() && !"-.".contains(c))?;
        let at = start..start + inside + 2;
        (!text[..start].ends_with(['\\', '$']) && as_seq(text.get(at.clone())?).is_some())
            .then_some(at)
    });
    let bytes = text.match_indices("$'").filter_map(|(start, _)| {
        let (quoted, _) = text[start + 2..].split_once('\'')?;
        (!quoted.ends_with('\\') && str::from_utf8(&escaped_bytes(quoted)).is_err())
            .then(|| start..start + quoted.len() + 3)
    });
    ranges.chain(bytes).collect()
}

pub(super) fn edit(node: &Node, marks: &mut Marks) {
    for words in [&node["Simple"]["args"], &node["For"]["words"], &node["Array"]] {
        words.as_array().into_iter().flatten().for_each(|word| edit_word(word, true, marks));
    }
    edit_word(&node["Scalar"], false, marks);
    if node["kind"] == "HereString" {
        edit_word(&node["target"], false, marks);
    }
    children(node).for_each(|child| edit(child, marks));
}

fn edit_word(word: &Node, expands_braces: bool, marks: &mut Marks) {
    let alone = literal(word).and_then(|text| marks.whole(text)).is_some();
    for text in children(&word["parts"]).filter_map(|part| part["Literal"].as_str()) {
        for (n, was) in marks.within(text).collect::<Vec<_>>() {
            match as_seq(was).filter(|_| expands_braces) {
                Some(seq) => marks.replace(n, if alone { seq } else { RANGE_IN_A_WORD.into() }),
                None if was.starts_with("$'") => marks.replace(n, BYTES_IN_A_WORD.into()),
                None => {}
            }
        }
    }
}

/// The inside of `$'...'`, with its hexadecimal and octal escapes as bytes.
fn escaped_bytes(mut text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        bytes.extend(plain.bytes());
        let (digits, radix, most) = escape.strip_prefix('x').map_or((escape, 8, 3), |x| (x, 16, 2));
        let length = digits.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        bytes.push(u32::from_str_radix(&digits[..length], radix).map_or(b'\\', |n| n as u8));
        text = if length > 0 {
            &digits[length..]
        } else {
            escape.strip_prefix('\\').unwrap_or(escape)
        };
    }
    bytes.extend(text.bytes());
    bytes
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
