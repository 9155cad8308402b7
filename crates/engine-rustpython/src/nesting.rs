//! Refuses text that nests deeply enough to overflow the stack. RustPython has no guard of its own
//! in its parser, its compiler or its JSON scanner.

use runtime_worker::host;
use rustpython_vm::builtins::PyStrRef;
use rustpython_vm::compiler::ast::token::TokenKind;
use rustpython_vm::compiler::parser::{Mode, lexer};
use rustpython_vm::{PyResult, VirtualMachine};

// CPython's own limits.
const BRACKETS: usize = 200;
const INDENTS: usize = 100;
/// A little more than CPython compiles.
const LEVELS: usize = 10_000;
/// More than the parser or the compiler uses for one level of the tree.
const LEVEL_BYTES: usize = 16 << 10;

/// The qualified names of nested lambdas take quadratic memory.
const LAMBDA_LEVELS: usize = 10;

/// What is between one pair of brackets, or in one statement.
#[derive(Default)]
struct Group {
    /// Operators since the last comma. Each could add a level.
    operators: usize,
    /// The deepest group since the last comma.
    inner: usize,
    /// The deepest item before the last comma.
    earlier: usize,
    /// Lambdas before their colon, whose commas end no item.
    open_lambdas: usize,
}

impl Group {
    fn depth(&self) -> usize {
        self.earlier.max(self.operators + self.inner)
    }
}

fn most_levels() -> usize {
    LEVELS.min(host::stack_left() / LEVEL_BYTES)
}

/// Checks Python source by its tokens, without recursion.
pub(crate) fn check(source: &str, vm: &VirtualMachine) -> PyResult<()> {
    let most = most_levels();
    if source.len() < most.min(INDENTS) {
        return Ok(());
    }
    let too_many = |message: &str| {
        Err(vm.new_exception_msg(vm.ctx.exceptions.syntax_error.to_owned(), message.into()))
    };
    let mut tokens = lexer::lex(source, Mode::Module);
    let mut group = Group::default();
    let mut outer = Vec::<Group>::new();
    // The operators in `outer`, and the blocks around the statement.
    let mut around = 0;
    let mut indents = 0usize;
    loop {
        match tokens.next_token() {
            TokenKind::EndOfFile => return Ok(()),
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => {
                group.operators += 1;
                around += group.operators;
                outer.push(std::mem::take(&mut group));
            }
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => {
                if let Some(parent) = outer.pop() {
                    around -= parent.operators;
                    group = Group { inner: parent.inner.max(group.depth()), ..parent };
                }
            }
            TokenKind::Comma | TokenKind::Semi if group.open_lambdas == 0 => {
                group = Group { earlier: group.depth(), ..Group::default() };
            }
            TokenKind::Newline => group = Group::default(),
            TokenKind::Indent => indents += 1,
            TokenKind::Dedent => indents = indents.saturating_sub(1),
            TokenKind::Name | TokenKind::Int | TokenKind::Float | TokenKind::String => {}
            TokenKind::Comment | TokenKind::NonLogicalNewline | TokenKind::FStringMiddle => {}
            operator => {
                group.operators += 1;
                match operator {
                    TokenKind::Lambda => {
                        group.open_lambdas += 1;
                        group.operators += LAMBDA_LEVELS;
                    }
                    TokenKind::Colon => group.open_lambdas = group.open_lambdas.saturating_sub(1),
                    _ => {}
                }
            }
        }
        if outer.len() > BRACKETS {
            return too_many("too many nested parentheses");
        } else if indents >= INDENTS {
            return too_many("too many levels of indentation");
        } else if indents + around + group.depth() > most {
            return Err(
                vm.new_recursion_error("maximum recursion depth exceeded during compilation")
            );
        }
    }
}

/// Checks the one JSON value that starts at the character `start`.
pub(crate) fn check_json(text: PyStrRef, start: usize, vm: &VirtualMachine) -> PyResult<()> {
    let bytes = text.as_bytes();
    let most = most_levels();
    let mut starts = (0..bytes.len()).filter(|at| bytes[*at] & 0xc0 != 0x80);
    let start = if text.isascii() { start } else { starts.nth(start).unwrap_or(bytes.len()) };
    let mut rest = bytes.get(start..).unwrap_or_default().iter();
    let mut depth = 0usize;
    while let Some(byte) = rest.next() {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'"' => {
                while rest.find(|byte| matches!(byte, b'"' | b'\\')) == Some(&b'\\') {
                    rest.next();
                }
            }
            _ => {}
        }
        if depth > most {
            return Err(
                vm.new_recursion_error("maximum recursion depth exceeded while decoding JSON")
            );
        } else if depth == 0 {
            break;
        }
    }
    Ok(())
}
