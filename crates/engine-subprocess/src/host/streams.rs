//! Moving bytes between a guest's descriptors and the host.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use runtime_core::engine::Host;
use runtime_core::{CancellationToken, Stream};
use tokio::io::Interest;

use crate::sys;

const CHUNK_BYTES: usize = 64 << 10;
/// How much of stderr is kept, to tell why a guest died.
const TAIL_BYTES: usize = 8 << 10;
/// A guest that writes this many short pieces is then read only every moment, since waking the host
/// for each would cost it more than writing does.
const CHATTER: usize = 64;
const SHORT_BYTES: usize = 256;
const MOMENT: Duration = Duration::from_millis(1);

/// Tries `attempt` until it no longer would block. The reactor is used only if it has to wait.
pub(super) async fn when_ready<T>(
    file: BorrowedFd<'_>,
    interest: Interest,
    mut attempt: impl FnMut() -> io::Result<T>,
) -> io::Result<T> {
    tokio::task::consume_budget().await;
    match attempt() {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
            sys::watch(file, interest)?.async_io(interest, |_| attempt()).await
        }
        done => done,
    }
}

pub(super) async fn write_all(file: BorrowedFd<'_>, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        let write = || Ok(rustix::io::write(file, bytes)?);
        let count = when_ready(file, Interest::WRITABLE, write).await?;
        bytes = &bytes[count..];
    }
    Ok(())
}

/// Passes on the call's standard input, then closes the pipe.
pub(super) async fn feed(pipe: Option<OwnedFd>, host: &Host) {
    let Some(pipe) = pipe.filter(|_| host.stdin().is_connected()) else { return };
    let mut chunk = vec![0; CHUNK_BYTES];
    while let Ok(count @ 1..) = host.stdin().read(&mut chunk).await
        && write_all(pipe.as_fd(), &chunk[..count]).await.is_ok()
    {}
}

/// One of a guest's output streams.
pub(super) struct OutputPipe {
    pub(super) pipe: Option<OwnedFd>,
    pub(super) stream: Stream,
    pub(super) tail: Vec<u8>,
}

impl OutputPipe {
    /// Passes output on until `ended`, and then what the pipe still holds. It is never cut short,
    /// which could lose a piece that is on its way to a sink.
    pub(super) async fn pump(&mut self, host: &Host, ended: &CancellationToken, is_session: bool) {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        let mut short = 0;
        while let Some(pipe) = &self.pipe {
            if chunk.len() < SHORT_BYTES {
                short += 1;
                if short > CHATTER {
                    ended.run_until_cancelled(tokio::time::sleep(MOMENT)).await;
                }
            }
            chunk.clear();
            let read = || Ok(rustix::io::read(pipe, rustix::buffer::spare_capacity(&mut chunk))?);
            let count = tokio::select! {
                biased;
                () = ended.cancelled() => break,
                count = when_ready(pipe.as_fd(), Interest::READABLE, read) => count.unwrap_or(0),
            };
            self.remember(&chunk);
            let is_refused = host.output().write(self.stream, &chunk).await.is_err();
            // With the pipe closed, the guest's next write fails as it would in a shell.
            if count == 0 || is_refused && !is_session {
                self.pipe = None;
            }
        }
        self.drain(host);
    }

    /// Passes on what the pipe holds now.
    pub(super) fn drain(&mut self, host: &Host) {
        let Some(pipe) = &self.pipe else { return };
        let Ok(held @ 1..) = rustix::io::ioctl_fionread(pipe) else { return };
        let mut chunk = Vec::with_capacity(held as usize);
        rustix::io::read(pipe, rustix::buffer::spare_capacity(&mut chunk)).ok();
        self.remember(&chunk);
        host.output().push(self.stream, &chunk).ok();
    }

    fn remember(&mut self, chunk: &[u8]) {
        if self.stream == Stream::Stderr {
            self.tail.extend(&chunk[chunk.len().saturating_sub(TAIL_BYTES)..]);
            self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
        }
    }
}
