//! A workspace's tools and groups, and finding what a guest names among them.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::select_all;
use parking_lot::Mutex;

use super::catalog::{Found, ToolCatalog};
use super::names::{is_usable, spellings};
use super::{GroupStatus, Tool, ToolError, ToolGroup};
use crate::offload::offload;
use crate::{Error, Language, Result, Value};

/// The tool that every guest has, unless another has its name.
const SEARCH: &str = "search_tools";
const SEARCH_HELP: &str = "search_tools(query): the stubs of the tools that match these words.";
const MAX_NAME_CHARS: usize = 200;
const SEARCH_CHARS: usize = 12_000;

#[derive(Default)]
pub(crate) struct Registry {
    own: Vec<Tool>,
    groups: Vec<ToolGroup>,
    /// Made on first use, and again after a group changes.
    catalog: Mutex<Option<Arc<ToolCatalog>>>,
}

/// What a guest has named.
pub(crate) enum Named {
    Tool(Found),
    Namespace,
    Search,
}

impl Registry {
    pub(crate) fn new(own: Vec<Tool>, groups: Vec<ToolGroup>) -> Result<Self> {
        let names: Vec<_> =
            own.iter().map(Tool::name).chain(groups.iter().map(ToolGroup::namespace)).collect();
        let mut owners = HashMap::new();
        for (index, name) in names.iter().enumerate() {
            for spelling in spellings(name) {
                if !is_usable(&spelling) {
                    return Err(Error::Invalid(format!("{name:?} cannot be a tool's name")));
                }
                let owner = *owners.entry(spelling.clone()).or_insert(index);
                if owner != index {
                    let first = names[owner];
                    return Err(Error::Invalid(format!(
                        "the tools {first:?} and {name:?} clash: a guest would call both {spelling}"
                    )));
                }
            }
        }
        Ok(Self { own, groups, catalog: Mutex::default() })
    }

    pub(crate) fn own(&self) -> &[Tool] {
        &self.own
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.own.is_empty() && self.groups.is_empty()
    }

    pub(crate) fn catalog(&self) -> Arc<ToolCatalog> {
        let mut cached = self.catalog.lock();
        let is_current = |catalog: &Arc<ToolCatalog>| {
            self.groups.iter().map(ToolGroup::version).eq(catalog.versions.iter().copied())
        };
        let current = cached.take().filter(is_current);
        cached
            .insert(current.unwrap_or_else(|| Arc::new(ToolCatalog::new(&self.own, &self.groups))))
            .clone()
    }

    /// The catalog, once no group is starting.
    pub(crate) async fn settled(&self) -> Arc<ToolCatalog> {
        for group in &self.groups {
            group.settled().await;
        }
        self.catalog()
    }

    /// Waits until `catalog` is out of date.
    pub(crate) async fn changed_since(&self, catalog: &ToolCatalog) {
        if self.groups.is_empty() {
            return std::future::pending().await;
        }
        let groups = self.groups.iter().zip(&catalog.versions);
        select_all(groups.map(|(group, &version)| Box::pin(group.changed_since(version)))).await;
    }

    /// Finds `NAME`, `NAMESPACE` or `NAMESPACE.NAME`. It waits only for the groups that could have it.
    pub(crate) async fn find(&self, path: &str, language: Language) -> Result<Named, ToolError> {
        let catalog = self.catalog();
        match catalog.position(path) {
            // A plain name that one group has may yet be contested by a group that is starting.
            Some(at) if at < self.own.len() || catalog.unready().is_empty() => {
                Ok(Named::Tool(Found(catalog, at)))
            }
            _ => Box::pin(self.find_patiently(path, language)).await,
        }
    }

    async fn find_patiently(&self, path: &str, language: Language) -> Result<Named, ToolError> {
        let first = path.split('.').next().unwrap_or(path).replace('-', "_");
        let group = self.groups.iter().find(|it| spellings(it.namespace()).contains(&first));
        let is_namespace = group.is_some() && !path.contains('.');
        let catalog = match group {
            Some(group) if is_namespace && !group.is_inline() => return Ok(Named::Namespace),
            Some(group) if !is_namespace => {
                group.settled().await;
                if let GroupStatus::Failed(reason) = group.status() {
                    return Err(ToolError::new(format!("{first} has no tools: {reason}")));
                }
                self.catalog()
            }
            _ => self.settled().await,
        };
        match catalog.position(path) {
            Some(at) => Ok(Named::Tool(Found(catalog, at))),
            None if is_namespace => Ok(Named::Namespace),
            None if path == SEARCH => Ok(Named::Search),
            None => {
                let path: String = path.chars().take(MAX_NAME_CHARS).collect();
                Err(ToolError::new(offload(move || catalog.explain_missing(&path, language)).await))
            }
        }
    }

    /// The help of the tool at `path`, or `None` if that is a namespace.
    pub(crate) async fn help(
        &self,
        path: &str,
        language: Language,
    ) -> Result<Option<String>, ToolError> {
        Ok(match self.find(path, language).await? {
            Named::Tool(entry) => Some(entry.help(language).into()),
            Named::Search => Some(SEARCH_HELP.into()),
            Named::Namespace => None,
        })
    }

    /// A guest's call of [`SEARCH`].
    pub(crate) async fn search(&self, args: Value, language: Language) -> Result<Value, ToolError> {
        let query = match &args["query"] {
            Value::String(query) => query.clone(),
            _ => return Err(ToolError::new(format!("{SEARCH} takes a string, `query`"))),
        };
        let catalog = self.settled().await;
        let search = move || catalog.search(&query, language, SEARCH_CHARS);
        Ok(offload(search).await.into())
    }
}
