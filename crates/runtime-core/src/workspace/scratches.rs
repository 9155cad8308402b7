//! The scratch tree of each session, which all its languages share.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::SessionId;
use crate::bridge::Scratch;

#[derive(Default)]
pub(super) struct Scratches(Mutex<HashMap<SessionId, Scratch>>);

impl Scratches {
    pub(super) fn of(&self, id: &SessionId) -> Scratch {
        let mut all = self.0.lock();
        all.get(id).cloned().unwrap_or_else(|| all.entry(id.clone()).or_default().clone())
    }

    pub(super) fn ids(&self) -> Vec<SessionId> {
        self.0.lock().keys().cloned().collect()
    }

    pub(super) fn remove(&self, id: &SessionId) {
        self.0.lock().remove(id);
    }

    pub(super) fn clear(&self) {
        self.0.lock().clear();
    }

    /// For a session that one runtime has closed, and another may still have.
    pub(super) fn remove_unless_shared(&self, id: &SessionId) {
        let mut all = self.0.lock();
        if all.get(id).is_some_and(|scratch| !scratch.is_shared()) {
            all.remove(id);
        }
    }

    /// Drops those of sessions that were refused.
    pub(super) fn forget_unused(&self) {
        self.0.lock().retain(|_, scratch| scratch.is_shared() || scratch.get().is_some());
    }
}
