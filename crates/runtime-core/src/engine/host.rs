//! All that a guest can reach during one call.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::SystemTime;

use tokio::sync::Notify;

use super::Output;
use super::tool_calls::ToolCalls;
use crate::fs::{Errno, Files, FsResult, Handle};
use crate::{CallOptions, Collect, Language, Limits, Stages, Stdin, Stream};

/// The streams, files and tools of one call. A session gets a new one for each call, on the same
/// [`Files`].
pub struct Host {
    pub(super) language: Language,
    pub(super) tool_calls: tokio::sync::Mutex<ToolCalls>,
    pub(super) collect: Option<(Collect, SystemTime)>,
    files: Arc<Files>,
    limits: Limits,
    stdin: Stdin,
    output: Output,
    stages: Stages,
    shares_scope: bool,
    interrupted: (AtomicBool, Notify),
}

impl Host {
    pub(super) fn new(
        language: Language,
        files: Arc<Files>,
        limits: Limits,
        stdin: Stdin,
        options: &CallOptions,
    ) -> Arc<Self> {
        options.collect.inspect(|&collect| files.scope().watch(collect));
        if let Some(mask) = options.umask {
            files.set_umask(mask);
        }
        Arc::new(Self {
            collect: options.collect.map(|collect| (collect, SystemTime::now())),
            language,
            tool_calls: Default::default(),
            files,
            limits,
            stdin,
            output: Output::new(limits.output, options.sink.clone()),
            stages: options.stages.clone(),
            shares_scope: options.scope.is_some(),
            interrupted: Default::default(),
        })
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

    /// For a shell: how to run the commands that other runtimes capture.
    pub fn stages(&self) -> &Stages {
        &self.stages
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

    /// Reads from a file or from standard input.
    pub async fn read(&self, handle: Handle, buffer: &mut [u8]) -> FsResult<usize> {
        match handle {
            Handle::STDIN => self.stdin.read(buffer).await.map_err(Errno::from),
            _ => self.files.read(handle, buffer).await,
        }
    }

    /// Writes all of `data` to a file or to an output stream.
    pub async fn write(&self, handle: Handle, data: &[u8]) -> FsResult<()> {
        match handle {
            Handle::STDOUT => self.output.write(Stream::Stdout, data).await,
            Handle::STDERR => self.output.write(Stream::Stderr, data).await,
            _ => self.files.write(handle, data).await,
        }
    }

    /// Closes a file. The standard streams stay open.
    pub fn close(&self, handle: Handle) -> FsResult<()> {
        if handle.is_stream() { Ok(()) } else { self.files.close(handle) }
    }

    /// Whether a session's call has been asked to stop. An interruptible guest that then ends its
    /// job within a moment keeps its state.
    pub fn is_interrupted(&self) -> bool {
        self.interrupted.0.load(Relaxed)
    }

    /// Waits until [`Self::is_interrupted`].
    pub async fn interrupted(&self) {
        let notified = self.interrupted.1.notified();
        if !self.is_interrupted() {
            notified.await;
        }
    }

    pub(super) fn interrupt(&self) {
        self.interrupted.0.store(true, Relaxed);
        self.interrupted.1.notify_waiters();
    }
}
