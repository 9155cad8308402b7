//! How each language spells a tool's name.

use crate::Language;

/// Python's keywords, and the other attributes of its `tools` module.
pub(super) const PYTHON_RESERVED: &[&str] = &[
    "False",
    "None",
    "True",
    "and",
    "as",
    "assert",
    "async",
    "await",
    "break",
    "class",
    "continue",
    "def",
    "del",
    "elif",
    "else",
    "except",
    "finally",
    "for",
    "from",
    "global",
    "if",
    "import",
    "in",
    "is",
    "lambda",
    "nonlocal",
    "not",
    "or",
    "pass",
    "raise",
    "return",
    "try",
    "while",
    "with",
    "yield",
    "aio",
    "ToolError",
];

/// A keyword is a fine property name in JavaScript, but `then` would make `tools` a promise.
const JAVASCRIPT_RESERVED: &[&str] = &["then", "ToolError"];

pub(super) fn spell(name: &str, language: Language) -> String {
    let mut spelled = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if spelled.starts_with(|c: char| c.is_ascii_digit()) {
        spelled.insert(0, '_');
    }
    let reserved = match language {
        Language::Python => PYTHON_RESERVED,
        Language::JavaScript => JAVASCRIPT_RESERVED,
        Language::Shell => &[],
    };
    if reserved.contains(&spelled.as_str()) {
        spelled.push('_');
    }
    spelled
}
