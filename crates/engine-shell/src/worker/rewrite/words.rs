//! Words that bashkit would expand wrongly.
//!
//! - A range of more than 10,000 numbers, such as `{1..20000}`, would be left as text.
//! - Braces that give very many words, such as `{1..400}{1..400}`, would be cut short. They are refused.
//! - `$'\xe9'` would be the character é, since a word holds only UTF-8. It is refused.

use std::ops::Range;

use serde_json::Value as Node;

use super::marks::{Marks, children, literal};
use crate::worker::halt;

const MAX_RANGE: u64 = 10_000;
/// bashkit stops expanding a word's braces once it has done about this much work.
const MAX_BRACE_WORDS: u64 = 30_000;
const TOO_MANY_WORDS: &str =
    "braces in a word give too many words for this shell: use seq -f, or a loop";
const BYTES_IN_A_WORD: &str = "the bytes of a word are not UTF-8: use printf, or python3";

pub(super) fn places(text: &str) -> Vec<Range<usize>> {
    let ranges = text.match_indices('{').filter_map(|(start, _)| {
        let inside = text[start + 1..].find(|c: char| c.is_whitespace() || "{}".contains(c))?;
        let at = start..start + inside + 2;
        let is_large = as_seq(text.get(at.clone())?).is_some()
            || (text[at.clone()].ends_with('}') && brace_words(&text[start..]) > MAX_BRACE_WORDS);
        (is_large && !text[..start].ends_with(['\\', '$'])).then_some(at)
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
                Some(seq) if alone => marks.replace(n, seq),
                _ if was.starts_with("$'") => marks.replace(n, halting(BYTES_IN_A_WORD)),
                _ if expands_braces && was.starts_with('{') => {
                    marks.replace(n, halting(TOO_MANY_WORDS))
                }
                _ => {}
            }
        }
    }
}

pub(super) fn halting(reason: &str) -> String {
    format!("$({} bash: {reason})", halt::COMMAND)
}

/// How many words the braces give in the word that `text` starts with, if none is inside another.
fn brace_words(text: &str) -> u64 {
    let word =
        text.split(|c: char| c.is_whitespace() || ";|&\"'".contains(c)).next().unwrap_or_default();
    let choices = |group: &str| {
        let number = |end: &str| end.parse().ok().or(end.parse::<char>().ok().map(|c| c as i64));
        match group.split("..").map(number).collect::<Option<Vec<i64>>>().as_deref() {
            Some([first, last]) => first.abs_diff(*last).saturating_add(1),
            Some([first, last, step]) => {
                (first.abs_diff(*last) / step.unsigned_abs().max(1)).saturating_add(1)
            }
            _ => group.split(',').count() as u64,
        }
    };
    let groups = word.split('{').filter_map(|rest| Some(rest.split_once('}')?.0));
    groups.map(choices).fold(1, u64::saturating_mul)
}

/// The length of the word that `text` starts with.
pub(super) fn word_length(text: &str) -> Option<usize> {
    // What ends each quotation or expansion that is open.
    let mut open = Vec::new();
    let mut chars = text.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        match (open.last(), c) {
            (Some(&end), _) if c == end => drop(open.pop()),
            (Some('\''), _) => {}
            (_, '\\') => drop(chars.next()),
            (_, '$') => {
                let bracket = chars.next_if(|(_, next)| "({".contains(*next));
                open.extend(bracket.map(|(_, bracket)| if bracket == '(' { ')' } else { '}' }));
            }
            (_, '"' | '`') | (None | Some(')' | '`'), '\'') => open.push(c),
            (Some(')'), '(') => open.push(')'),
            (None, _) if c.is_whitespace() || ")&|;<>".contains(c) => return Some(at),
            _ => {}
        }
    }
    open.is_empty().then_some(text.len())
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
    (first.abs_diff(last) / step >= MAX_RANGE)
        .then(|| format!("$(seq {format}{first} {sign}{step} {last})"))
}
