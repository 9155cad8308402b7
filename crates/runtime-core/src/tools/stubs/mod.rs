//! Declarations of the tools, for a prompt. Names and descriptions may come from a stranger, so
//! each is written as an identifier that was checked, a string literal, or one line of a comment.

mod python;
mod shape;
mod typescript;

use indexmap::IndexMap;
use serde_json::Value as Json;
use shape::{Field, Record, Shape, Types};

use super::catalog::Entry;
use super::names::spell;
use crate::Language;

/// Beyond this a bound only says what a float can hold.
const LARGEST_SHOWN_BOUND: f64 = 1e15;

/// Some tools, by the namespace that they are under, and their types.
struct Declarations<'a> {
    namespaces: IndexMap<Option<String>, Vec<Signature<'a>>>,
    types: Types<'a>,
}

struct Signature<'a> {
    name: String,
    description: &'a str,
    /// The forms that the arguments can take.
    forms: Vec<Record<'a>>,
    result: Shape<'a>,
}

/// A whole file, which a type checker accepts.
pub(super) fn file(entries: &[&Entry], language: Language) -> String {
    let declarations = Declarations::read(entries, language);
    match language {
        Language::Python => python::file(&declarations),
        Language::JavaScript => {
            format!(
                "declare class ToolError extends Error {{}}\n\n{}",
                typescript::tools(&declarations)
            )
        }
        Language::Shell => typescript::commands(&declarations),
    }
}

/// The same without what every file starts with.
pub(super) fn excerpt(entries: &[&Entry], language: Language) -> String {
    let declarations = Declarations::read(entries, language);
    match language {
        Language::Python => python::excerpt(&declarations),
        Language::JavaScript => typescript::tools(&declarations),
        Language::Shell => typescript::commands(&declarations),
    }
}

impl<'a> Declarations<'a> {
    fn read(entries: &[&'a Entry], language: Language) -> Self {
        let names = entries.iter().flat_map(|entry| entry.namespace.iter().chain([&entry.name]));
        let mut types = Types::new(names.map(|name| spell(name, language)));
        let mut namespaces = IndexMap::<_, Vec<_>>::new();
        for Entry { tool, namespace, name, .. } in entries {
            let signature = Signature {
                name: spell(name, language),
                description: tool.description(),
                forms: types.arguments(tool.schema()),
                result: tool
                    .output_schema()
                    .map_or(Shape::Any, |schema| types.result(schema, name)),
            };
            let namespace = namespace.as_ref().map(|namespace| spell(namespace, language));
            namespaces.entry(namespace).or_default().push(signature);
        }
        types.break_cycles();
        Self { namespaces, types }
    }
}

impl Field<'_> {
    fn default(&self) -> Option<&Json> {
        self.schema.get("default")
    }

    /// What its type does not say, on one line. It may be empty.
    fn remarks(&self, with_default: bool) -> String {
        let is_shown = |value: &&Json| {
            !value.is_null() && value.as_f64().is_none_or(|bound| bound.abs() < LARGEST_SHOWN_BOUND)
        };
        let keywords = ["format", "minimum", "maximum", "minItems", "maxItems", "maxLength"];
        let keywords = keywords.into_iter().chain(with_default.then_some("default"));
        let fact = |keyword| {
            Some(format!("{keyword} {}", quoted(self.schema.get(keyword).filter(is_shown)?)))
        };
        let facts: Vec<_> = keywords.filter_map(fact).collect();
        let facts = (!facts.is_empty()).then(|| format!("({})", facts.join(", ")));
        let description = lines(self.schema["description"].as_str().unwrap_or_default());
        description.chain(facts.as_deref()).collect::<Vec<_>>().join(" ")
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn property(name: &str) -> String {
    if is_identifier(name) { name.into() } else { quoted(&name.into()) }
}

/// A literal that both languages read, on one line for both.
fn quoted(value: &Json) -> String {
    value.to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}

/// The lines of `text` that are not blank, with no control character.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'));
    lines.map(str::trim).filter(|line| !line.is_empty())
}
