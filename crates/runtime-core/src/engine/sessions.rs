//! A runtime's table of sessions.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;

use super::Capacity;
use crate::fs::Files;
use crate::{Env, Limit, Scope, SessionId};

/// Locked for the length of a call, so that calls queue in order.
pub(super) type Shared<G> = Arc<tokio::sync::Mutex<Session<G>>>;

pub(super) struct Session<G> {
    /// Outlives a reset, so scratch files do too.
    pub(super) scope: Scope,
    /// Taken out during a call, so that a dropped call drops the guest.
    pub(super) live: Option<Live<G>>,
    /// A guest was started, and nobody has been told that it is gone.
    pub(super) expected_alive: bool,
    _place: OwnedSemaphorePermit,
}

/// A session's guest, and what its last call asked for.
pub(super) struct Live<G> {
    pub(super) guest: Option<G>,
    pub(super) files: Arc<Files>,
    pub(super) env: Option<Env>,
    pub(super) cwd: Option<PathBuf>,
}

pub(super) struct Sessions<G>(Mutex<HashMap<SessionId, Shared<G>>>);

impl<G> Default for Sessions<G> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<G> Sessions<G> {
    pub(super) fn get_or_open(
        &self,
        id: &SessionId,
        capacity: &Capacity,
        scope: impl FnOnce() -> Scope,
    ) -> Result<Shared<G>, Limit> {
        let mut table = self.0.lock();
        if let Some(session) = table.get(id) {
            return Ok(session.clone());
        }
        let place = capacity.sessions.clone().try_acquire_owned();
        let place = place.map_err(|_| Limit::Sessions(capacity.limits.sessions))?;
        let session = Session { scope: scope(), live: None, expected_alive: false, _place: place };
        Ok(table.entry(id.clone()).or_insert(Arc::new(session.into())).clone())
    }

    /// Without the session of a policy script.
    pub(super) fn ids(&self) -> Vec<SessionId> {
        self.0.lock().keys().filter(|id| **id != SessionId::POLICY).cloned().collect()
    }

    pub(super) fn remove(&self, id: &SessionId) -> Option<Shared<G>> {
        self.0.lock().remove(id)
    }

    pub(super) fn remove_all(&self) -> Vec<Shared<G>> {
        self.0.lock().drain().map(|(_, session)| session).collect()
    }
}
