//! The host's end of a worker's channel. It never blocks, and trusts nothing.

use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use runtime_core::Limits;
use runtime_core::engine::{HoldsValues, MAX_INLINE_BYTES, Reply, ValueBudget, offload};
use rustix::net::SendFlags;
use rustix::process::Signal;
use tokio::io::unix::AsyncFd;

use super::process::{CrashOutput, Process};
use crate::channel::{Channel, WAKE};
use crate::sys::shared::Side;
use crate::wire::{FromHost, FromWorker, Inbox, Malformed, Received};

/// How often a busy worker's output is collected.
const TICK: Duration = Duration::from_millis(10);

/// Why a worker is of no more use.
pub(super) enum Fault {
    Died,
    Malformed,
    OutOfMemory,
    Io(io::Error),
}

impl From<Malformed> for Fault {
    fn from(_: Malformed) -> Self {
        Self::Malformed
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// Dropping it kills the worker.
pub(super) struct Connection {
    pub(super) process: Arc<Process>,
    pub(super) channel: Channel,
    pub(super) inbox: Inbox,
    words: CrashOutput,
    hung_up: bool,
}

/// A socket's place in the reactor of the current tokio runtime. It is made when a call first has
/// to sleep and ends with the call, since the next may come from another runtime.
#[derive(Default)]
pub(super) struct Sleeper(Option<AsyncFd<Arc<UnixStream>>>);

impl Connection {
    pub(super) fn new(process: Arc<Process>) -> Self {
        let mut channel = Channel::new(process.shared.clone(), Side::Host);
        // Takes the first page fault on the reaper's thread.
        channel.put(&[]);
        Self {
            process,
            channel,
            inbox: Inbox::default(),
            words: CrashOutput::default(),
            hung_up: false,
        }
    }

    pub(super) async fn send(
        &mut self,
        mut message: FromHost,
        sleeper: &mut Sleeper,
    ) -> Result<(), Fault> {
        let mut is_large = false;
        message.visit_values(&mut |value| is_large |= ValueBudget::is_large(value));
        let encode = move || {
            let mut bytes = Vec::with_capacity(256);
            message.encode(&mut bytes);
            bytes
        };
        let bytes = if is_large { offload(encode).await } else { encode() };
        let mut rest = &bytes[..];
        loop {
            rest = self.channel.put_some(rest)?;
            self.notify();
            if rest.is_empty() {
                return Ok(());
            }
            self.wait(sleeper).await?;
            tokio::task::coop::consume_budget().await;
        }
    }

    /// The next message, if all of it is in the inbox. A long one is decoded on another thread.
    pub(super) async fn next_message(
        &mut self,
        limits: &Limits,
    ) -> Result<Option<Received<'_>>, Malformed> {
        let Some(mut long) = self.inbox.split_off_long(MAX_INLINE_BYTES) else {
            return FromWorker::receive(&mut self.inbox, limits);
        };
        let limits = *limits;
        let decode = move || match FromWorker::receive(&mut long, &limits)? {
            Some(Received::Message(message)) => Ok(Some(Received::Message(message))),
            // Output comes in short pieces.
            _ => Err(Malformed),
        };
        offload(decode).await
    }

    /// Moves what has arrived into the inbox, and says whether there was anything.
    pub(super) fn collect(&mut self) -> Result<bool, Malformed> {
        Ok(self.channel.take(self.inbox.buffer())? > 0)
    }

    pub(super) fn notify(&self) {
        if self.channel.notify() {
            rustix::net::send(&self.process.socket, &[WAKE], SendFlags::NOSIGNAL).ok();
        }
    }

    /// Waits until the worker rings, or for a tick. A death is reported by the wait after the one
    /// that met it, so that the caller has looked for what the worker sent last.
    pub(super) async fn wait(&mut self, sleeper: &mut Sleeper) -> Result<(), Fault> {
        if self.hung_up {
            return Err(Fault::Died);
        }
        if !self.channel.doze() {
            return Ok(());
        }
        let socket = match &mut sleeper.0 {
            Some(socket) => socket,
            none => none.insert(crate::sys::reactor::watch(self.process.socket.clone())?),
        };
        if let Ok(ready) = tokio::time::timeout(TICK, socket.readable()).await {
            let mut ready = ready?;
            if self.listen() {
                ready.clear_ready();
            }
        }
        self.channel.wake();
        Ok(())
    }

    /// Reads the socket once, and says whether that has emptied it.
    fn listen(&mut self) -> bool {
        let mut buffer = [0; 512];
        match (&*self.process.socket).read(&mut buffer) {
            Ok(count @ 1..) => {
                self.words.add(&buffer[..count]);
                return count < buffer.len();
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return true,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => self.hung_up = true,
        }
        false
    }

    /// Kills the worker, and gives the reply that stands for `fault`.
    pub(super) fn explain(&mut self, fault: Fault) -> Reply {
        self.process.signal(Signal::KILL);
        match fault {
            Fault::Died if self.words.reports_out_of_memory() => Reply::OutOfMemory,
            Fault::Died => {
                Reply::Crashed(self.words.summary().unwrap_or_else(|| self.process.reap()))
            }
            Fault::Malformed => Reply::Crashed("its worker broke the protocol".into()),
            Fault::OutOfMemory => Reply::OutOfMemory,
            Fault::Io(error) => Reply::Crashed(format!("its worker is out of reach: {error}")),
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.process.signal(Signal::KILL);
    }
}
