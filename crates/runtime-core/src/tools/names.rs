//! How each language spells a tool's name.

use crate::Language;

pub(super) const PYTHON_KEYWORDS: &[&str] = &[
    "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue",
    "def", "del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import",
    "in", "is", "lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while",
    "with", "yield",
];

/// The other attributes of Python's `tools` module.
const PYTHON_RESERVED: &[&str] = &["aio", "ToolError"];

/// A keyword is a fine property name in JavaScript, but `then` would make `tools` a promise.
const JAVASCRIPT_RESERVED: &[&str] = &["then", "ToolError"];

pub(super) fn spell(name: &str, language: Language) -> String {
    let mut spelled = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if spelled.starts_with(|c: char| c.is_ascii_digit()) {
        spelled.insert(0, '_');
    }
    let name = spelled.as_str();
    let is_reserved = match language {
        Language::Python => PYTHON_KEYWORDS.contains(&name) || PYTHON_RESERVED.contains(&name),
        Language::JavaScript => JAVASCRIPT_RESERVED.contains(&name),
        Language::Shell => false,
    };
    if is_reserved {
        spelled.push('_');
    }
    spelled
}

pub(super) fn spellings(name: &str) -> [String; 3] {
    Language::ALL.map(|language| spell(name, language))
}

/// Python and JavaScript give names such as `__proto__` a meaning of their own.
pub(super) fn is_usable(spelling: &str) -> bool {
    !(spelling.is_empty() || (spelling.starts_with("__") && spelling.ends_with("__")))
}
