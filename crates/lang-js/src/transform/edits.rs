//! Changes to source that leave every line where it was.

use oxc::span::Span;

/// Replacements that do not overlap. Those at one place apply in the order in which they came.
#[derive(Debug, Default)]
pub struct Edits(Vec<(Span, String)>);

impl Edits {
    /// Puts `text`, which has no line break, in place of these bytes. Their line breaks follow it.
    pub fn replace(&mut self, start: u32, end: u32, text: impl Into<String>) {
        self.0.push((Span::new(start, end), text.into()));
    }

    /// Adds `text`, which has no line break.
    pub fn insert(&mut self, at: u32, text: impl Into<String>) {
        self.replace(at, at, text);
    }

    /// Appends the changed source to `output`.
    pub fn apply(mut self, source: &str, output: &mut String) {
        self.0.sort_by_key(|(span, _)| span.start);
        let mut copied = 0;
        for (span, text) in self.0 {
            output.push_str(&source[copied..span.start as usize]);
            output.push_str(&text);
            output.extend(std::iter::repeat_n('\n', line_breaks(span.source_text(source))));
            copied = span.end as usize;
        }
        output.push_str(&source[copied..]);
    }
}

pub(super) fn is_line_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{2028}' | '\u{2029}')
}

pub(super) fn line_breaks(text: &str) -> usize {
    text.matches(is_line_break).count() - text.matches("\r\n").count()
}

/// A string literal that takes one line.
pub(super) fn literal(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    json.replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}
