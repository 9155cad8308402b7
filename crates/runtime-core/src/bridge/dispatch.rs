//! A runtime's access to its workspace's files and tools.

use std::sync::Arc;

use super::{Files, Scope};
use crate::fs::Resolver;
use crate::policy::{Hook, Operation, Policy, Target, Verdict};
use crate::tools::{Named, Registry};
use crate::{Language, Limits, SessionView, Tool, ToolError, Value, ValueBudget, Wording};

/// File operations and tool calls, under the workspace's modes, quotas and policy. Cheap to clone.
/// The default belongs to no workspace, and has scratch only.
#[derive(Clone, Default)]
pub struct Dispatch(Arc<Shared>);

crate::opaque_debug!(Dispatch);

#[derive(Default)]
struct Shared {
    resolver: Resolver,
    tools: Registry,
    policy: Option<Arc<dyn Policy>>,
    wording: Wording,
    /// Held from a check until the change that it allowed, where concurrent runs could race it.
    guard: tokio::sync::Mutex<()>,
}

/// What an operation does to its target.
#[derive(Clone, Copy)]
pub(super) enum Effect<'a> {
    Read,
    Write,
    /// It calls a tool with these arguments.
    Call(&'a Value),
}

impl Dispatch {
    pub(crate) fn new(
        resolver: Resolver,
        tools: Registry,
        policy: Option<Arc<dyn Policy>>,
        wording: Wording,
    ) -> Self {
        Self(Arc::new(Shared { resolver, tools, policy, wording, guard: Default::default() }))
    }

    /// Makes the scope of one run, session or shell line.
    pub fn scope(&self, limits: Limits) -> Scope {
        Scope::new(limits, true)
    }

    /// The file namespace of one guest in `scope`, starting in `/tmp`.
    pub fn files(&self, scope: &Scope) -> Files {
        Files::new(self.within(scope), scope.clone())
    }

    /// The workspace's mounts.
    pub fn resolver(&self) -> &Resolver {
        &self.0.resolver
    }

    /// The workspace's own tools, without those of its groups.
    pub fn tools(&self) -> &[Tool] {
        self.0.tools.own()
    }

    pub(crate) fn registry(&self) -> &Registry {
        &self.0.tools
    }

    /// The variables of a session in `scope`, whose changes policy is asked about.
    pub fn session_view(&self, scope: &Scope) -> SessionView {
        SessionView::new(self.0.policy.clone(), scope.context())
    }

    pub(crate) fn wording(&self) -> Wording {
        self.0.wording
    }

    /// Whether a policy wants to be asked at `hook`.
    pub async fn governs(&self, hook: Hook) -> bool {
        self.policy_at(hook).await.is_some()
    }

    /// Calls the tool that a guest spells `name`.
    ///
    /// # Errors
    ///
    /// If there is no such tool, its schema or the policy refuses the arguments, a limit is
    /// reached, or the tool fails.
    pub async fn call_tool(
        &self,
        scope: &Scope,
        name: &str,
        args: Value,
    ) -> Result<Value, ToolError> {
        self.within(scope).call_tool_from(Language::Python, scope, name, args).await
    }

    /// The same on a dispatch that is already [`Self::within`] `scope`.
    pub(crate) async fn call_tool_from(
        &self,
        language: Language,
        scope: &Scope,
        name: &str,
        args: Value,
    ) -> Result<Value, ToolError> {
        let named = self.0.tools.find(name, language).await?;
        if args.as_map().is_none() {
            return Err(ToolError::new(format!("the arguments of {name} must be a map")));
        }
        let limits = scope.count_tool_call().map_err(ToolError::new)?;
        let entry = match named {
            Named::Tool(entry) => entry,
            Named::Search => return Box::pin(self.0.tools.search(args, language)).await,
            Named::Namespace => {
                return Err(ToolError::new(format!("{name} is a namespace: call {name}.TOOL")));
            }
        };
        let tool = &entry.tool;
        // First, so that policy can rely on the arguments' shape.
        let args = tool.check(args).await?;
        let target = Target::Tool(&entry.policy_name);
        let verdict = self.pre_op(scope, "call", target, Effect::Call(&args));
        if let Verdict::Deny(reason) = verdict.await {
            return Err(ToolError::new(format!("EACCES: denied by policy: {reason}")));
        }
        let value = tool.call(args, scope.context()).await?;
        ValueBudget::new(&limits).value(&value).map_err(ToolError::new)?;
        Ok(value)
    }

    /// What a guest in `scope` reaches: this workspace, or nothing.
    pub(crate) fn within(&self, scope: &Scope) -> Self {
        if scope.has_rights() { self.clone() } else { Self::default() }
    }

    pub(crate) async fn policy_at(&self, hook: Hook) -> Option<&dyn Policy> {
        let policy = self.0.policy.as_deref()?;
        policy.governs(hook).await.then_some(policy)
    }

    pub(super) async fn pre_op(
        &self,
        scope: &Scope,
        op: &'static str,
        target: Target<'_>,
        effect: Effect<'_>,
    ) -> Verdict {
        let write = matches!(effect, Effect::Write);
        let verdict = match self.policy_at(Hook::PreOp).await {
            Some(policy) => {
                let args = if let Effect::Call(args) = effect { Some(args) } else { None };
                let operation = Operation { op, target, write, args, context: &scope.context() };
                Box::pin(crate::policy::ask(policy.pre_op(operation))).await
            }
            None => Verdict::Allow,
        };
        match &verdict {
            Verdict::Allow => tracing::debug!(target: "runpen::op", op, %target, write),
            Verdict::Deny(reason) => {
                tracing::warn!(target: "runpen::denied", hook = "pre_op", op, %target, reason);
            }
        }
        verdict
    }

    pub(super) async fn lock(&self) -> tokio::sync::MutexGuard<'_, ()> {
        self.0.guard.lock().await
    }
}
