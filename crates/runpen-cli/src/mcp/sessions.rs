//! The client's sessions, bounded in number and in idle time.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use runpen::detect::Syntax;
use runpen::{SessionId, Workspace};
use tokio::sync::{OwnedRwLockReadGuard, RwLock};
use tokio::time::Instant;

const NAME_BYTES: usize = 256;
/// How many closed sessions are remembered, to tell whoever comes back to one.
const MAX_REMEMBERED: usize = 4096;

pub(super) struct Sessions {
    workspace: Workspace,
    pub(super) most: usize,
    pub(super) idle: Duration,
    table: Mutex<Table>,
    /// Shared by each call, and by each session while it closes.
    in_use: Arc<RwLock<()>>,
}

#[derive(Default)]
struct Table {
    live: HashMap<String, Live>,
    /// The names of sessions that this server closed, and why.
    closed: VecDeque<(String, String)>,
    /// Each life of a session has an id of its own, so closing one never races its successor.
    last_id: u64,
}

struct Live {
    id: u64,
    syntax: Option<Syntax>,
    calls: usize,
    used: Instant,
}

/// One call's use of a session.
pub(super) struct Turn<'a> {
    sessions: &'a Sessions,
    /// `None` for a throwaway session.
    name: Option<&'a str>,
    id: u64,
    notice: Option<String>,
    _in_use: OwnedRwLockReadGuard<()>,
}

fn session_id(id: u64) -> SessionId {
    id.to_string().into()
}

impl Sessions {
    pub(super) fn new(workspace: Workspace, most: usize, idle: Duration) -> Self {
        Self { workspace, most, idle, table: Mutex::default(), in_use: Arc::default() }
    }

    pub(super) fn enter<'a>(
        &'a self,
        name: Option<&'a str>,
        reset: bool,
    ) -> Result<Turn<'a>, String> {
        let in_use = self.in_use.clone().try_read_owned().map_err(|_| "the server is stopping")?;
        let mut table = self.table.lock();
        table.last_id += 1;
        let mut id = table.last_id;
        let mut notice = None;
        if let Some(name) = name {
            if name.len() > NAME_BYTES {
                return Err(format!("a session's name can have at most {NAME_BYTES} bytes"));
            }
            if let Some(at) = table.closed.iter().position(|(closed, _)| closed == name) {
                notice = table.closed.remove(at).map(|(_, why)| why);
            }
            if reset {
                notice = Some("as you asked".into());
                if let Some(old) = table.live.remove(name) {
                    self.close(&old);
                }
            }
            if !table.live.contains_key(name) && table.live.len() >= self.most {
                let idle = table.live.iter().filter(|(_, live)| live.calls == 0);
                let oldest = idle.min_by_key(|(_, live)| live.used).map(|(name, _)| name.clone());
                let limit = format!("the limit is {} sessions (--max-sessions)", self.most);
                self.retire(
                    &mut table,
                    oldest.ok_or(format!("every session is busy, and {limit}"))?,
                    format!("because {limit}"),
                );
            }
            let live = table.live.entry(name.into()).or_insert(Live {
                id,
                syntax: None,
                calls: 0,
                used: Instant::now(),
            });
            live.calls += 1;
            id = live.id;
        }
        Ok(Turn { sessions: self, name, id, notice, _in_use: in_use })
    }

    pub(super) async fn expire_idle(&self) -> ! {
        loop {
            tokio::time::sleep((self.idle / 4).min(Duration::from_secs(60))).await;
            let mut table = self.table.lock();
            let expired = table
                .live
                .iter()
                .filter(|(_, live)| live.calls == 0 && live.used.elapsed() >= self.idle);
            for name in expired.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
                let why = format!(
                    "after {} of idleness (--session-idle)",
                    humantime::format_duration(self.idle)
                );
                self.retire(&mut table, name, why);
            }
        }
    }

    /// Waits for the calls and closings that are under way, and refuses any more.
    pub(super) async fn wait_until_unused(&self) {
        std::mem::forget(self.in_use.clone().write_owned().await);
    }

    fn retire(&self, table: &mut Table, name: String, why: String) {
        if let Some(old) = table.live.remove(&name) {
            self.close(&old);
        }
        table.closed.truncate(MAX_REMEMBERED - 1);
        table.closed.push_front((name, why));
    }

    fn close(&self, live: &Live) {
        let workspace = self.workspace.clone();
        let id = session_id(live.id);
        let in_use = self.in_use.clone().try_read_owned();
        tokio::spawn(async move {
            workspace.close_session(&id).await;
            drop(in_use);
        });
    }
}

impl Turn<'_> {
    pub(super) fn id(&self) -> SessionId {
        session_id(self.id)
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

    /// Returns what the model must be told about the session.
    pub(super) async fn leave(mut self) -> Option<String> {
        if self.name.is_none() {
            self.sessions.workspace.close_session(&self.id()).await;
        }
        self.notice.take().map(|why| {
            format!("The session was reset before this call, {why}: its variables are gone.")
        })
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut table = self.sessions.table.lock();
        if let Some(live) =
            self.name.and_then(|name| table.live.get_mut(name)).filter(|live| live.id == self.id)
        {
            (live.calls, live.used) = (live.calls - 1, Instant::now());
        }
    }
}
