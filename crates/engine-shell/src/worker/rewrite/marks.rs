//! The places in a script that may be respelled, and the edits made to them.

use std::ops::Range;

use serde_json::Value as Node;

use super::{comparisons, conditions, patterns, pipes, redirections, sharing, words};

const MARK: &str = "runpen_mark_";

pub(super) struct Marks<'a> {
    text: &'a str,
    /// In order, and apart. An empty one is just before a command whose name is not literal.
    places: Vec<Range<usize>>,
    /// What each place becomes.
    edits: Vec<String>,
}

/// A simple command of the marked script.
pub(super) struct Call<'n> {
    /// The mark of its name.
    pub(super) mark: Option<usize>,
    /// As it was written, if it is literal.
    pub(super) name: Option<&'n str>,
    pub(super) args: &'n [Node],
}

impl<'a> Marks<'a> {
    pub(super) fn find(text: &'a str, captures: &[String]) -> Option<Self> {
        let mut places = words::places(text);
        places.extend(conditions::places(text));
        places.extend(comparisons::places(text));
        places.extend(redirections::places(text));
        places.extend(patterns::places(text));
        places.extend(pipes::places(text, captures));
        places.extend(sharing::places(text, captures));
        places.sort_by_key(|at| (at.start, at.end));
        places.dedup_by(|later, earlier| later.start < earlier.end || later == earlier);
        let edits = places.iter().map(|at| text[at.clone()].into()).collect();
        (!places.is_empty() && !text.contains(MARK)).then_some(Self { text, places, edits })
    }

    /// Their marks are words of their own, which not every place allows: a pattern of `case`, say.
    pub(super) fn forget_computed_names(&mut self) {
        self.places.retain(|at| !at.is_empty());
        self.edits.retain(|was| !was.is_empty());
    }

    pub(super) fn marked(&self) -> String {
        self.spliced(|n| match self.text[self.places[n].clone()].chars().next() {
            None => format!("{MARK}{n}_=1 "),
            Some('$') if self.text[self.places[n].clone()].starts_with("${") => {
                format!("${{{MARK}{n}_")
            }
            // An operator must stay, so the mark joins its operand.
            Some('-' | '>') => format!("{}{MARK}{n}_", &self.text[self.places[n].clone()]),
            // The backslash stays inside quotes, and then this is no mark.
            Some('{' | '$') => format!("{MARK}{n}\\_"),
            Some(_) => format!("{MARK}{n}_"),
        })
    }

    pub(super) fn edited(&self) -> String {
        self.spliced(|n| self.edits[n].clone())
    }

    fn spliced(&self, new: impl Fn(usize) -> String) -> String {
        let (mut spliced, mut done) = (String::new(), 0);
        for (n, at) in self.places.iter().enumerate() {
            // An edit may have taken in the places after its own.
            if at.start >= done {
                spliced.extend([&self.text[done..at.start], &new(n)]);
                done = at.end;
            }
        }
        spliced + &self.text[done..]
    }

    pub(super) fn replace(&mut self, mark: usize, new: String) {
        self.edits[mark] = new;
    }

    /// Replaces a place together with the `length` bytes after it.
    pub(super) fn replace_with_next(&mut self, mark: usize, length: usize, new: String) {
        self.places[mark].end += length;
        self.replace(mark, new);
    }

    /// The same, and with the `before` bytes before it.
    pub(super) fn replace_around(&mut self, mark: usize, before: usize, after: usize, new: String) {
        let start = self.places[mark].start - before;
        for n in (0..mark).rev() {
            if self.places[n].start < start {
                break;
            }
            (self.places[n], self.edits[n]) = (start..start, String::new());
        }
        self.places[mark].start = start;
        self.replace_with_next(mark, after, new);
    }

    pub(super) fn text_before(&self, mark: usize) -> &'a str {
        &self.text[..self.places[mark].start]
    }

    pub(super) fn text_after(&self, mark: usize) -> &'a str {
        &self.text[self.places[mark].end..]
    }

    /// Puts an assignment or a redirection before a command's name.
    pub(super) fn prefix(&mut self, mark: usize, word: &str) {
        self.edits[mark] = format!("{word} {}", self.edits[mark]);
    }

    /// The number of each mark in `text`, and what it replaced.
    pub(super) fn within(&self, text: &str) -> impl Iterator<Item = (usize, &'a str)> {
        let numbers =
            text.split(MARK).skip(1).filter_map(|rest| rest.split_once('_')?.0.parse().ok());
        numbers.filter_map(|n: usize| Some((n, &self.text[self.places.get(n)?.clone()])))
    }

    /// The mark that is all of `text`.
    pub(super) fn whole(&self, text: &str) -> Option<(usize, &'a str)> {
        let n: usize = text.strip_prefix(MARK)?.strip_suffix('_')?.parse().ok()?;
        Some((n, &self.text[self.places.get(n)?.clone()]))
    }

    pub(super) fn call<'n>(&self, node: &'n Node) -> Option<Call<'n>>
    where
        'a: 'n,
    {
        let command = &node["Simple"];
        let (args, name) = (command["args"].as_array()?, literal(&command["name"]));
        let assigned = || command["assignments"].as_array()?.last()?["name"].as_str();
        let found = name.or_else(assigned).and_then(|text| self.whole(text));
        Some(match (name, found) {
            (Some(_), Some((n, was))) => Call { mark: Some(n), name: Some(was), args },
            (None, Some((n, ""))) => Call { mark: Some(n), name, args },
            _ => Call { mark: None, name, args },
        })
    }
}

impl Call<'_> {
    pub(super) fn literal_args(&self) -> Vec<Option<&str>> {
        self.args.iter().map(literal).collect()
    }
}

pub(super) fn literal(word: &Node) -> Option<&str> {
    match &word["parts"].as_array()?[..] {
        [] => Some(""),
        [part] => part["Literal"].as_str(),
        _ => None,
    }
}

pub(super) fn children(node: &Node) -> impl Iterator<Item = &Node> {
    let fields = node.as_object().into_iter().flat_map(|fields| fields.values());
    node.as_array().into_iter().flatten().chain(fields)
}

/// Each run of text that could be a command's name, and where it is.
pub(super) fn names(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c));
    words.filter(|word| !word.is_empty()).filter_map(move |word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        // Nothing could be put before it, but for a substitution inside double quotes.
        let is_quoted = text[..start].ends_with(['\'', '\\'])
            || (text[..start].ends_with('"') && !word.contains('/'));
        (!is_quoted).then_some((word, start..start + word.len()))
    })
}
