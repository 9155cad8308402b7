//! A workspace's settings, checked together at build.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::Workspace;
use super::admission::Shared;
use super::member::Member;
use crate::detect::Syntax;
use crate::fs::{ChangeStore, Group, Mode, Mount, MountPoint, Resolver};
use crate::policy::{FunctionPolicy, Policy, Script};
use crate::tools::Registry;
use crate::{
    Dialect, Dispatch, Env, Language, LanguageRuntime, Limits, Result, Tool, ToolGroup, Wording,
};

/// The settings of a [`Workspace`].
///
/// ```
/// use runtime_core::fs::{MemoryMount, Mode};
/// use runtime_core::{Limits, Workspace};
///
/// let workspace = Workspace::builder()
///     .mount("/w", MemoryMount::new(), Mode::ReadWrite)
///     .limits(Limits::default().memory(64 << 20))
///     .build()?;
/// assert_eq!(workspace.mounts().len(), 1);
/// # Ok::<_, runtime_core::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct WorkspaceBuilder {
    runtimes: Vec<Arc<dyn LanguageRuntime>>,
    mounts: Vec<MountPoint>,
    store: Option<ChangeStore>,
    tools: Vec<Tool>,
    tool_groups: Vec<ToolGroup>,
    policy: Option<Arc<dyn Policy>>,
    script: Option<(Syntax, String)>,
    limits: Limits,
    env: Env,
    cwd: Option<PathBuf>,
    hints: HashMap<Language, String>,
    wording: Wording,
}

impl WorkspaceBuilder {
    /// Adds a runtime. The first of each language is the one that runs it.
    pub fn runtime(self, runtime: impl LanguageRuntime + 'static) -> Self {
        self.shared_runtime(Arc::new(runtime))
    }

    /// Adds a runtime that is already behind an `Arc`.
    pub fn shared_runtime(mut self, runtime: Arc<dyn LanguageRuntime>) -> Self {
        self.runtimes.push(runtime);
        self
    }

    /// Mounts a tree at a guest path.
    pub fn mount(self, path: impl Into<PathBuf>, mount: impl Mount, mode: Mode) -> Self {
        self.shared_mount(path, Arc::new(mount), mode)
    }

    /// Mounts a tree that is already behind an `Arc`.
    pub fn shared_mount(
        mut self,
        path: impl Into<PathBuf>,
        mount: Arc<dyn Mount>,
        mode: Mode,
    ) -> Self {
        self.mounts.push(MountPoint::new(path, mount, mode));
        self
    }

    /// Saves the overlays' changes in `store`, as one change set, before each call returns. It is
    /// also the journal that lets a commit be finished after a kill.
    pub fn change_store(mut self, store: ChangeStore) -> Self {
        self.store = Some(store);
        self
    }

    /// Registers a tool.
    pub fn tool(mut self, tool: Tool) -> Self {
        self.tools.push(tool);
        self
    }

    /// Registers a group of tools, which may arrive and change later.
    pub fn tool_group(mut self, group: ToolGroup) -> Self {
        self.tool_groups.push(group);
        self
    }

    /// Sets the policy.
    pub fn policy(self, policy: impl Policy) -> Self {
        self.shared_policy(Arc::new(policy))
    }

    /// Sets a policy that is already behind an `Arc`.
    pub fn shared_policy(mut self, policy: Arc<dyn Policy>) -> Self {
        self.policy = Some(policy);
        self.script = None;
        self
    }

    /// Sets the policy to a script that defines any of the hooks of [`Policy`] as functions of one
    /// map. It runs on the first evaluator of its language that has reach
    /// [`Workspace`](crate::Reach::Workspace), with no mounts and no tools. If it cannot run, or
    /// defines no hook, everything is denied.
    pub fn policy_script(
        mut self,
        language: Language,
        dialect: Dialect,
        code: impl Into<String>,
    ) -> Self {
        self.script = Some(((language, dialect), code.into()));
        self
    }

    /// Sets the limits of every call. A call can change some of them.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Gives every guest an environment variable.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.insert(name.into(), value.into());
        self
    }

    /// Sets the working directory of a call that sets none. Default: the first mount, else `/tmp`.
    pub fn cwd(mut self, cwd: impl Into<PathBuf>) -> Self {
        self.cwd = Some(cwd.into());
        self
    }

    /// Says what to add, for the message of a call in a language that has no runtime.
    pub fn missing_runtime_hint(mut self, language: Language, hint: impl Into<String>) -> Self {
        self.hints.insert(language, hint.into());
        self
    }

    /// For a front end: its own names for the settings that notices in a call's output mention.
    pub fn wording(mut self, wording: Wording) -> Self {
        self.wording = wording;
        self
    }

    /// Checks the mounts and the tools' names, and attaches the runtimes.
    ///
    /// # Errors
    ///
    /// If a mount's path is not absolute or is used twice, a tool's name or schema is invalid, or a
    /// runtime belongs to another workspace.
    pub fn build(self) -> Result<Workspace> {
        let Self {
            runtimes,
            mounts,
            store,
            tools,
            tool_groups,
            policy,
            script,
            limits,
            env,
            cwd,
            hints,
            wording,
        } = self;
        let script = script.map(|(syntax, code)| {
            Arc::new(FunctionPolicy(Script::new(syntax, code, &runtimes))) as _
        });
        let policy = script.or(policy);
        let resolver = Resolver::new(mounts)?;
        let tools = Registry::new(tools, tool_groups)?;
        let dispatch = Dispatch::new(resolver.clone(), tools, policy, wording);
        for runtime in &runtimes {
            runtime.attach(dispatch.clone(), resolver.clone())?;
        }
        let cwd = cwd.or_else(|| resolver.mounts().first().map(|first| first.path.clone()));
        let overlays = Group::join(resolver.mounts(), store.as_ref());
        let scratches = Default::default();
        let shared =
            Arc::new(Shared { runtimes, dispatch, overlays, scratches, limits, env, cwd, hints });
        let members =
            (0..shared.runtimes.len()).map(|index| Member::new(shared.clone(), index)).collect();
        Ok(Workspace { shared, members })
    }
}

impl fmt::Debug for WorkspaceBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WorkspaceBuilder")
            .field("mounts", &self.mounts)
            .field("tools", &self.tools)
            .finish_non_exhaustive()
    }
}
