//! What a scope has used of its limits.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Dispatch, Files, Scope};
use crate::fs::{Author, Call, Errno, FsResult, Identity, Mount, MountPoint};
use crate::{Collect, Limit, Limits};

/// What a new entry is assumed to take in a tree that is held in memory.
const ENTRY_BYTES: u64 = 512;

pub(super) struct Usage {
    pub(super) limits: Limits,
    pub(super) reached: Vec<Limit>,
    /// The files of interest that were written, if any kind is of interest.
    pub(super) written: Option<(Collect, Vec<PathBuf>)>,
    disk_growth: u64,
    files_created: u64,
    tool_calls: u64,
}

impl Usage {
    pub(super) fn new(limits: Limits) -> Self {
        Self {
            limits,
            reached: Vec::new(),
            written: None,
            disk_growth: 0,
            files_created: 0,
            tool_calls: 0,
        }
    }

    pub(super) fn count_tool_call(&mut self) -> Result<(), Limit> {
        if self.tool_calls >= self.limits.tool_calls {
            return Err(Limit::ToolCalls(self.limits.tool_calls));
        }
        self.tool_calls += 1;
        Ok(())
    }

    pub(super) fn note_written(&mut self, path: &Path) {
        if let Some((collect, paths)) = &mut self.written {
            collect.note(path, paths);
        }
    }

    /// An errno has no room for a limit's message, so that is kept for the end of the run.
    pub(super) fn refuse<T>(&mut self, limit: Limit, errno: Errno) -> FsResult<T> {
        if !self.reached.contains(&limit) {
            self.reached.push(limit);
        }
        Err(errno)
    }
}

impl Files {
    /// The tree of `point`, to change it. An overlay learns who does, and applies the limit on
    /// memory itself, since only it knows what a change has to copy.
    pub(super) fn tree(&self, point: &MountPoint) -> Arc<dyn Mount> {
        let Some(overlay) = point.overlay() else { return point.mount.clone() };
        let author = ScopeAuthor { dispatch: self.dispatch.clone(), scope: self.scope.clone() };
        overlay.view(Some(Arc::new(author)))
    }

    /// Does `change`, which adds `bytes` to `point`, if the quota has room for all of them.
    pub(super) async fn grow<T>(
        &self,
        point: &MountPoint,
        bytes: u64,
        change: impl Future<Output = FsResult<T>>,
    ) -> FsResult<T> {
        if point.overlay().is_some() {
            return change.await;
        } else if point.mount.held_bytes().is_some() {
            let _racing_runs_wait = self.dispatch.lock().await;
            check_held(&self.dispatch, &self.scope, bytes)?;
            return change.await;
        }
        {
            let mut usage = self.scope.usage();
            let limit = usage.limits.disk_growth;
            if bytes > limit.saturating_sub(usage.disk_growth) {
                return usage.refuse(Limit::DiskGrowth(limit), Errno::ENOSPC);
            }
            usage.disk_growth += bytes;
        }
        change.await.inspect_err(|_| self.shrink(point, bytes))
    }

    /// False if `point` is an overlay that has no room for `bytes` more.
    pub(super) fn may_fit(&self, point: &MountPoint, bytes: u64) -> bool {
        point.overlay().is_none() || check_held(&self.dispatch, &self.scope, bytes).is_ok()
    }

    /// Gives back bytes that were freed on `point`.
    pub(super) fn shrink(&self, point: &MountPoint, bytes: u64) {
        if point.mount.held_bytes().is_none() {
            let mut usage = self.scope.usage();
            usage.disk_growth = usage.disk_growth.saturating_sub(bytes);
        }
    }

    /// Does `change`, which makes an entry on `point`, if the quotas have room for one more.
    pub(super) async fn create<T>(
        &self,
        point: &MountPoint,
        change: impl Future<Output = FsResult<T>>,
    ) -> FsResult<T> {
        {
            let mut usage = self.scope.usage();
            let limit = usage.limits.files_created;
            if usage.files_created >= limit {
                return usage.refuse(Limit::FilesCreated(limit), Errno::EDQUOT);
            }
        }
        if point.mount.held_bytes().is_some() {
            check_held(&self.dispatch, &self.scope, ENTRY_BYTES)?;
        }
        let made = change.await?;
        self.scope.usage().files_created += 1;
        Ok(made)
    }
}

fn check_held(dispatch: &Dispatch, scope: &Scope, more: u64) -> FsResult<()> {
    let points = dispatch.resolver().mounts().iter().chain(scope.scratch_if_made());
    let held: u64 = points.filter_map(|point| point.mount.held_bytes()).sum();
    let mut usage = scope.usage();
    let limit = usage.limits.held_bytes;
    if more > limit.saturating_sub(held) {
        return usage.refuse(Limit::HeldBytes(limit), Errno::ENOSPC);
    }
    Ok(())
}

struct ScopeAuthor {
    dispatch: Dispatch,
    scope: Scope,
}

impl Author for ScopeAuthor {
    fn call(&self) -> Option<Call> {
        self.scope.call()
    }

    fn identity(&self) -> Identity {
        self.scope.identity()
    }

    fn check_room(&self, bytes: u64) -> FsResult<()> {
        check_held(&self.dispatch, &self.scope, bytes)
    }
}
