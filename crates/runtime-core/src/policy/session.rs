//! Live session variables, behind the `pre_session` hook.

use std::sync::Arc;

use super::{Hook, Policy, Verdict, ask};
use crate::{CallContext, Env};

/// The variables of a live session. Every write passes [`Policy::pre_session`].
#[derive(Clone)]
pub struct SessionView {
    policy: Option<Arc<dyn Policy>>,
    context: CallContext,
    variables: Env,
}

crate::opaque_debug!(SessionView);

impl SessionView {
    pub(crate) fn new(policy: Option<Arc<dyn Policy>>, context: CallContext) -> Self {
        Self { policy, context, variables: Env::new() }
    }

    /// Starts from variables that the host itself chose, which policy is not asked about.
    #[must_use]
    pub fn starting_with(self, variables: Env) -> Self {
        Self { variables, ..self }
    }

    /// The variables as policy has allowed them.
    pub fn variables(&self) -> &Env {
        &self.variables
    }

    /// Sets a variable, or unsets it with `None`. If that is denied, it stays as it was.
    pub async fn set(&mut self, key: &str, value: Option<&str>) -> Verdict {
        if self.variables.get(key).map(String::as_str) == value {
            return Verdict::Allow;
        }
        if let Some(policy) = &self.policy
            && policy.governs(Hook::PreSession).await
            && let Verdict::Deny(reason) =
                ask(policy.pre_session_in(&self.context, key, value)).await
        {
            tracing::warn!(target: "runpen::denied", hook = "pre_session", key, reason);
            return Verdict::Deny(reason);
        }
        match value {
            Some(value) => self.variables.insert(key.into(), value.into()),
            None => self.variables.remove(key),
        };
        Verdict::Allow
    }
}
