//! Tools that share a namespace, and that may arrive or change while a workspace runs.

use std::fmt;
use std::sync::Arc;

use tokio::sync::watch;

use crate::Tool;

const MAX_REMARKS_CHARS: usize = 600;

/// Tools that guests call as `tools.NAMESPACE.NAME`, such as those of one server. They can be
/// replaced at any time. Clones are the same group, and many workspaces may have it.
///
/// ```
/// use runtime_core::{Language, Tool, ToolGroup, Value, Workspace};
///
/// let crm = ToolGroup::new("crm");
/// let workspace = Workspace::builder().tool_group(crm.clone()).build()?;
/// crm.set([Tool::new("ping", "", serde_json::json!({}), async |_| Ok(Value::Null))]);
/// assert_eq!(workspace.tool_catalog().paths(Language::Python), ["crm.ping"]);
/// # Ok::<_, runtime_core::Error>(())
/// ```
#[derive(Clone)]
pub struct ToolGroup {
    namespace: Arc<str>,
    is_inline: bool,
    state: watch::Sender<State>,
}

#[derive(Clone, Default)]
pub(super) struct State {
    /// Counts the changes.
    pub(super) version: u64,
    pub(super) tools: Arc<[Tool]>,
    pub(super) status: GroupStatus,
    pub(super) remarks: Arc<str>,
}

/// Whether a [`ToolGroup`] has its tools.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum GroupStatus {
    /// Not yet. A guest that uses the group waits for them.
    #[default]
    Starting,
    /// It has them.
    Ready,
    /// It has none, for this reason, which a guest that uses the group is told.
    Failed(String),
}

impl ToolGroup {
    /// A group whose tools are yet to be [set](Self::set). Policy knows each as `NAMESPACE.NAME`.
    pub fn new(namespace: &str) -> Self {
        Self { namespace: namespace.into(), is_inline: false, state: watch::Sender::default() }
    }

    /// Shows its tools beside the workspace's own, and uses the namespace only for those whose name
    /// is taken. Policy knows each by its plain name.
    #[must_use]
    pub fn inline(self) -> Self {
        Self { is_inline: true, ..self }
    }

    /// Its namespace, as it was given.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Replaces its tools. Of two that guests would spell alike, the later gets a number.
    pub fn set(&self, tools: impl IntoIterator<Item = Tool>) {
        self.replace(tools.into_iter().collect(), GroupStatus::Ready);
    }

    /// Says what holds for all its tools, as a server's instructions do. The first 600 characters
    /// are shown with their stubs.
    pub fn set_remarks(&self, remarks: &str) {
        let words = remarks.split_whitespace().collect::<Vec<_>>().join(" ");
        let remarks: String = words.chars().take(MAX_REMARKS_CHARS).collect();
        self.state.send_modify(|state| {
            state.version += 1;
            state.remarks = remarks.into();
        });
    }

    /// Leaves it with no tools, because of `reason`.
    pub fn fail(&self, reason: impl Into<String>) {
        self.replace(Arc::default(), GroupStatus::Failed(reason.into()));
    }

    /// Whether it has its tools.
    pub fn status(&self) -> GroupStatus {
        self.state.borrow().status.clone()
    }

    /// Waits until it is no longer [starting](GroupStatus::Starting).
    pub async fn settled(&self) {
        self.state.subscribe().wait_for(|state| state.status != GroupStatus::Starting).await.ok();
    }

    pub(super) async fn changed_since(&self, version: u64) {
        self.state.subscribe().wait_for(|state| state.version != version).await.ok();
    }

    pub(super) fn is_inline(&self) -> bool {
        self.is_inline
    }

    pub(super) fn version(&self) -> u64 {
        self.state.borrow().version
    }

    pub(super) fn state(&self) -> State {
        self.state.borrow().clone()
    }

    fn replace(&self, tools: Arc<[Tool]>, status: GroupStatus) {
        self.state.send_modify(|state| {
            state.version += 1;
            state.tools = tools;
            state.status = status;
        });
    }
}

impl fmt::Debug for ToolGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ToolGroup").field(&self.namespace).field(&self.status()).finish()
    }
}
