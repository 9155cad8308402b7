//! A workspace's tools, by the names that guests use.

use std::collections::HashMap;

use crate::{Error, Language, Result, Tool};

#[derive(Debug, Default)]
pub(crate) struct Registry {
    tools: Vec<Tool>,
    /// The spellings of every language, which all differ between tools.
    by_spelling: HashMap<String, usize>,
}

impl Registry {
    pub(crate) fn new(tools: Vec<Tool>) -> Result<Self> {
        let mut by_spelling = HashMap::new();
        for (index, tool) in tools.iter().enumerate() {
            for spelling in Language::ALL.map(|language| tool.guest_name(language)) {
                // Python and JavaScript give such names a meaning of their own.
                if spelling.is_empty() || (spelling.starts_with("__") && spelling.ends_with("__")) {
                    return Err(Error::Invalid(format!(
                        "{:?} cannot be a tool's name",
                        tool.name()
                    )));
                }
                let owner = *by_spelling.entry(spelling.clone()).or_insert(index);
                if owner != index {
                    let first = tools[owner].name();
                    let second = tool.name();
                    return Err(Error::Invalid(format!(
                        "the tools {first:?} and {second:?} clash: a guest would call both {spelling}"
                    )));
                }
            }
        }
        Ok(Self { tools, by_spelling })
    }

    pub(crate) fn all(&self) -> &[Tool] {
        &self.tools
    }

    pub(crate) fn find(&self, spelling: &str) -> Option<&Tool> {
        self.by_spelling.get(spelling).map(|&index| &self.tools[index])
    }
}
