//! Which language a piece of code is in.

use runtime_core::detect::{self, Syntax};
use runtime_core::{Dialect, Language, Workspace};

/// What code is taken for when nothing in it tells.
const UNCLEAR: Language = Language::Python;

/// The names that a model may give.
pub(super) fn names(workspace: &Workspace) -> Vec<&'static str> {
    present(workspace).flat_map(names_of).copied().collect()
}

pub(super) fn names_of(language: Language) -> &'static [&'static str] {
    match language {
        Language::Python => &["python"],
        Language::JavaScript => &["javascript", "typescript"],
        Language::Shell => &["bash", "shell"],
    }
}

pub(super) fn present(workspace: &Workspace) -> impl Iterator<Item = Language> {
    Language::ALL.into_iter().filter(|&language| workspace.evaluator_of(language).is_some())
}

/// The language that a model has named, if it has named one.
pub(super) fn named(workspace: &Workspace, name: Option<&str>) -> Result<Option<Syntax>, String> {
    let Some(name) = name.filter(|name| !name.is_empty()) else { return Ok(None) };
    let is_present = |(language, _): &Syntax| workspace.evaluator_of(*language).is_some();
    detect::from_name(name).filter(is_present).map(Some).ok_or_else(|| {
        format!("unknown language {name:.40?}: use one of {}", names(workspace).join(", "))
    })
}

pub(super) fn of_stubs(workspace: &Workspace, stated: Option<Syntax>) -> Language {
    stated.map(|(language, _)| language).or_else(|| present(workspace).next()).unwrap_or(UNCLEAR)
}

/// What `code` looks like, held to the `only` language. Code that could be anything is taken for
/// Python, if that can run.
pub(crate) fn guess(workspace: &Workspace, code: &str, only: Option<Language>) -> Syntax {
    let mut by_preference = [UNCLEAR].into_iter().chain(Language::ALL);
    let present = by_preference.find(|&it| workspace.runtime_for_language(it).is_some());
    let fallback = only.or(present).unwrap_or(UNCLEAR);
    detect::from_code(code)
        .filter(|(language, _)| only.is_none_or(|only| only == *language))
        .unwrap_or((fallback, Dialect::Standard))
}
