//! Makes `%f` in a time format mean microseconds. Monty formats with chrono, where it is nanoseconds.

use std::borrow::Cow;

use ruff_python_ast::visitor::{Visitor, walk_expr, walk_interpolated_string_element};
use ruff_python_ast::{Expr, InterpolatedStringElement};
use ruff_text_size::Ranged;

/// chrono's directive for microseconds.
pub(crate) const DIRECTIVE: &str = "%6f";
/// Monty refuses an expression that is deeper.
const MAX_DEPTH: usize = 256;
/// These go round the argument of `strftime`.
const BEFORE: &str = "'%%'.join([part.replace('%f', '%6f') for part in (";
const AFTER: &str = ").split('%%')])";

/// The source with its calls of `strftime` and its format specifications changed. No line moves.
pub(crate) fn rewrite(text: &str) -> Cow<'_, str> {
    let mut finder = Finder { text, insertions: Vec::new(), depth: 0 };
    if (text.contains("strftime") || text.contains("%f"))
        && let Ok(parsed) = ruff_python_parser::parse_module(text)
    {
        finder.visit_body(parsed.suite());
    }
    if finder.insertions.is_empty() {
        return text.into();
    }
    finder.insertions.sort_by_key(|&(at, _)| at);
    let mut code = String::new();
    let mut copied = 0;
    for (at, inserted) in finder.insertions {
        code.extend([&text[copied..at], inserted]);
        copied = at;
    }
    (code + &text[copied..]).into()
}

struct Finder<'a> {
    text: &'a str,
    insertions: Vec<(usize, &'static str)>,
    depth: usize,
}

impl Visitor<'_> for Finder<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        if self.depth == MAX_DEPTH {
            return;
        }
        if let Expr::Call(call) = expression
            && call.func.as_attribute_expr().is_some_and(|method| &method.attr == "strftime")
            && let [format] = &*call.arguments.args
            && !format.is_starred_expr()
            && call.arguments.keywords.is_empty()
        {
            let start = format.start().to_usize();
            let end = format.end().to_usize();
            self.insertions.extend([(start, BEFORE), (end, AFTER)]);
        }
        self.depth += 1;
        walk_expr(self, expression);
        self.depth -= 1;
    }

    fn visit_interpolated_string_element(&mut self, element: &InterpolatedStringElement) {
        let specification = element.as_interpolation().and_then(|it| it.format_spec.as_deref());
        for literal in specification.into_iter().flat_map(|it| it.elements.literals()) {
            let mut bytes = (literal.start().to_usize()..).zip(self.text[literal.range].bytes());
            while bytes.any(|(_, byte)| byte == b'%') {
                if let Some((at, b'f')) = bytes.next() {
                    self.insertions.push((at, "6"));
                }
            }
        }
        walk_interpolated_string_element(self, element);
    }
}
