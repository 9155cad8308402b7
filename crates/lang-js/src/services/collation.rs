//! Dictionary order: by letters, then accents, then case. It is Unicode's default order for
//! unaccented and accented Latin text; other scripts go by code point.

use std::cmp::Ordering;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// What sorts before digits and letters, in order. Currency and signs start at the backquote.
const SYMBOLS: &str = "\t\n\u{b}\u{c}\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
/// The commonest accents, in order.
const ACCENTS: &str =
    "\u{301}\u{300}\u{306}\u{302}\u{30c}\u{30a}\u{308}\u{30b}\u{303}\u{307}\u{338}\u{327}";

#[derive(Clone, Copy)]
pub(super) struct Collation {
    pub(super) numeric: bool,
    pub(super) accents: bool,
    /// 1 puts lower case first, -1 upper case, and 0 ignores case.
    pub(super) cases: i64,
    pub(super) ignore_punctuation: bool,
}

#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    letters: Vec<Letter>,
    accents: Vec<usize>,
    cases: Vec<i64>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Letter {
    Symbol(usize),
    /// A count of digits, then the digits.
    Number(usize, String),
    Other(char),
}

impl Collation {
    pub(super) fn compare(self, a: &str, b: &str) -> Ordering {
        self.key(a).cmp(&self.key(b))
    }

    fn key(self, text: &str) -> Key {
        let mut key = Key::default();
        let spelled = text.replace('ß', "ss").replace('æ', "ae").replace('Æ', "AE");
        for c in spelled.replace('ø', "o\u{338}").replace('Ø', "O\u{338}").nfd() {
            if is_combining_mark(c) {
                if let (true, Some(last)) = (self.accents, key.accents.last_mut()) {
                    *last += 1 + ACCENTS.find(c).unwrap_or(c as usize);
                }
                continue;
            }
            let letter = match (c, key.letters.last_mut()) {
                ('0'..='9', Some(Letter::Number(count, digits))) if self.numeric => {
                    if digits == "0" {
                        digits.clear();
                    }
                    digits.push(c);
                    *count = digits.len();
                    continue;
                }
                ('0'..='9', _) => Letter::Number(1, c.into()),
                _ if c.is_alphanumeric() => Letter::Other(c.to_lowercase().next().unwrap_or(c)),
                _ => match SYMBOLS.find(c) {
                    rank if self.ignore_punctuation && rank < SYMBOLS.find('`') => continue,
                    rank => Letter::Symbol(rank.unwrap_or(c as usize + SYMBOLS.len())),
                },
            };
            key.letters.push(letter);
            key.accents.push(0);
            key.cases.push(i64::from(c.is_uppercase()) * self.cases);
        }
        key
    }
}
