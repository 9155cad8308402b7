//! Finding tools by words, and showing what was found.

use std::collections::{BTreeMap, HashMap, HashSet};

use heck::ToSnakeCase;
use serde_json::Value as Json;

use super::catalog::{Entry, ToolCatalog, remarks_on};
use super::names::spell;
use super::{GroupStatus, stubs};
use crate::Language;

const MAX_QUERY_CHARS: usize = 1000;
/// How many matches get their stubs, and how many more are named.
const MAX_SHOWN: usize = 8;
const MAX_NAMED: usize = 40;
/// A match that scores less than this share of the best one is only named.
const MIN_SHARE: f32 = 0.4;
/// A shorter word matches only itself, and not the words that start with it.
const MIN_PREFIX: usize = 3;

/// What a word counts for, by where it stands.
const IN_NAME: f32 = 3.0;
const IN_NAMESPACE: f32 = 2.0;
const IN_PARAMETER: f32 = 1.2;
const IN_DESCRIPTION: f32 = 1.0;
const IN_PARAMETER_TEXT: f32 = 0.5;

pub(super) struct Index {
    /// For each word, the entries that have it and what it counts for in each.
    postings: BTreeMap<String, HashMap<usize, f32>>,
    /// The words of each entry's name.
    names: Vec<Vec<String>>,
}

impl Index {
    pub(super) fn new(entries: &[Entry]) -> Self {
        let mut postings = BTreeMap::<_, HashMap<_, f32>>::new();
        for (at, entry) in entries.iter().enumerate() {
            let mut add = |text: &str, weight: f32| {
                for word in words(text) {
                    let known = postings.entry(word).or_default().entry(at).or_default();
                    *known = known.max(weight);
                }
            };
            add(entry.tool.name(), IN_NAME);
            add(entry.namespace.as_deref().unwrap_or_default(), IN_NAMESPACE);
            add(entry.tool.description(), IN_DESCRIPTION);
            add_parameters(entry.tool.schema(), &mut add);
        }
        Self { postings, names: entries.iter().map(|entry| words(entry.tool.name())).collect() }
    }

    /// The entries that match, best first. A rare word counts for more than a common one.
    pub(super) fn rank(&self, query: &str) -> Vec<(usize, f32)> {
        let asked = words(&query.chars().take(MAX_QUERY_CHARS).collect::<String>());
        let mut scores = vec![0.0_f32; self.names.len()];
        for word in asked.iter().collect::<HashSet<_>>() {
            let matches = self.matches(word);
            let rarity = (1.0 + self.names.len() as f32 / matches.len().max(1) as f32).ln();
            for (at, weight) in matches {
                scores[at] += weight * rarity;
            }
        }
        for (score, name) in scores.iter_mut().zip(&self.names) {
            let covered = name.iter().filter(|word| asked.contains(word)).count();
            *score *= 1.0 + (covered as f32 / name.len().max(1) as f32).powi(2);
        }
        let mut ranked: Vec<_> = scores.into_iter().enumerate().filter(|it| it.1 > 0.0).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }

    fn matches(&self, word: &str) -> HashMap<usize, f32> {
        let starts_alike = |(known, _): &(&String, _)| {
            *known == word || (word.len() >= MIN_PREFIX && known.starts_with(word))
        };
        let mut matches = HashMap::<usize, f32>::new();
        for (known, entries) in self.postings.range(word.to_owned()..).take_while(starts_alike) {
            let share = if known == word { 1.0 } else { 0.5 };
            for (&at, weight) in entries {
                let best = matches.entry(at).or_default();
                *best = best.max(weight * share);
            }
        }
        matches
    }
}

fn add_parameters(schema: &Json, add: &mut impl FnMut(&str, f32)) {
    let mut pending = vec![schema];
    while let Some(schema) = pending.pop() {
        for name in schema["properties"].as_object().into_iter().flat_map(|all| all.keys()) {
            add(name, IN_PARAMETER);
        }
        let choices = schema["enum"].as_array().into_iter().flatten();
        for text in choices.chain([&schema["description"]]).filter_map(Json::as_str) {
            add(text, IN_PARAMETER_TEXT);
        }
        pending.extend(schema.as_object().into_iter().flat_map(|keywords| keywords.values()));
        pending.extend(schema.as_array().into_iter().flatten());
    }
}

/// In lower case, split where the case changes, and without the usual English endings.
fn words(text: &str) -> Vec<String> {
    let stem = |word: &str| {
        let strip = |ending| word.strip_suffix(ending).filter(|rest| rest.len() >= MIN_PREFIX);
        match ["ies", "ing", "es", "ed", "s", "e", "y"].into_iter().find_map(strip) {
            Some(stem) if !word.ends_with("ss") => stem.to_owned(),
            _ => word.to_owned(),
        }
    };
    text.to_snake_case().split('_').filter(|word| !word.is_empty()).map(stem).collect()
}

/// The answer to a search that has `found` these, with their scores.
pub(super) fn present(
    catalog: &ToolCatalog,
    query: &str,
    found: &[(&Entry, f32)],
    language: Language,
    max_chars: usize,
) -> String {
    let mut notes = String::new();
    for (namespace, status) in catalog.unready() {
        notes += &match status {
            GroupStatus::Failed(reason) => format!("\n{namespace} has no tools: {reason}"),
            _ => format!("\n{namespace} is still starting: search again in a moment."),
        };
    }
    let Some(&(_, best)) = found.first() else {
        let lead = if query.trim().is_empty() { "" } else { "No tool matches those words. " };
        let outline = catalog.outline(language, max_chars.saturating_sub(notes.len() + 100));
        return format!("{lead}There are {} tools:\n{outline}{notes}", catalog.tools().len());
    };

    let good = found.iter().take(MAX_SHOWN).take_while(|(_, score)| *score >= best * MIN_SHARE);
    let mut shown: Vec<_> = good.map(|(entry, _)| *entry).collect();
    let room = max_chars - max_chars / 5;
    let mut text = stubs::excerpt(&shown, language);
    while text.len() > room && shown.len() > 1 {
        shown.pop();
        text = stubs::excerpt(&shown, language);
    }
    if text.len() > room {
        text.truncate(text.floor_char_boundary(room));
        text += "\n[the rest of this stub is cut]\n";
    }
    let rest = &found[shown.len()..];
    if !rest.is_empty() {
        let names = rest.iter().take(MAX_NAMED).map(|(entry, _)| entry.path(language));
        text += &format!("\nMore matches: {}", list(names, rest.len(), max_chars / 6));
    }
    match remarks_on(shown) {
        remarks if remarks.is_empty() => text + &notes,
        remarks => format!("{text}\n{remarks}{notes}"),
    }
}

/// A line for each namespace. Where they do not all fit, each has an even share of the room.
pub(super) fn outline(entries: &[Entry], language: Language, max_chars: usize) -> String {
    let mut by_namespace = indexmap::IndexMap::<_, Vec<_>>::new();
    for entry in entries {
        by_namespace.entry(&entry.namespace).or_default().push(spell(&entry.name, language));
    }
    // The short lines go first, and leave what they do not use to the long ones.
    by_namespace.sort_by_cached_key(|_, names| names.iter().map(String::len).sum::<usize>());
    let mut text = String::new();
    for (done, (namespace, names)) in by_namespace.iter().enumerate() {
        let left = by_namespace.len() - done;
        let room = max_chars.saturating_sub(text.len());
        let lead = match namespace {
            Some(namespace) => format!("- tools.{}: ", spell(namespace, language)),
            None => "- tools: ".into(),
        };
        if room < lead.len() + 3 * COUNT_CHARS {
            return text + &format!("- and {left} more namespaces\n");
        }
        let share = ((room - 2 * COUNT_CHARS) / left).saturating_sub(lead.len() + 1);
        text += &format!("{lead}{}\n", list(names.iter().cloned(), names.len(), share));
    }
    text
}

/// Room for ` and 1000 more`.
const COUNT_CHARS: usize = 16;

/// As many of `count` names as fit, and how many do not.
fn list(names: impl Iterator<Item = String>, count: usize, max_chars: usize) -> String {
    let mut room = max_chars.saturating_sub(COUNT_CHARS);
    let fits = |name: &String| room.checked_sub(name.len() + 2).map(|left| room = left).is_some();
    let listed: Vec<_> = names.take_while(fits).collect();
    match (listed.len(), count - listed.len()) {
        (_, 0) => listed.join(", "),
        (0, more) => format!("{more} tools"),
        (_, more) => format!("{} and {more} more", listed.join(", ")),
    }
}
