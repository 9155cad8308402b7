//! The host's side of one line: the operations that the shell needs beyond the workspace's own.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use runtime_core::engine::{CallError, Host};
use runtime_core::fs::{Errno, FsResult, Metadata, OpenOptions, nanos_of};
use runtime_core::policy::{Hook, Verdict};
use runtime_core::{Env, Reach, SessionView, Stream, ToolError, Value};
use runtime_worker::Operations;
use tokio::sync::Notify;

use super::overwrite::write_file;
use super::stage::{Invocation, Stage};

/// Each stage may use the whole memory limit.
const MAX_STAGES: usize = 32;
/// How long a poll waits for a stage, while nothing else in the shell can run.
const POLL: Duration = Duration::from_millis(1);
/// bashkit holds a file several times over while it works on it.
const FILES_PER_MEMORY: u64 = 4;

pub(super) struct Line<'h> {
    host: &'h Host,
    /// Dropping a stage stops it.
    stages: Mutex<HashMap<i64, Stage>>,
    /// Some stage has something new to say.
    news: Arc<Notify>,
    /// The exported variables as the call found them.
    exported: Mutex<Option<Env>>,
}

impl Operations for Line<'_> {
    async fn serve(&self, op: &str, args: Vec<Value>) -> Result<Value, CallError> {
        use Value::{Bool, Bytes, Int, List, Map, String as Text};
        let path = |bytes| Path::new(OsStr::from_bytes(bytes));
        Ok(match (op, &args[..]) {
            ("begin", []) => self.begin().await,
            ("exported", [Map(env)]) => {
                self.exported.lock().get_or_insert(to_env(env)).is_empty().into()
            }
            ("may_keep", [Text(key), old, new]) => {
                self.may_keep(key, old.as_str(), new.as_str()).await.into()
            }
            ("read_file", [Bytes(name)]) => self.read_file(path(name)).await?,
            ("write_file", [Bytes(name), Bytes(data), Int(mode)]) => {
                write_file(self.host, path(name), data, *mode as u32).await?;
                Value::Null
            }
            ("append_file", [Bytes(name), Bytes(data)]) => {
                self.append_file(path(name), data).await?
            }
            ("list", [Bytes(name)]) => self.list(path(name)).await?,
            ("stage_start", [Int(id), List(argv), Map(env), Bytes(cwd)]) => {
                let argv = argv.iter().filter_map(Value::as_str).map(String::from).collect();
                Box::pin(self.start(*id, argv, to_env(env), path(cwd))).await?
            }
            ("stage_poll", [Int(id)]) => self.poll(*id).await?,
            ("stage_input", [Int(id), Bytes(data), Bool(inherit)]) => {
                self.stages
                    .lock()
                    .get_mut(id)
                    .ok_or(Errno::EBADF)?
                    .give_input(data, inherit.then(|| self.host.stdin().clone()));
                Value::Null
            }
            ("stage_drop", [Int(id)]) => self.stages.lock().remove(id).is_some().into(),
            _ => return Err(Errno::ENOSYS.into()),
        })
    }
}

impl<'h> Line<'h> {
    pub(super) fn new(host: &'h Host) -> Self {
        Self { host, stages: Mutex::default(), news: Arc::default(), exported: Mutex::default() }
    }

    /// The working directory, the captured words, whether there is input, and whether policy
    /// governs variables.
    async fn begin(&self) -> Value {
        let files = self.host.files();
        Value::List(vec![
            files.cwd().as_os_str().as_bytes().into(),
            self.host.stages().captures().collect(),
            self.host.stdin().is_connected().into(),
            files.dispatch().governs(Hook::PreSession).await.into(),
        ])
    }

    fn variables(&self) -> SessionView {
        self.host.files().dispatch().session_view(self.host.files().scope())
    }

    async fn may_keep(&self, key: &str, old: Option<&str>, new: Option<&str>) -> bool {
        let before = old.map(|old| (key.to_owned(), old.to_owned())).into_iter().collect();
        let verdict = self.variables().starting_with(before).set(key, new).await;
        if let Verdict::Deny(reason) = &verdict {
            let notice = format!("runpen: policy denied the change to {key}: {reason}\n");
            self.host.output().write(Stream::Stderr, notice.as_bytes()).await.ok();
        }
        verdict == Verdict::Allow
    }

    /// `env`, less the changes that policy denies.
    async fn allowed(&self, env: Env) -> Env {
        let before = self.exported.lock().clone().unwrap_or_default();
        let mut view = self.variables().starting_with(before.clone());
        for key in env.keys().chain(before.keys().filter(|key| !env.contains_key(*key))) {
            // A denial leaves the old value in the view.
            let _ = view.set(key, env.get(key).map(String::as_str)).await;
        }
        view.variables().clone()
    }

    async fn read_file(&self, path: &Path) -> Result<Value, CallError> {
        let most = self.host.limits().memory_for(Reach::Workspace) / FILES_PER_MEMORY;
        match self.host.files().read_file_within(path, most).await {
            Err(Errno::EFBIG) => Err(ToolError::new(self.host.reword(format!(
                "File too large: the shell holds a file whole, so its limit is {} MiB, a quarter of the \
                 memory limit (raise it with Limits::memory, or let python3 open the file)",
                most >> 20
            )))
            .into()),
            content => Ok(Value::Bytes(content?)),
        }
    }

    async fn append_file(&self, path: &Path, data: &[u8]) -> FsResult<Value> {
        let file = self.host.files().open(path, OpenOptions::APPEND).await?;
        let written = self.host.write(file, data).await;
        self.host.close(file).await.and(written).map(|()| Value::Null)
    }

    /// Each entry's name, `st_mode`, size and time of change.
    async fn list(&self, path: &Path) -> FsResult<Value> {
        let mut entries = Vec::new();
        for entry in self.host.files().read_dir(path).await? {
            tokio::task::consume_budget().await;
            let found = self
                .host
                .files()
                .lstat(path.join(&entry.name))
                .await
                .unwrap_or(Metadata::new(entry.kind, 0));
            let (name, mode) = (entry.name.to_string_lossy(), found.kind.mode_bits() | found.mode);
            entries.push(Value::List(vec![
                name.as_ref().into(),
                mode.into(),
                found.size.into(),
                nanos_of(found.modified).into(),
            ]));
        }
        Ok(entries.into())
    }

    /// `false` if too many are running, and the shell must try again.
    async fn start(&self, id: i64, argv: Vec<String>, env: Env, cwd: &Path) -> FsResult<Value> {
        if self.stages.lock().len() >= MAX_STAGES {
            return Ok(false.into());
        }
        let stages = self.host.stages();
        let language =
            argv.first().and_then(|word| stages.language_of(word)).ok_or(Errno::ENOENT)?;
        let env = self.allowed(env).await;
        let invocation = Invocation {
            stages,
            language,
            argv,
            env,
            cwd: cwd.into(),
            source_bytes: self.host.limits().source_bytes,
        };
        self.stages.lock().insert(id, Stage::start(invocation, self.news.clone()));
        Ok(true.into())
    }

    /// The stage's next event; else whether another stage had one meanwhile.
    async fn poll(&self, id: i64) -> FsResult<Value> {
        let next =
            || Ok::<_, Errno>(self.stages.lock().get_mut(&id).ok_or(Errno::EBADF)?.next_event());
        let news = self.news.notified();
        if let Some(event) = next()? {
            return Ok(event);
        }
        let woken = tokio::time::timeout(POLL, news).await.is_ok();
        Ok(next()?.unwrap_or(woken.into()))
    }
}

fn to_env(entries: &runtime_core::Map) -> Env {
    entries.iter().filter_map(|(key, value)| Some((key.clone(), value.as_str()?.into()))).collect()
}
