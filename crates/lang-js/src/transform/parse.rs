//! Parsing, which also tells CommonJS from an ES module.

use oxc::allocator::Allocator;
use oxc::ast::ast::Program;
use oxc::diagnostics::{OxcDiagnostic, Severity};
use oxc::parser::{ParseOptions, Parser};
use oxc::semantic::{Scoping, SemanticBuilder};
use oxc::span::SourceType;
use runtime_core::Value;

use super::{Goal, too_deep};

/// The names that CommonJS binds. Source that declares one with `const` can only be a module.
const COMMONJS_NAMES: [&str; 5] = ["exports", "require", "module", "__filename", "__dirname"];

/// Source that does not parse.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message} (line {line})")]
pub struct SyntaxError {
    /// The parser's complaint.
    pub message: String,
    /// Its line, from 1.
    pub line: u32,
    /// Its column, from 1.
    pub column: u32,
    /// Whether more source could cure it.
    pub incomplete: bool,
}

pub(super) struct Parsed<'a> {
    pub(super) program: Program<'a>,
    pub(super) scoping: Scoping,
    pub(super) is_module: bool,
}

pub(super) fn parse<'a>(
    allocator: &'a Allocator,
    source: &'a str,
    goal: Goal,
    typescript: bool,
) -> Result<Parsed<'a>, SyntaxError> {
    if let Some(offset) = too_deep(source) {
        return Err(SyntaxError::at(
            source,
            offset as u32,
            "The source is nested too deeply".into(),
        ));
    }
    let attempt = |module| parse_as(allocator, source, goal, typescript, module);
    let module_first = match goal {
        Goal::CommonJs => return attempt(false),
        Goal::Module => return attempt(true),
        Goal::Auto => false,
        // `await (x)` is also a call in CommonJS.
        Goal::Eval | Goal::Session => true,
    };
    let first = match attempt(module_first) {
        Ok(parsed) if goal == Goal::Auto && shadows_commonjs(&parsed.scoping) => {
            return attempt(true);
        }
        Ok(parsed) => return Ok(parsed),
        Err(error) => error,
    };
    // The reading that got further is the one that the author meant.
    attempt(!module_first).map_err(|second| {
        if (second.line, second.column) > (first.line, first.column) { second } else { first }
    })
}

fn parse_as<'a>(
    allocator: &'a Allocator,
    source: &'a str,
    goal: Goal,
    typescript: bool,
    is_module: bool,
) -> Result<Parsed<'a>, SyntaxError> {
    let kind = if is_module { SourceType::mjs() } else { SourceType::cjs() };
    let options = ParseOptions {
        allow_return_outside_function: !is_module || goal.evaluates(),
        parse_regular_expression: true,
        ..ParseOptions::default()
    };
    let parsed = Parser::new(allocator, source, kind.with_typescript(typescript))
        .with_options(options)
        .parse();
    let module_syntax = parsed.program.body.iter().find(|it| it.is_module_declaration());
    if let (false, Some(statement)) = (is_module, module_syntax) {
        let message = "Cannot use import or export outside a module".into();
        return Err(SyntaxError::at(source, oxc::span::GetSpan::span(statement).start, message));
    }
    SyntaxError::first_of(source, parsed.diagnostics.iter())?;
    let checked = SemanticBuilder::new()
        .with_check_syntax_error(true)
        .with_enum_eval(typescript)
        .build(&parsed.program);
    SyntaxError::first_of(source, checked.diagnostics.iter())?;
    let scoping = checked.semantic.into_scoping();
    Ok(Parsed { program: parsed.program, scoping, is_module })
}

fn shadows_commonjs(scoping: &Scoping) -> bool {
    scoping.iter_bindings_in(scoping.root_scope_id()).any(|symbol| {
        let flags = scoping.symbol_flags(symbol);
        (flags.is_class() || flags.contains(oxc::semantic::SymbolFlags::BlockScopedVariable))
            && COMMONJS_NAMES.contains(&scoping.symbol_name(symbol))
    })
}

impl SyntaxError {
    pub(super) fn first_of<'d>(
        source: &str,
        mut diagnostics: impl Iterator<Item = &'d OxcDiagnostic>,
    ) -> Result<(), Self> {
        let Some(found) = diagnostics.find(|it| it.severity == Severity::Error) else {
            return Ok(());
        };
        // Other labels point back at what the last one conflicts with.
        let offset = found.labels.iter().map(|label| label.offset()).max().unwrap_or(0);
        Err(Self::at(source, offset, found.message.to_string()))
    }

    fn at(source: &str, offset: u32, message: String) -> Self {
        let (before, after) = source.split_at(source.floor_char_boundary(offset as usize));
        let line_start = before.rfind(super::edits::is_line_break).map_or(0, |at| at + 1);
        let column = before[before.ceil_char_boundary(line_start)..].encode_utf16().count();
        // A quoted string ends with its line, but a template or a comment can go on.
        let unterminated = message.starts_with("Unterminated")
            && (after.starts_with(['`', '}']) || after.starts_with("/*"));
        Self {
            incomplete: after.trim().is_empty() || unterminated,
            message,
            line: super::edits::line_breaks(before) as u32 + 1,
            column: column as u32 + 1,
        }
    }

    /// The record that the driver expects `transform` to throw.
    pub fn into_value(self) -> Value {
        Value::map([
            ("message", self.message.into()),
            ("line", self.line.into()),
            ("column", self.column.into()),
            ("incomplete", self.incomplete.into()),
        ])
    }
}
