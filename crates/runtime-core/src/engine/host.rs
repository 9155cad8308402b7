//! All that a guest can reach during one call.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::SystemTime;

use tokio::sync::Notify;

use super::protocol::Performer;
use super::started::Started;
use super::{Answer, CallError, Output, Request};
use crate::fs::{Files, FsResult, Handle};
use crate::{CallOptions, Collect, Language, Limits, Stages, Stdin, ToolError, Value};

/// The streams, files and tools of one call. A session gets a new one for each call, on the same
/// [`Files`].
pub struct Host {
    pub(super) language: Language,
    pub(super) started: tokio::sync::Mutex<Started>,
    pub(super) collect: Option<(Collect, SystemTime)>,
    pub(super) output: Arc<Output>,
    files: Arc<Files>,
    limits: Limits,
    stdin: Stdin,
    stages: Stages,
    shares_scope: bool,
    is_interrupted: AtomicBool,
    on_interrupt: Notify,
}

impl Host {
    pub(super) fn new(
        language: Language,
        files: Arc<Files>,
        limits: Limits,
        stdin: Stdin,
        options: &CallOptions,
    ) -> Arc<Self> {
        if let Some(collect) = options.collect {
            files.scope().watch(collect);
        }
        if let Some(mask) = options.internal.umask {
            files.set_umask(mask);
        }
        let wording = files.dispatch().wording();
        Arc::new(Self {
            collect: options.collect.map(|collect| (collect, SystemTime::now())),
            language,
            started: Default::default(),
            output: Arc::new(Output::new(limits.output, options, wording)),
            stages: options.internal.stages.clone(),
            files,
            limits,
            stdin,
            shares_scope: options.internal.scope.is_some(),
            is_interrupted: false.into(),
            on_interrupt: Notify::new(),
        })
    }

    /// Answers one of the guest's requests.
    ///
    /// # Errors
    ///
    /// The operation's own. They are for the guest, and none ends its job.
    pub async fn request(&self, request: Request) -> Result<Answer, CallError> {
        Ok(match request {
            Request::Perform(operation) => self.performer().perform(operation).await?,
            Request::Start { id, operation } => Box::pin(self.start(id, operation)).await.into(),
            Request::Wait(timeout) => Box::pin(self.wait(timeout)).await.into(),
        })
    }

    /// Answers a request that is spelled as a name and values, as the code inside an interpreter
    /// spells it. Each [`Operation`](super::Operation) gives its name, and takes its fields in order.
    /// An optional one at the end may be left out.
    ///
    /// | Type | As values |
    /// |---|---|
    /// | a path, or data | a string or bytes. A name comes back as a string if it is UTF-8 |
    /// | `OpenOptions` | x86-64 Linux's flags, then the mode |
    /// | `SeekFrom` | the offset, then whence |
    /// | `Attributes` | the mode, the time of access, then that of modification. Any may be null |
    /// | a time | nanoseconds since the epoch |
    /// | `Metadata` | a list: `st_mode`, inode, device, size, and the times of access, modification and status change |
    /// | `DirEntry` | a list: the name, and the type bits of `st_mode` |
    ///
    /// | Other names | Arguments | Result |
    /// |---|---|---|
    /// | `start` | an id, an operation's name, its arguments | whether it started |
    /// | `tool_start` | an id, a tool's name, a map | the same |
    /// | `wait` | seconds, or null | lists of an id, whether it succeeded, and its result or message |
    /// | `setattr` with a handle | as `fsetattr` | |
    ///
    /// # Errors
    ///
    /// As [`Self::request`]. A request that is misspelled is `EINVAL` or `ENOSYS`.
    pub async fn serve(&self, name: &str, args: Vec<Value>) -> Result<Value, CallError> {
        self.request(Request::named(name, args)?).await.map(Answer::into_value)
    }

    /// The guest's files and working directory.
    pub fn files(&self) -> &Arc<Files> {
        &self.files
    }

    /// The call's limits. The engine enforces memory and the size of values that it decodes; the
    /// rest is done for it.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Standard input.
    pub fn stdin(&self) -> &Stdin {
        &self.stdin
    }

    /// Standard output and error.
    pub fn output(&self) -> &Output {
        &self.output
    }

    /// For a shell: how to run the commands that other runtimes capture, in this guest's scope.
    pub fn stages(&self) -> Stages {
        self.stages.clone().within(&self.files)
    }

    /// Whether other guests see this one's scratch, as the stages of a shell line do.
    pub fn shares_scope(&self) -> bool {
        self.shares_scope
    }

    /// Which files the caller wants back, and when the call began. An engine that keeps scratch
    /// itself copies those to [`Self::files`].
    pub fn collects(&self) -> Option<(Collect, SystemTime)> {
        self.collect
    }

    /// One of the engine's own messages, with settings named as the front end
    /// [names them](crate::WorkspaceBuilder::wording).
    pub fn reword(&self, message: String) -> String {
        self.files.dispatch().wording().apply(message)
    }

    /// The tools that there are now, as the guest's language spells them.
    pub fn tool_names(&self) -> Vec<String> {
        self.files.dispatch().registry().catalog().paths(self.language)
    }

    /// Calls a tool and waits for it.
    ///
    /// # Errors
    ///
    /// If the tool fails, or a limit, its schema or policy refuses the call.
    pub async fn call_tool(&self, name: &str, args: Value) -> Result<Value, ToolError> {
        self.performer().call_tool(name, args).await
    }

    /// Reads from a file or from standard input, straight into the guest's buffer.
    ///
    /// # Errors
    ///
    /// Those of `read`.
    pub async fn read(&self, handle: Handle, buffer: &mut [u8]) -> FsResult<usize> {
        self.performer().read(handle, buffer).await
    }

    /// Writes all of `data` to a file or to an output stream.
    ///
    /// # Errors
    ///
    /// Those of `write`.
    pub async fn write(&self, handle: Handle, data: &[u8]) -> FsResult<()> {
        self.performer().write(handle, data).await
    }

    /// Closes a file. The standard streams stay open.
    ///
    /// # Errors
    ///
    /// Those of `close`.
    pub async fn close(&self, handle: Handle) -> FsResult<()> {
        self.performer().close(handle).await
    }

    /// Whether a session's call, or one for a reader, has been asked to stop. An interruptible guest that then ends its
    /// job within a moment keeps its state.
    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Relaxed)
    }

    /// Waits until [`Self::is_interrupted`].
    pub async fn interrupted(&self) {
        let notified = self.on_interrupt.notified();
        if !self.is_interrupted() {
            notified.await;
        }
    }

    pub(super) fn interrupt(&self) {
        self.is_interrupted.store(true, Relaxed);
        self.on_interrupt.notify_waiters();
    }

    fn performer(&self) -> Performer<'_> {
        let Self { language, files, stdin, output, .. } = self;
        Performer { language: *language, files, stdin, output }
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("language", &self.language).finish_non_exhaustive()
    }
}
