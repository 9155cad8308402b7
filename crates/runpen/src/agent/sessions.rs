//! An agent's sessions, bounded in number and in idle time.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Once, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use runtime_core::detect::Syntax;
use runtime_core::{SessionId, Workspace};
use tokio::sync::{OnceCell, OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock};
use tokio::time::Instant;

const NAME_BYTES: usize = 256;
/// How many closed sessions are remembered, to tell whoever comes back to one.
const MAX_REMEMBERED: usize = 4096;

pub(super) struct Sessions {
    workspace: Workspace,
    max_live: usize,
    idle: Duration,
    table: Mutex<Table>,
    /// Shared by each call, and by each session while it closes.
    in_use: Arc<RwLock<()>>,
    stopped: OnceCell<OwnedRwLockWriteGuard<()>>,
    expiring: Once,
}

#[derive(Default)]
struct Table {
    live: HashMap<String, Live>,
    /// The names of the sessions that the model did not close itself, and why they were closed.
    closed: VecDeque<(String, String)>,
}

struct Live {
    id: SessionId,
    syntax: Option<Syntax>,
    calls: usize,
    used: Instant,
}

/// One call's use of a session, or of none.
pub(super) struct Turn<'a> {
    sessions: &'a Sessions,
    name: Option<&'a str>,
    /// Without a name, this is a throwaway session.
    id: Option<SessionId>,
    notice: Option<String>,
    _in_use: OwnedRwLockReadGuard<()>,
}

/// Each life of a session has an id of its own, so closing one never races its successor. It is
/// random, so that no session of the application's has it.
fn new_id() -> SessionId {
    format!("agent-{:016x}", RandomState::new().hash_one(())).into()
}

impl Sessions {
    pub(super) fn new(workspace: Workspace, max_live: usize, idle: Duration) -> Arc<Self> {
        Arc::new(Self {
            workspace,
            max_live,
            idle,
            table: Mutex::default(),
            in_use: Arc::default(),
            stopped: OnceCell::new(),
            expiring: Once::new(),
        })
    }

    pub(super) fn enter<'a>(
        self: &'a Arc<Self>,
        name: Option<&'a str>,
        reset: bool,
    ) -> Result<Turn<'a>, String> {
        let in_use = self.in_use.clone().try_read_owned().map_err(|_| "the sandbox is closed")?;
        let mut turn = Turn { sessions: self, name, id: None, notice: None, _in_use: in_use };
        let Some(name) = name else { return Ok(turn) };
        if name.len() > NAME_BYTES {
            return Err(format!("a session's name can have at most {NAME_BYTES} bytes"));
        }
        self.expiring
            .call_once(|| drop(tokio::spawn(expire_idle(Arc::downgrade(self), self.idle))));
        let mut table = self.table.lock();
        if reset && let Some(old) = table.live.remove(name) {
            self.close(old.id);
        }
        if !table.live.contains_key(name) {
            self.make_room(&mut table)?;
            let closed = table.closed.iter().position(|(closed, _)| closed == name);
            turn.notice = closed.and_then(|at| table.closed.remove(at)).map(|(_, why)| why);
            let live = Live { id: new_id(), syntax: None, calls: 0, used: Instant::now() };
            table.live.insert(name.into(), live);
        }
        if reset {
            turn.notice = Some("as you asked".into());
        }
        if let Some(live) = table.live.get_mut(name) {
            live.calls += 1;
            turn.id = Some(live.id.clone());
        }
        Ok(turn)
    }

    /// Waits for the calls and closings that are under way, and refuses any more.
    pub(super) async fn wait_until_unused(&self) {
        self.stopped.get_or_init(|| self.in_use.clone().write_owned()).await;
    }

    fn make_room(&self, table: &mut Table) -> Result<(), String> {
        if table.live.len() >= self.max_live {
            let idle = table.live.iter().filter(|(_, live)| live.calls == 0);
            let oldest = idle.min_by_key(|(_, live)| live.used).map(|(name, _)| name.clone());
            let limit = format!("at most {} sessions live at once", self.max_live);
            let oldest = oldest.ok_or_else(|| format!("every session is busy, and {limit}"))?;
            self.retire(table, oldest, format!("because {limit}"));
        }
        Ok(())
    }

    fn retire(&self, table: &mut Table, name: String, why: String) {
        if let Some(old) = table.live.remove(&name) {
            self.close(old.id);
        }
        table.closed.truncate(MAX_REMEMBERED - 1);
        table.closed.push_front((name, why));
    }

    fn close(&self, id: SessionId) {
        let workspace = self.workspace.clone();
        let in_use = self.in_use.clone().try_read_owned();
        // A turn may be dropped after its runtime, and the workspace then goes too.
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move {
                workspace.close_session(&id).await;
                drop(in_use);
            });
        }
    }
}

impl Drop for Sessions {
    fn drop(&mut self) {
        let live = std::mem::take(&mut self.table.get_mut().live);
        live.into_values().for_each(|live| self.close(live.id));
    }
}

async fn expire_idle(sessions: Weak<Sessions>, idle: Duration) {
    let why = format!("after {} of idleness", humantime::format_duration(idle));
    loop {
        tokio::time::sleep((idle / 4).clamp(Duration::from_millis(1), Duration::from_secs(60)))
            .await;
        let Some(sessions) = sessions.upgrade() else { return };
        let mut table = sessions.table.lock();
        let expired =
            table.live.iter().filter(|(_, it)| it.calls == 0 && it.used.elapsed() >= idle);
        for name in expired.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            sessions.retire(&mut table, name, why.clone());
        }
    }
}

impl Turn<'_> {
    pub(super) fn session(&self) -> Option<SessionId> {
        self.id.clone()
    }

    /// The session, or a throwaway one for a call that needs files in its scratch.
    pub(super) fn ensure_session(&mut self) -> SessionId {
        self.id.get_or_insert_with(new_id).clone()
    }

    /// A session keeps to its last language unless the call names another.
    pub(super) fn settle_syntax(
        &self,
        stated: Option<Syntax>,
        guess: impl FnOnce() -> Syntax,
    ) -> Syntax {
        let mut table = self.sessions.table.lock();
        let live = self.name.and_then(|name| table.live.get_mut(name));
        let syntax = stated.or(live.as_ref().and_then(|live| live.syntax)).unwrap_or_else(guess);
        if let Some(live) = live {
            live.syntax = Some(syntax);
        }
        syntax
    }

    /// What the model must be told about the session.
    pub(super) fn take_notice(&mut self) -> Option<String> {
        let why = self.notice.take()?;
        Some(format!(
            "the session was reset before this call, {why}: its variables and /tmp are gone"
        ))
    }

    /// Closing it flushes the files that its code left open.
    pub(super) async fn end_throwaway(&mut self) {
        if let Some(id) = self.id.take_if(|_| self.name.is_none()) {
            Box::pin(self.sessions.workspace.close_session(&id)).await;
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let Some(id) = self.id.take() else { return };
        let Some(name) = self.name else { return self.sessions.close(id) };
        let mut table = self.sessions.table.lock();
        if let Some(live) = table.live.get_mut(name).filter(|live| live.id == id) {
            live.calls -= 1;
            live.used = Instant::now();
        }
    }
}
