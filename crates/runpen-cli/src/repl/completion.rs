//! What Tab offers: the session's names, or in a shell its files.

use runpen::{EvalArgs, Language, Value, Workspace};
use rustyline::completion::Completer;
use tokio::runtime::Handle;

use super::SESSION;

const INDENT: &str = "    ";

pub(super) struct Names {
    pub(super) workspace: Workspace,
    pub(super) language: Language,
    pub(super) runtime: Handle,
}

impl Completer for Names {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        at: usize,
        _: &rustyline::Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let typed = &line[..at];
        if typed.trim().is_empty() {
            return Ok((at, vec![INDENT.into()]));
        }
        let (separator, in_word) = match self.language {
            Language::Shell => ('/', "_.-/"),
            _ => ('.', "_.$"),
        };
        let before = typed.trim_end_matches(|c: char| c.is_alphanumeric() || in_word.contains(c));
        let word = &typed[before.len()..];
        let (owner, start) = word.split_at(word.rfind(separator).map_or(0, |at| at + 1));
        let mut names = self.runtime.block_on(self.members(owner)).unwrap_or_default();
        // A guest chooses the names, and a terminal would obey a control character.
        names.retain(|name| name.starts_with(start) && !name.contains(char::is_control));
        names.retain(|name| !start.is_empty() || !name.starts_with(['_', '.']));
        names.sort();
        names.dedup();
        Ok((at - start.len(), names))
    }
}

impl Names {
    /// `owner` is empty or ends in the separator. It holds no bracket or quote, so nothing is called.
    async fn members(&self, owner: &str) -> Option<Vec<String>> {
        let object = owner.strip_suffix('.');
        let code = match (self.language, object) {
            (Language::Python, Some(object)) => format!("dir({object})"),
            (Language::Python, None) => {
                "[*dir(), *dir(__import__('builtins')), *__import__('keyword').kwlist]".into()
            }
            (Language::JavaScript, _) => format!(
                "((object) => {{
                    const names = [];
                    for (let at = Object(object); at; at = Object.getPrototypeOf(at))
                        names.push(...Object.getOwnPropertyNames(at).filter((name) => !/^\\d/.test(name)));
                    return names;
                }})({})",
                object.unwrap_or("globalThis")
            ),
            // In a subshell, and with the status as it was, so that `$?` is the user's.
            (Language::Shell, _) => format!("(status=$?; ls -AF -- '{owner}.'; exit $status)"),
        };
        let result =
            self.workspace.eval(self.language, EvalArgs::new(code).session(SESSION)).await.ok()?;
        Some(match &result.value {
            Some(names) => {
                names.as_list()?.iter().filter_map(Value::as_str).map(String::from).collect()
            }
            None => result
                .stdout_text()
                .lines()
                .map(|name| name.trim_end_matches(['*', '@', '|']).into())
                .collect(),
        })
    }
}

impl rustyline::Helper for Names {}
impl rustyline::highlight::Highlighter for Names {}
impl rustyline::validate::Validator for Names {}

impl rustyline::hint::Hinter for Names {
    type Hint = String;
}
