//! From a guest's source to the body of a plain function.
//!
//! Types are stripped, and module syntax becomes calls on a parameter named `$runpen`. An engine
//! therefore needs no module loader of its own. No line moves, except in TypeScript, which has a
//! map.

mod edits;
mod lower;
mod modules;
mod nesting;
mod parse;
mod typescript;

use std::borrow::Cow;

use oxc::allocator::Allocator;
use runtime_core::Value;

pub use self::edits::Edits;
pub use self::nesting::too_deep;
pub use self::parse::SyntaxError;

/// What source is compiled as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Goal {
    /// CommonJS if it parses as that, or else an ES module.
    Auto,
    /// CommonJS.
    CommonJs,
    /// An ES module.
    Module,
    /// Code whose last expression is its value.
    Eval,
    /// As [`Goal::Eval`], and its declarations become globals.
    Session,
}

/// JavaScript made from TypeScript, with its module syntax as it was.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stripped {
    /// The JavaScript.
    pub code: String,
    /// For each token, its line and column in `code` and then in the source, counted from 0.
    pub map: Vec<[u32; 4]>,
}

/// Removes the types from TypeScript, and compiles its enums, namespaces and parameter properties.
///
/// ```
/// use lang_js::{Goal, strip_types};
///
/// let stripped = strip_types("const n: number = 1", Goal::Auto).unwrap();
/// assert_eq!(stripped.code, "const n = 1;\n");
/// ```
///
/// # Errors
///
/// If the source does not parse.
pub fn strip_types(source: &str, goal: Goal) -> Result<Stripped, SyntaxError> {
    typescript::strip(&Allocator::default(), source, goal)
}

/// The `transform` operation: its result is the driver's `Lowered`. In a session, `constants` are
/// the globals that an earlier call declared with `const`.
///
/// # Errors
///
/// If the source does not parse.
pub fn transform(
    source: &str,
    goal: Goal,
    typescript: bool,
    constants: &[&str],
) -> Result<Value, SyntaxError> {
    let allocator = Allocator::default();
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    let mut source = as_object_literal(&allocator, source, goal, typescript);
    let mut map = Value::Null;
    if typescript {
        let stripped = typescript::strip(&allocator, &source, goal)?;
        map = Value::Bytes(stripped.map.iter().flatten().flat_map(|n| n.to_ne_bytes()).collect());
        source = stripped.code.into();
    }
    let parsed = parse::parse(&allocator, &source, goal, false)?;
    let lowered = lower::lower(&parsed, goal, constants, !typescript);
    Ok(Value::map([
        ("code", lowered.code.into()),
        ("offset", u32::from(lowered.has_header).into()),
        ("module", parsed.is_module.into()),
        ("waits", lowered.waits.into()),
        ("requests", lowered.requests.into_iter().map(modules::Request::into_value).collect()),
        ("map", map),
    ]))
}

impl Goal {
    /// The goal that the driver calls `name`.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "auto" => Self::Auto,
            "commonjs" => Self::CommonJs,
            "module" => Self::Module,
            "eval" => Self::Eval,
            "session" => Self::Session,
            _ => return None,
        })
    }

    fn evaluates(self) -> bool {
        matches!(self, Self::Eval | Self::Session)
    }
}

/// As in a console, `{ a: 1 }` is an object rather than a block.
fn as_object_literal<'s>(
    allocator: &Allocator,
    source: &'s str,
    goal: Goal,
    typescript: bool,
) -> Cow<'s, str> {
    let trimmed = source.trim();
    if goal.evaluates() && trimmed.starts_with('{') && trimmed.ends_with('}') {
        let wrapped = format!("({source})");
        if parse::parse(allocator, &wrapped, goal, typescript).is_ok() {
            return wrapped.into();
        }
    }
    source.into()
}
