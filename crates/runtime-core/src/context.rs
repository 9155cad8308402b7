//! What tools and policy hooks are told about the call that they serve.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use tokio_util::sync::DropGuard;

use crate::{CallOptions, CancellationToken, SessionId};

/// The run or evaluation that a [tool](crate::Tool::with_context) or a
/// [policy hook](crate::policy::Policy) is serving. The stages of a shell line have the line's.
/// Cheap to clone.
///
/// ```
/// use runtime_core::{CallContext, EvalArgs, Tool, ToolError};
///
/// struct User(String);
///
/// let whoami = Tool::with_context("whoami", "", serde_json::json!({}), async |_, call: CallContext| {
///     let User(name) = call.data().ok_or(ToolError::new("nobody is signed in"))?;
///     Ok(name.as_str().into())
/// });
/// let call = EvalArgs::new("import tools; tools.whoami()").data(User("ada".into()));
/// ```
#[derive(Clone, Default)]
pub struct CallContext(Arc<Shared>);

#[derive(Default)]
struct Shared {
    session: Option<SessionId>,
    data: Option<Arc<dyn Any + Send + Sync>>,
    deadline: OnceLock<Instant>,
    ended: CancellationToken,
}

impl CallContext {
    /// The context of a new call, whose token the guard cancels.
    pub(crate) fn begin(session: Option<SessionId>, options: &CallOptions) -> (Self, DropGuard) {
        let ended = options.cancel.as_ref().map(CancellationToken::child_token).unwrap_or_default();
        Self::with(session, options.data.clone(), ended)
    }

    /// The context of a further call with the same session and data.
    pub(crate) fn again(&self) -> (Self, DropGuard) {
        Self::with(self.0.session.clone(), self.0.data.clone(), CancellationToken::new())
    }

    fn with(
        session: Option<SessionId>,
        data: Option<Arc<dyn Any + Send + Sync>>,
        ended: CancellationToken,
    ) -> (Self, DropGuard) {
        let guard = ended.clone().drop_guard();
        (Self(Arc::new(Shared { session, data, deadline: OnceLock::new(), ended })), guard)
    }

    /// The first deadline stands, so a stage does not move its line's.
    pub(crate) fn set_deadline(&self, deadline: Instant) {
        self.0.deadline.get_or_init(|| deadline);
    }

    /// The call's session, if it is in one.
    pub fn session(&self) -> Option<&SessionId> {
        self.0.session.as_ref()
    }

    /// The application's own [data](crate::CallOptions::data) for the call, if it is a `T`.
    pub fn data<T: Any>(&self) -> Option<&T> {
        self.0.data.as_deref()?.downcast_ref()
    }

    /// When the call times out. `None` until it leaves the queue, so for `route` and `pre_command`.
    pub fn deadline(&self) -> Option<Instant> {
        self.0.deadline.get().copied()
    }

    /// A token that is cancelled when the call is, and when it ends in any other way. A tool's own
    /// future is dropped then, so this is for work that the tool has handed to another task.
    pub fn cancellation(&self) -> CancellationToken {
        self.0.ended.child_token()
    }
}

impl fmt::Debug for CallContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallContext")
            .field("session", &self.session())
            .field("deadline", &self.deadline())
            .finish_non_exhaustive()
    }
}
