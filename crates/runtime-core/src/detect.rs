//! Telling a language from its name, a file's name or the code itself.

use std::path::Path;

use crate::{Dialect, Language};

/// A language with its dialect.
pub type Syntax = (Language, Dialect);

const PYTHON: Syntax = (Language::Python, Dialect::Standard);
const JAVASCRIPT: Syntax = (Language::JavaScript, Dialect::Standard);
const TYPESCRIPT: Syntax = (Language::JavaScript, Dialect::TypeScript);
const BASH: Syntax = (Language::Shell, Dialect::Standard);
const SH: Syntax = (Language::Shell, Dialect::Sh);

/// Only this much of the code is looked at.
const SAMPLE_BYTES: usize = 256 << 10;

/// The language that people call `name`, in any letter case: `python`, `js`, `typescript`, `bash`.
pub fn from_name(name: &str) -> Option<Syntax> {
    Some(match name.to_ascii_lowercase().as_str() {
        "python" | "python3" | "py" => PYTHON,
        "javascript" | "js" | "node" | "nodejs" | "mjs" | "cjs" => JAVASCRIPT,
        "typescript" | "ts" | "mts" | "cts" => TYPESCRIPT,
        "bash" => BASH,
        "shell" | "sh" => SH,
        _ => return None,
    })
}

/// `python`, `javascript`, `typescript`, `bash` or `shell`.
pub fn name_of(syntax: Syntax) -> &'static str {
    match syntax {
        TYPESCRIPT => "typescript",
        BASH => "bash",
        (language, _) => language.name(),
    }
}

/// The language of a file, by its extension. A `.sh` file is taken for bash, as most are.
pub fn from_extension(path: &Path) -> Option<Syntax> {
    from_name(path.extension()?.to_str()?).map(|syntax| if syntax == SH { BASH } else { syntax })
}

/// The language of `code`, or `None` if nothing is clear. The checks are ordered, and the first
/// that matches wins: a shebang, a statement that only one language has, then weaker signs.
///
/// ```
/// use runtime_core::detect::{from_code, name_of};
///
/// assert_eq!(from_code("import json\nprint(json.dumps(1))").map(name_of), Some("python"));
/// assert_eq!(from_code("const n: number = 1").map(name_of), Some("typescript"));
/// assert_eq!(from_code("1 + 1"), None);
/// ```
pub fn from_code(code: &str) -> Option<Syntax> {
    let code = code[..code.floor_char_boundary(SAMPLE_BYTES)].trim_start_matches('\u{feff}');
    if let Some(named) = from_shebang(code) {
        return Some(named);
    }
    let lines = statements(code);
    let found = lines
        .iter()
        .find_map(|line| by_statement(line))
        .or_else(|| lines.iter().find_map(|line| by_sign(line)))?;
    Some(if found == JAVASCRIPT && lines.iter().any(|line| is_typed(line)) {
        TYPESCRIPT
    } else {
        found
    })
}

fn from_shebang(code: &str) -> Option<Syntax> {
    let mut words = code.strip_prefix("#!")?.lines().next()?.split(['/', ' ', '\t']);
    words.find_map(|word| match word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "tsx" | "ts-node" | "deno" => Some(TYPESCRIPT),
        program => from_name(program),
    })
}

/// The code's statements, with comments dropped and the insides of strings emptied.
fn statements(code: &str) -> Vec<String> {
    let mut plain = String::new();
    let mut rest = code;
    while let Some(next) = rest.chars().next() {
        let after_space = plain.chars().next_back().is_none_or(char::is_whitespace);
        let line_start =
            plain.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n');
        let (opener, closer, stand_in) = match next {
            '"' if rest.starts_with("\"\"\"") => (3, "\"\"\"", "\"\""),
            '\'' if rest.starts_with("'''") => (3, "'''", "\"\""),
            '"' => (1, "\"", "\"\""),
            '\'' => (1, "'", "\"\""),
            '`' => (1, "`", "``"),
            '#' if after_space => (1, "\n", "#\n"),
            '/' if line_start && rest.starts_with("//") => (2, "\n", "//\n"),
            '/' if line_start && rest.starts_with("/*") => (2, "*/", "//\n"),
            _ => {
                plain.push(if next == '\t' { ' ' } else { next });
                if plain.ends_with("  ") {
                    plain.pop();
                }
                rest = &rest[next.len_utf8()..];
                continue;
            }
        };
        plain.push_str(stand_in);
        rest = &rest[opener..];
        loop {
            let (inside, after) = rest.split_once(closer).unwrap_or((rest, ""));
            rest = after;
            if closer == "\n" || (inside.len() - inside.trim_end_matches('\\').len()) % 2 == 0 {
                break;
            }
        }
    }
    plain.split(['\n', ';']).map(|line| line.trim().trim_end_matches(" #").into()).collect()
}

fn first_word(line: &str) -> (&str, &str) {
    line.split_at(line.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(line.len()))
}

const COMMANDS: &[&str] = &[
    "awk", "basename", "cat", "cd", "chmod", "cp", "curl", "cut", "date", "df", "diff", "du",
    "echo", "env", "exit", "find", "git", "grep", "head", "jq", "ln", "ls", "mkdir", "mv", "node",
    "npm", "pip", "printf", "pwd", "python", "python3", "read", "rm", "sed", "seq", "set", "sleep",
    "sort", "source", "tail", "tar", "tee", "test", "tools", "touch", "tr", "trap", "uname",
    "uniq", "unset", "wc", "which", "whoami", "xargs",
];

fn by_statement(line: &str) -> Option<Syntax> {
    let (word, rest) = first_word(line);
    let operand =
        rest.strip_prefix(' ').filter(|rest| !rest.starts_with(['=', '(', ':', '%', '?']));
    let is_argument = |text: &str| {
        !["+ ", "- ", "* ", "/ ", "+=", "-=", "*=", "/=", "==", "!=", "if ", "in "]
            .iter()
            .any(|op| text.starts_with(op))
    };
    Some(match word {
        "import" if operand.is_some() && rest.contains("\"\"") | rest.contains(['{', '*']) => {
            JAVASCRIPT
        }
        "import" | "def" | "lambda" if operand.is_some() => PYTHON,
        "from" if rest.contains(" import ") => PYTHON,
        "async" if rest.starts_with(" def ") => PYTHON,
        "class" | "for" | "if" | "while" | "with" | "try" if rest.ends_with(':') => PYTHON,
        "print" if rest.starts_with('(') => PYTHON,
        "export" | "local" | "declare" if operand.is_some_and(is_assignment) => BASH,
        "if" | "while" | "until" if rest.starts_with(" [") || rest.starts_with(" read ") => BASH,
        "then" | "do" if operand.is_some_and(|rest| !rest.starts_with('{')) => BASH,
        "then" | "do" | "fi" | "done" | "esac" | "pwd" | "ls" | "whoami" if rest.is_empty() => BASH,
        "const" | "let" | "var" | "export" if operand.is_some() => JAVASCRIPT,
        "interface" | "enum" | "class" | "abstract" if operand.is_some() && rest.contains('{') => {
            JAVASCRIPT
        }
        "function" | "async" if rest.contains('(') && !rest.ends_with("() {") => JAVASCRIPT,
        "console" if rest.starts_with('.') && rest.contains('(') => JAVASCRIPT,
        _ if COMMANDS.contains(&word) && operand.is_some_and(is_argument) => BASH,
        _ => return None,
    })
}

fn is_assignment(text: &str) -> bool {
    let (name, rest) = first_word(text);
    !name.is_empty() && rest.starts_with('=') && !rest.starts_with("==")
}

fn by_sign(line: &str) -> Option<Syntax> {
    let has = |signs: &[&str]| signs.iter().any(|sign| line.contains(sign));
    let words = || line.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
    let has_word = |wanted: &[&str]| words().any(|word| wanted.contains(&word));
    if has(&["=>", "===", "!==", "console.", "require(", "JSON.", "Math.", "process."])
        || has_word(&["function", "typeof", "undefined", "new"])
        || line.starts_with("//")
        // Python awaits `tools.aio`.
        || (has(&["await tools."]) && !has(&["tools.aio."]))
    {
        Some(JAVASCRIPT)
    } else if has(&["$(", "${", "=$", "2>"]) {
        Some(BASH)
    } else if has_word(&[
        "None", "True", "False", "lambda", "def", "elif", "raise", "assert", "not", "and", "or",
    ]) || (has_word(&[
        "print",
        "len",
        "range",
        "sum",
        "sorted",
        "str",
        "int",
        "float",
        "open",
        "list",
        "dict",
        "bytes",
        "max",
        "min",
        "__import__",
    ]) && has(&["("]))
        || has(&["f\"\"", "b\"\"", " // "])
        || (has(&["for "]) && has(&[" in "]) && !has(&["for ("]))
        || (has_word(&["while"]) && has(&[": "]) && !has(&["while ("]))
        || line == "#"
    {
        Some(PYTHON)
    } else if is_typed(line) {
        Some(JAVASCRIPT)
    } else {
        None
    }
}

/// Whether a line of JavaScript has something of TypeScript.
fn is_typed(line: &str) -> bool {
    const TYPES: [&str; 9] =
        ["string", "number", "boolean", "void", "any", "unknown", "never", "bigint", "const"];
    let line = line.strip_prefix("export ").unwrap_or(line);
    let (word, rest) = first_word(line);
    let (name, after_name) = first_word(rest.trim_start());
    let declares = match word {
        "interface" | "enum" | "namespace" | "abstract" | "declare" | "private" | "public"
        | "readonly" => !name.is_empty(),
        "type" => !name.is_empty() && (after_name.starts_with(" =") || after_name.starts_with('<')),
        "const" | "let" | "var" => name == "enum" || after_name.starts_with(':'),
        "function" | "class" => {
            after_name.starts_with('<')
                || after_name.contains("): ")
                || after_name.contains(" implements ")
        }
        "import" => name == "type",
        _ => false,
    };
    let annotates = |marker: &str| {
        line.match_indices(marker)
            .map(|(at, _)| first_word(&line[at + marker.len()..]))
            .any(|(word, rest)| TYPES.contains(&word) && !rest.starts_with(['.', '(']))
    };
    declares || [": ", " as ", "<"].into_iter().any(annotates)
}
