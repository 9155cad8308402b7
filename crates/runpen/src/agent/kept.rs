//! Output that was cut from a reply, kept whole in a file.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use runtime_core::fs::Files;
use runtime_core::{SessionId, Workspace};

use crate::front_end::is_mounted;

/// How much is held for calls that had no session, and so no scratch to keep it in.
const MAX_HELD_BYTES: usize = 64 << 20;
const MAX_HELD_FILES: usize = 64;

#[derive(Default)]
pub(super) struct Kept {
    last_number: AtomicU64,
    /// By file name, oldest first. A later call gets those that its code names.
    held: Mutex<VecDeque<(String, Arc<[u8]>)>>,
}

pub(super) struct Named(Vec<(String, Arc<[u8]>)>);

impl Kept {
    /// Gives the path, unless scratch has no room, or `/tmp` is a folder of the user's.
    pub(super) async fn keep(
        &self,
        suffix: &str,
        content: &[u8],
        workspace: &Workspace,
        session: Option<SessionId>,
    ) -> Option<String> {
        let name = format!("output-{}.{suffix}", self.last_number.fetch_add(1, Relaxed) + 1);
        let path = format!("/tmp/{name}");
        if is_mounted(workspace, path.as_ref()) {
            return None;
        } else if let Some(id) = session {
            return write(&workspace.session_files(&id), &path, content).await.then_some(path);
        }
        let mut held = self.held.lock();
        held.push_back((name, content.into()));
        let bytes =
            |held: &VecDeque<(_, Arc<[u8]>)>| held.iter().map(|it| it.1.len()).sum::<usize>();
        while held.len() > MAX_HELD_FILES || bytes(&held) > MAX_HELD_BYTES {
            held.pop_front();
        }
        Some(path)
    }

    /// The held files whose names are in `texts`.
    pub(super) fn named_in<'t>(
        &self,
        texts: impl Iterator<Item = &'t str> + Clone,
    ) -> Option<Named> {
        let held = self.held.lock();
        let is_named = |(name, _): &&(String, _)| texts.clone().any(|text| text.contains(name));
        let named: Vec<_> = held.iter().filter(is_named).cloned().collect();
        (!named.is_empty()).then_some(Named(named))
    }
}

impl Named {
    pub(super) async fn put_in(self, files: &Files) {
        for (name, content) in self.0 {
            write(files, &format!("/tmp/{name}"), &content).await;
        }
    }
}

/// Never over a file of the guest's.
async fn write(files: &Files, path: &str, content: &[u8]) -> bool {
    if files.lstat(path).await.is_ok() {
        return false;
    }
    let is_written = files.write_file(path, content).await.is_ok();
    if !is_written {
        files.remove_file(path).await.ok();
    }
    is_written
}
