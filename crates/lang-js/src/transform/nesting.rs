//! An estimate of how deeply source nests, made without recursion. The parsers recurse with no
//! check, and would overflow a worker's stack.

/// The stack has room for this many operators, or statements inside one another.
const MAX_LINKS: usize = 20_000;
/// A bracket takes the stack of this many.
const BRACKET: usize = 5;

/// Words that have a statement inside them.
const STATEMENTS: [&str; 5] = ["do", "for", "if", "while", "with"];
/// Words after which an operand comes.
const OPERATORS: [&str; 14] = [
    "as",
    "await",
    "delete",
    "else",
    "extends",
    "in",
    "instanceof",
    "keyof",
    "new",
    "of",
    "return",
    "typeof",
    "void",
    "yield",
];

/// The offset at which `source` nests too deeply to parse, if it does.
pub fn too_deep(source: &str) -> Option<usize> {
    if source.len() * (BRACKET + 1) <= MAX_LINKS {
        return None;
    }
    let mut scan = Scan { rest: source.as_bytes(), ..Scan::default() };
    while let Some(&first) = scan.rest.first() {
        scan.token(first);
        if scan.level.depth() > MAX_LINKS {
            return Some(source.len() - scan.rest.len());
        }
    }
    None
}

/// The inside of one pair of brackets.
#[derive(Clone, Copy, Default)]
struct Level {
    /// The byte that ends it; a backquote for a template's `${`.
    closer: u8,
    /// It is the condition of a statement, so no operator follows.
    is_header: bool,
    outside: usize,
    /// Links since the statement began, and since the last comma.
    statements: usize,
    operators: usize,
}

impl Level {
    fn depth(self) -> usize {
        self.outside + self.statements + self.operators
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Last {
    #[default]
    Operator,
    Operand,
    Keyword,
    Semicolon,
}

#[derive(Default)]
struct Scan<'a> {
    rest: &'a [u8],
    level: Level,
    outer: Vec<Level>,
    last: Last,
}

impl<'a> Scan<'a> {
    fn token(&mut self, first: u8) {
        let in_word =
            |byte: u8| byte.is_ascii_alphanumeric() || b"_$#".contains(&byte) || byte > 127;
        if first.is_ascii_whitespace() {
            self.take(1);
        } else if self.rest.starts_with(b"//") {
            self.take(self.rest.iter().take_while(|byte| !b"\r\n".contains(byte)).count());
        } else if let Some(comment) = self.rest.strip_prefix(b"/*") {
            self.take(comment.windows(2).take_while(|pair| pair != b"*/").count() + 4);
        } else if in_word(first) {
            let word = self.take(self.rest.iter().take_while(|byte| in_word(**byte)).count());
            self.word(str::from_utf8(word).unwrap_or_default());
        } else {
            self.take(1);
            self.punctuation(first);
        }
    }

    fn take(&mut self, count: usize) -> &'a [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(count.min(self.rest.len()));
        taken
    }

    fn word(&mut self, word: &str) {
        let goes_on = ["as", "else", "extends", "in", "instanceof"].contains(&word);
        // Two operands in a row are two statements.
        if matches!(self.last, Last::Operand | Last::Semicolon) && !goes_on {
            (self.level.statements, self.level.operators) = (0, 0);
        }
        self.last = if STATEMENTS.contains(&word) {
            (self.level.statements, self.level.operators) = (self.level.statements + 1, 0);
            Last::Keyword
        } else if OPERATORS.contains(&word) {
            self.level.operators += 1;
            Last::Operator
        } else {
            Last::Operand
        };
    }

    fn punctuation(&mut self, byte: u8) {
        let last = std::mem::replace(&mut self.last, Last::Operand);
        if last == Last::Semicolon {
            self.level.statements = 0;
        }
        match byte {
            b'"' | b'\'' => self.skip_quoted(byte),
            b'/' if last != Last::Operand => self.skip_quoted(byte),
            b'`' => {
                self.level.operators += 1;
                self.skip_quoted(byte);
            }
            b'(' | b'[' | b'{' => {
                self.level.operators += usize::from(byte != b'{');
                self.open(
                    byte + if byte == b'(' { 1 } else { 2 },
                    byte == b'(' && last == Last::Keyword,
                );
            }
            b'}' if self.level.closer == b'`' => {
                self.close(b'`');
                self.skip_quoted(b'`');
            }
            b')' | b']' | b'}' => self.close(byte),
            b';' => (self.level.operators, self.last) = (0, Last::Semicolon),
            b',' => (self.level.operators, self.last) = (0, Last::Operator),
            _ => {
                let steps = last == Last::Operand
                    && b"+-".contains(&byte)
                    && self.rest.first() == Some(&byte);
                self.level.operators += 1;
                match steps {
                    true => drop(self.take(1)),
                    false => self.last = Last::Operator,
                }
            }
        }
    }

    fn open(&mut self, closer: u8, is_header: bool) {
        let outside = self.level.depth() + BRACKET;
        let inner = Level { closer, is_header, outside, ..Level::default() };
        self.outer.push(std::mem::replace(&mut self.level, inner));
        self.last = Last::Operator;
    }

    /// A brace also ends what a misread regular expression left open, so that such cannot add up.
    fn close(&mut self, closer: u8) {
        while (self.level.closer == closer
            || (closer == b'}' && b")]".contains(&self.level.closer)))
            && let Some(outer) = self.outer.pop()
        {
            let inner = std::mem::replace(&mut self.level, outer);
            if inner.closer == closer {
                self.last = if inner.is_header { Last::Operator } else { Last::Operand };
                return;
            }
        }
    }

    /// Goes past a string or a regular expression, or to a template's end or its next `${`.
    fn skip_quoted(&mut self, quote: u8) {
        let mut in_class = false;
        let mut groups = 0usize;
        while let &[byte] = self.take(1) {
            match (quote, byte) {
                (_, b'\\') => drop(self.take(1)),
                (b'`', b'$') if self.rest.starts_with(b"{") => {
                    self.take(1);
                    return self.open(b'`', false);
                }
                (b'/', b'[' | b']') => in_class = byte == b'[',
                (b'/', _) if in_class && byte != b'\n' => {}
                (b'/', b'(') if groups * BRACKET > MAX_LINKS => {
                    return self.level.operators += MAX_LINKS + 1;
                }
                (b'/', b'(') => groups += 1,
                (b'/', b')') => groups = groups.saturating_sub(1),
                _ if byte == quote || (byte == b'\n' && quote != b'`') => return,
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_nest_counts() {
        let ways = "!|a=|0?1:|x=>|if(1)\n|if(0);else |if(a)b,c;else |if(0){}\nelse |a+|a.|()|`${|new \
                    |1**|do |([],|class extends |l:|for(;;)|{|typeof |a<";
        for way in ways.split('|') {
            assert!(too_deep(&way.repeat(MAX_LINKS + 2)).is_some(), "{way}");
            assert_eq!(too_deep(&way.repeat(2000)), None, "{way}");
        }
        assert!(too_deep(&format!("/{}", "(".repeat(5000))).is_some());
    }

    #[test]
    fn length_alone_never_counts() {
        let pieces = [
            "a = b + c;",
            "a.b(c)\n",
            "i++\n",
            "[1, -2],",
            "if (a) b();",
            "if (a) { b } else { c }\n",
            "function f(){}",
            "x = /[(/]\\(/;",
            "if (a) /\\(/.test(b)\n",
            "// (\n",
            "/* [ */",
            "'(' ,",
            "x = `(${`[`}`\n",
            "case 1: ",
            "a = b / (c / d)\n",
            "for (;;) x = 1\n",
            "do {} while (0);",
            "const s = 'a'\n",
            "await f()\n",
            "(function () {})();",
        ];
        for piece in pieces {
            assert_eq!(too_deep(&piece.repeat(2 * MAX_LINKS)), None, "{piece}");
        }
    }
}
