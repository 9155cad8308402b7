//! What one run, session or shell line owns.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::OnceCell;

use super::descriptors::Descriptors;
use super::handles::Table;
use super::quota::Usage;
use super::scratch::Scratch;
use crate::fs::{Call, Identity, MountPoint, Resolver, RunningCall};
use crate::{CallContext, Collect, Limit, Limits};

/// The scratch tree, open handles, quotas and rights of one run, session or shell line. Made by
/// [`Dispatch::scope`](crate::Dispatch::scope). Clones are the same scope.
#[derive(Clone)]
pub struct Scope(Arc<Owned>);

crate::opaque_debug!(Scope);

struct Owned {
    rights: bool,
    scratch: Scratch,
    root_mount_lacks_tmp: OnceCell<bool>,
    handles: Mutex<Table>,
    descriptors: OnceLock<Descriptors>,
    usage: Mutex<Usage>,
    context: Mutex<Option<CallContext>>,
    /// The call that is running, or that ran last.
    call: Mutex<Option<Call>>,
}

impl Scope {
    /// Without `rights`, its guests see no mount and no tool.
    pub(crate) fn new(limits: Limits, rights: bool) -> Self {
        Self::with_scratch(limits, rights, Scratch::default())
    }

    pub(crate) fn with_scratch(limits: Limits, rights: bool, scratch: Scratch) -> Self {
        Self(Arc::new(Owned {
            rights,
            scratch,
            root_mount_lacks_tmp: OnceCell::new(),
            handles: Mutex::default(),
            descriptors: OnceLock::new(),
            usage: Mutex::new(Usage::new(limits)),
            context: Mutex::default(),
            call: Mutex::default(),
        }))
    }

    /// The limits in force.
    pub fn limits(&self) -> Limits {
        self.usage().limits
    }

    /// The context of the call that is running, or that ran last.
    pub(crate) fn context(&self) -> CallContext {
        self.0.context.lock().get_or_insert_default().clone()
    }

    pub(crate) fn set_context(&self, context: CallContext) {
        *self.0.context.lock() = Some(context);
    }

    pub(crate) fn has_rights(&self) -> bool {
        self.0.rights
    }

    /// Starts the quotas afresh, for a session's next call.
    pub(crate) fn renew(&self, limits: Limits) {
        *self.usage() = Usage::new(limits);
    }

    /// Makes what its guests do from now on the work of a new call. `None` inside a call that is
    /// running, as the stages of a shell line are.
    pub(crate) fn begin_call(&self) -> Option<RunningCall> {
        let mut current = self.0.call.lock();
        let running =
            (!current.as_ref().is_some_and(Call::is_running)).then(RunningCall::default)?;
        *current = Some(running.call());
        Some(running)
    }

    pub(super) fn identity(&self) -> Identity {
        Identity(Arc::<Owned>::downgrade(&self.0))
    }

    pub(super) fn call(&self) -> Option<Call> {
        self.0.call.lock().clone()
    }

    pub(super) fn descriptors(&self) -> &Descriptors {
        self.0.descriptors.get_or_init(Descriptors::default)
    }

    /// The quotas that refused something since the last time this was asked.
    pub(crate) fn take_reached(&self) -> Vec<Limit> {
        std::mem::take(&mut self.usage().reached)
    }

    /// Starts noting which files of this kind are written.
    pub(crate) fn watch(&self, collect: Collect) {
        self.usage().written = Some((collect, Vec::new()));
    }

    pub(crate) fn take_written(&self) -> Vec<PathBuf> {
        self.usage().written.take().map(|(_, paths)| paths).unwrap_or_default()
    }

    pub(super) fn count_tool_call(&self) -> Result<Limits, Limit> {
        let mut usage = self.usage();
        usage.count_tool_call().map(|()| usage.limits)
    }

    /// Whether anything has used its scratch. If not, that is empty.
    pub fn has_scratch(&self) -> bool {
        self.0.scratch.get().is_some()
    }

    pub(super) fn scratch(&self, resolver: &Resolver) -> &MountPoint {
        self.0.scratch.get_or_make(resolver)
    }

    pub(super) fn scratch_if_made(&self) -> Option<&MountPoint> {
        self.0.scratch.get()
    }

    /// `/tmp` always exists, so it is scratch under a mount at `/` that has none.
    pub(super) async fn lacks_tmp(&self, root: &MountPoint) -> bool {
        let look = async || root.mount.stat(Path::new("tmp")).await.is_err();
        *self.0.root_mount_lacks_tmp.get_or_init(look).await
    }

    pub(super) fn handles(&self) -> MutexGuard<'_, Table> {
        self.0.handles.lock()
    }

    pub(super) fn usage(&self) -> MutexGuard<'_, Usage> {
        self.0.usage.lock()
    }
}
