//! A guest's source, made ready for Monty.

use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::token::{Token, TokenKind};
use ruff_python_ast::{Alias, Stmt};

use crate::{microseconds, tools};

/// The text of a file, or what is wrong with it.
pub(crate) fn decode(content: Vec<u8>) -> Result<String, String> {
    String::from_utf8(content).map(tidy).map_err(|error| {
        let good = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + good.iter().filter(|byte| **byte == b'\n').count();
        format!("line {line} is not UTF-8; save the source as UTF-8")
    })
}

/// Drops a byte order mark, and ends lines as Python reads them.
pub(crate) fn tidy(mut text: String) -> String {
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    universal_newlines(text)
}

pub(crate) fn universal_newlines(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

pub(crate) struct Prepared {
    /// Never empty. Each line has the number that it had.
    pub(crate) code: String,
    /// Whether the last statement is an expression.
    pub(crate) has_value: bool,
    /// Whether it calls a method `timestamp`.
    pub(crate) calls_timestamp: bool,
    /// Why it does not parse.
    pub(crate) complaint: Option<String>,
}

impl Prepared {
    /// Monty copies the last expression's value out of its heap, whatever its size.
    pub(crate) fn discard_value(&mut self) {
        if std::mem::take(&mut self.has_value) {
            self.code.push_str("\nNone");
        }
    }
}

/// Monty imports no host module, so imports of `tools` become assignments from a host object.
pub(crate) fn prepare(text: &str) -> Prepared {
    let text = &*microseconds::rewrite(text);
    let parsed = match ruff_python_parser::parse_module(text) {
        Ok(parsed) => parsed,
        Err(error) => {
            return Prepared {
                code: text.into(),
                has_value: false,
                calls_timestamp: false,
                complaint: Some(error.error.to_string()),
            };
        }
    };
    let mut rewriter = Rewriter { text, code: String::with_capacity(text.len() + 8), copied: 0 };
    if text.contains("tools") {
        rewriter.visit_body(parsed.suite());
    }
    let code = rewriter.code + &text[rewriter.copied..] + "\n";
    Prepared {
        code,
        has_value: parsed.suite().last().is_some_and(Stmt::is_expr_stmt),
        calls_timestamp: text.contains("timestamp") && calls_timestamp(text, parsed.tokens()),
        complaint: None,
    }
}

fn calls_timestamp(text: &str, tokens: &[Token]) -> bool {
    tokens.array_windows().any(|[dot, name, bracket]| {
        (dot.kind(), bracket.kind()) == (TokenKind::Dot, TokenKind::Lpar)
            && &text[name.as_tuple().1] == "timestamp"
    })
}

struct Rewriter<'a> {
    text: &'a str,
    code: String,
    /// How much of `text` is in `code`.
    copied: usize,
}

impl StatementVisitor<'_> for Rewriter<'_> {
    fn visit_stmt(&mut self, statement: &Stmt) {
        let (range, replacements): (_, Vec<_>) = match statement {
            Stmt::Import(import) if import.names.iter().any(|alias| &alias.name == "tools") => {
                (import.range, import.names.iter().map(plain_import).collect())
            }
            Stmt::ImportFrom(import)
                if import.level == 0
                    && import.module.as_ref().is_some_and(|name| name == "tools") =>
            {
                (import.range, import.names.iter().flat_map(member_imports).collect())
            }
            _ => return walk_stmt(self, statement),
        };
        let start = range.start().to_usize();
        let end = range.end().to_usize();
        let line_ends = " \\\n".repeat(self.text[start..end].matches('\n').count());
        // An exception class cannot be passed in from outside.
        let replacement =
            format!("{}.ToolError = RuntimeError; {}", tools::GLOBAL, replacements.join("; "));
        self.code.extend([&self.text[self.copied..start], &replacement, ";", &line_ends, " pass"]);
        self.copied = end;
    }
}

fn bound_name(alias: &Alias) -> &str {
    alias.asname.as_ref().unwrap_or(&alias.name)
}

fn plain_import(alias: &Alias) -> String {
    match (alias.name.as_str(), &alias.asname) {
        ("tools", _) => format!("{} = {}", bound_name(alias), tools::GLOBAL),
        (module, Some(name)) => format!("import {module} as {name}"),
        (module, None) => format!("import {module}"),
    }
}

fn member_imports(alias: &Alias) -> Vec<String> {
    let bind = |name: &str, member: &str| format!("{name} = {}.{member}", tools::GLOBAL);
    match alias.name.as_str() {
        "*" => tools::members().iter().map(|member| bind(member, member)).collect(),
        member => vec![bind(bound_name(alias), member)],
    }
}
