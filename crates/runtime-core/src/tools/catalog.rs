//! All of a workspace's tools at one moment, under the names that guests use.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::group::State;
use super::names::{is_usable, spell, spellings};
use super::search::{self, Index};
use super::{GroupStatus, Tool, ToolGroup, stubs};
use crate::Language;

/// How alike two names must be, from 0 to 1, for one to be suggested for the other.
const MIN_LIKENESS: f64 = 0.6;
const MAX_SUGGESTIONS: usize = 3;

/// A workspace's own tools and those of its [groups](ToolGroup), as they were when
/// [`Workspace::tool_catalog`](crate::Workspace::tool_catalog) was called.
#[derive(Default)]
pub struct ToolCatalog {
    entries: Vec<Entry>,
    /// By each language's spelling of each way to name a tool.
    by_path: HashMap<String, usize>,
    /// Those that have no tools, with their namespaces.
    unready: Vec<(String, GroupStatus)>,
    /// Of the groups that it was made from.
    pub(super) versions: Vec<u64>,
    index: OnceLock<Index>,
}

crate::opaque_debug!(ToolCatalog);

/// A tool and its place.
pub(crate) struct Entry {
    pub(crate) tool: Tool,
    /// What policy and the trace call it.
    pub(crate) policy_name: String,
    /// The one that it is shown under.
    pub(super) namespace: Option<String>,
    /// It differs from the tool's own where that is taken.
    pub(super) name: String,
    /// A line about its whole group.
    remarks: Option<Arc<str>>,
    help: [OnceLock<String>; Language::ALL.len()],
}

impl Entry {
    pub(super) fn path(&self, language: Language) -> String {
        let name = spell(&self.name, language);
        match &self.namespace {
            Some(namespace) => format!("{}.{name}", spell(namespace, language)),
            None => name,
        }
    }

    pub(super) fn help(&self, language: Language) -> &str {
        self.help[language as usize].get_or_init(|| stubs::excerpt(&[self], language))
    }
}

impl ToolCatalog {
    /// The names of `own` and the groups' namespaces have been checked.
    pub(super) fn new(own: &[Tool], groups: &[ToolGroup]) -> Self {
        let states: Vec<_> = groups.iter().map(ToolGroup::state).collect();
        let versions = states.iter().map(|state| state.version).collect();
        let mut catalog = Self { versions, ..Self::default() };
        for tool in own {
            catalog.add(tool, tool.name().into(), tool.name().into(), None);
            catalog.add_path(spellings(tool.name()));
        }
        let members: Vec<_> = states.iter().map(distinct_names).collect();
        let contested = contested_names(own, groups, &members);
        for ((group, state), names) in groups.iter().zip(&states).zip(members) {
            if state.status != GroupStatus::Ready {
                let namespace = spell(group.namespace(), Language::Shell);
                catalog.unready.push((namespace, state.status.clone()));
            }
            let remarks: Option<Arc<str>> = (!state.remarks.is_empty()).then(|| {
                format!("About {}'s tools: {}\n", group.namespace(), state.remarks).into()
            });
            for (tool, name) in state.tools.iter().zip(names) {
                let is_unique = !spellings(&name).iter().any(|one| contested.contains(one));
                let qualified = Language::ALL.map(|language| {
                    format!("{}.{}", spell(group.namespace(), language), spell(&name, language))
                });
                let plain = spellings(&name);
                let (policy_name, shown_under) = match group.is_inline() {
                    true => (tool.name().into(), (!is_unique).then_some(group.namespace())),
                    false => {
                        (format!("{}.{}", group.namespace(), tool.name()), Some(group.namespace()))
                    }
                };
                catalog.add(tool, policy_name, name, shown_under).remarks.clone_from(&remarks);
                catalog.add_path(qualified);
                if is_unique {
                    catalog.add_path(plain);
                }
            }
        }
        catalog
    }

    fn add(
        &mut self,
        tool: &Tool,
        policy_name: String,
        name: String,
        namespace: Option<&str>,
    ) -> &mut Entry {
        let namespace = namespace.map(String::from);
        let help = Default::default();
        self.entries.push_mut(Entry {
            tool: tool.clone(),
            policy_name,
            namespace,
            name,
            remarks: None,
            help,
        })
    }

    /// Gives the last entry one more name.
    fn add_path(&mut self, spellings: [String; 3]) {
        self.by_path.extend(spellings.map(|path| (path, self.entries.len() - 1)));
    }

    /// The tools.
    pub fn tools(&self) -> impl ExactSizeIterator<Item = &Tool> {
        self.entries.iter().map(|entry| &entry.tool)
    }

    /// The tools as a guest in `language` spells them: `NAME`, or `NAMESPACE.NAME`.
    pub fn paths(&self, language: Language) -> Vec<String> {
        self.entries.iter().map(|entry| entry.path(language)).collect()
    }

    /// A line for each group that has [remarks](ToolGroup::set_remarks).
    pub fn remarks(&self) -> String {
        remarks_on(&self.entries)
    }

    /// The namespaces of the groups that have no tools yet, or have failed.
    pub fn unready(&self) -> &[(String, GroupStatus)] {
        &self.unready
    }

    /// The tools as a guest in `language` sees them, for a prompt: a `.pyi` file, a `.d.ts` file, or
    /// a list of commands.
    pub fn stubs(&self, language: Language) -> String {
        stubs::file(&self.entries.iter().collect::<Vec<_>>(), language)
    }

    /// The stubs of the tools that best match the words of `query`, by their names, descriptions
    /// and parameters. With no word or no match, the names of all. About `max_chars` at most.
    pub fn search(&self, query: &str, language: Language, max_chars: usize) -> String {
        let index = self.index.get_or_init(|| Index::new(&self.entries));
        let found: Vec<_> =
            index.rank(query).into_iter().map(|(at, score)| (&self.entries[at], score)).collect();
        search::present(self, query, &found, language, max_chars)
    }

    /// The names of the tools, by namespace, in at most `max_chars`.
    pub fn outline(&self, language: Language, max_chars: usize) -> String {
        search::outline(&self.entries, language, max_chars)
    }

    pub(super) fn position(&self, path: &str) -> Option<usize> {
        let tidied = || path.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_");
        self.by_path.get(path).or_else(|| self.by_path.get(&tidied())).copied()
    }

    /// Why `path` names nothing, and what the guest may have meant.
    pub(super) fn explain_missing(&self, path: &str, language: Language) -> String {
        let likeness = |known: &str| likeness(path, known);
        let namespaces = self.entries.iter().filter_map(|entry| entry.namespace.as_deref());
        let namespaces: HashSet<_> = namespaces.map(|one| spell(one, language)).collect();
        let mut close: Vec<_> = (self.paths(language).into_iter().chain(namespaces))
            .map(|known| (likeness(&known), known))
            .filter(|(likeness, _)| *likeness >= MIN_LIKENESS)
            .collect();
        close.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        let close: Vec<_> = close.iter().take(MAX_SUGGESTIONS).map(|(_, known)| &**known).collect();

        let mut message = format!("there is no tool named {path}");
        if !close.is_empty() {
            message += &format!("; did you mean {}?", close.join(" or "));
        } else if !self.entries.is_empty() {
            message += "; the tool search_tools finds others by the words of its `query`";
        }
        for (namespace, status) in self.unready.iter().filter(|_| close.is_empty()) {
            if let GroupStatus::Failed(reason) = status {
                message += &format!("; {namespace} has no tools: {reason}");
            }
        }
        message
    }
}

/// The remarks of the groups of `entries`, each once.
pub(super) fn remarks_on<'e>(entries: impl IntoIterator<Item = &'e Entry>) -> String {
    let lines = entries.into_iter().filter_map(|entry| entry.remarks.as_deref());
    indexmap::IndexSet::<_>::from_iter(lines).into_iter().collect()
}

/// One entry, which keeps its catalog alive.
pub(crate) struct Found(pub(super) Arc<ToolCatalog>, pub(super) usize);

impl std::ops::Deref for Found {
    type Target = Entry;

    fn deref(&self) -> &Entry {
        &self.0.entries[self.1]
    }
}

/// From 0 to 1. Case and underscores do not count, and a wrong or missing namespace counts little.
fn likeness(given: &str, known: &str) -> f64 {
    let fold = |text: &str| text.replace(['_', '-'], "").to_lowercase();
    let compare = |a: &str, b: &str| strsim::normalized_damerau_levenshtein(&fold(a), &fold(b));
    let split = |path: &str| {
        let (namespace, name) = path.rsplit_once('.').unwrap_or(("", path));
        (namespace.to_owned(), name.to_owned())
    };
    let (given_namespace, given_name) = split(given);
    let (known_namespace, known_name) = split(known);
    let by_name = compare(&given_name, &known_name);
    if given_namespace == known_namespace {
        return by_name;
    }
    // Such as `crm_search` for `crm.search`.
    let as_one_word = compare(&given.replace('.', ""), &known.replace('.', ""));
    (by_name - 0.1).max(as_one_word - 0.2)
}

/// A name for each tool of a group that no language spells like another's.
fn distinct_names(group: &State) -> Vec<String> {
    let mut taken = HashSet::new();
    let mut last_number: HashMap<String, usize> = HashMap::new();
    let distinct = |tool: &Tool| {
        let mut base = spell(tool.name(), Language::Shell);
        if !is_usable(&base) {
            base.insert_str(0, "tool");
        }
        let mut name = base.clone();
        while spellings(&name).iter().any(|one| taken.contains(one)) {
            let number = last_number.entry(base.clone()).or_insert(1);
            *number += 1;
            name = format!("{base}_{number}");
        }
        taken.extend(spellings(&name));
        name
    };
    group.tools.iter().map(distinct).collect()
}

/// The spellings that could mean more than one tool, or a tool and a namespace.
fn contested_names(own: &[Tool], groups: &[ToolGroup], members: &[Vec<String>]) -> HashSet<String> {
    let shown = groups.iter().filter(|group| !group.is_inline()).map(ToolGroup::namespace);
    let members = members.iter().flatten().map(String::as_str);
    let mut seen = HashSet::new();
    let mut contested = HashSet::new();
    for name in own.iter().map(Tool::name).chain(shown).chain(members) {
        for spelling in HashSet::from(spellings(name)) {
            if !seen.insert(spelling.clone()) {
                contested.insert(spelling);
            }
        }
    }
    contested
}
