//! All that an [`Interpreter`](crate::Interpreter) can ask of the host, from inside its worker.
//!
//! A worker has one host, so these are plain functions that any native callback can reach.

use std::sync::atomic::Ordering::Relaxed;

use runtime_core::engine::{Answer, CallError, Client, Operation, Reply, Request};
use runtime_core::fs::{Errno, FsResult, Handle};
use runtime_core::{Limits, Stream, Value};

use super::link::Link;
use crate::sys::signals::STACK_END;
use crate::wire::{FromWorker, MAX_WRITE_BYTES};

/// The host's files and tools: `HOST.open(path, OpenOptions::READ)`.
///
/// A write may be of any size, and one to standard output or error is as cheap as [`write()`]. A
/// request that is waiting when the job is interrupted fails with `EIO`: check [`is_interrupted`] on
/// failure.
pub const HOST: &dyn Client = &Connection;

struct Connection;

impl Client for Connection {
    fn request(&self, request: Request) -> Result<Answer, CallError> {
        match request {
            Request::Perform(Operation::Write { handle, data, offset }) => {
                let length = data.len() as u64;
                write_to(handle, data, offset).map(|()| length.into())
            }
            // Drivers ask this at the end of every job.
            Request::Perform(Operation::HasWriters {})
                if Link::with(|link| link.has_opened) != Some(true) =>
            {
                Ok(false.into())
            }
            request => send(request),
        }
    }

    fn limits(&self) -> Limits {
        limits()
    }

    fn is_interrupted(&self) -> bool {
        is_interrupted()
    }
}

fn send(request: Request) -> Result<Answer, CallError> {
    Link::with(|link| link.request(request)).unwrap_or(Err(Errno::ENOSYS.into()))
}

fn write_to(handle: Handle, data: Vec<u8>, mut offset: Option<u64>) -> Result<(), CallError> {
    let send_piece =
        |data, offset| send(Request::Perform(Operation::Write { handle, data, offset }));
    match (handle, offset) {
        (Handle::STDOUT, None) => write(Stream::Stdout, &data)?,
        (Handle::STDERR, None) => write(Stream::Stderr, &data)?,
        _ if data.len() <= MAX_WRITE_BYTES => drop(send_piece(data, offset)?),
        _ => {
            for piece in data.chunks(MAX_WRITE_BYTES) {
                send_piece(piece.into(), offset)?;
                offset = offset.map(|at| at.saturating_add(piece.len() as u64));
            }
        }
    }
    Ok(())
}

/// Passes on a request that the code inside an interpreter spelled
/// [by name](runtime_core::engine::Host::serve). From Rust, use [`HOST`].
///
/// # Errors
///
/// The operation's own.
pub fn call(name: &str, args: Vec<Value>) -> Result<Value, CallError> {
    HOST.call(name, args)
}

/// Writes output. It is a copy into shared memory, which survives a kill, so keep no buffer of your
/// own.
///
/// # Errors
///
/// `EPIPE` soon after a sink has refused the stream.
pub fn write(stream: Stream, data: &[u8]) -> FsResult<()> {
    let written = Link::with(|link| {
        if link.header().broken.load(Relaxed) & (1 << stream as u32) != 0 {
            return Err(Errno::EPIPE);
        }
        link.write(stream, data);
        Ok(())
    });
    written.unwrap_or(Ok(()))
}

/// Ends the job with `reply` and the process with it, unwinding nothing. In a session, only a
/// reply after which the guest cannot go on will do, such as [`Reply::Terminated`].
pub fn exit(reply: Reply) -> ! {
    Link::with(|link| link.send(FromWorker::Reply(reply)));
    // The host may need this core, which the process is about to spend on its own teardown.
    std::thread::yield_now();
    crate::sys::process::exit(0)
}

/// The job's limits on memory and on values; the other fields hold defaults. Convert a guest's
/// values under a [`ValueBudget`](runtime_core::engine::ValueBudget) made from them.
pub fn limits() -> Limits {
    Link::with(|link| link.limits).unwrap_or_default()
}

/// Whether a session's job has been asked to stop. It is one load, so poll it freely. If the
/// engine's descriptor says `interruptible` and the job then ends soon, the session keeps its state.
pub fn is_interrupted() -> bool {
    Link::with(|link| link.header().interrupted.load(Relaxed) != 0).unwrap_or(false)
}

/// How many bytes of [`Interpreter::STACK_BYTES`](crate::Interpreter::STACK_BYTES) are left.
#[inline]
pub fn stack_left() -> usize {
    let here = 0u8;
    (&raw const here).addr().saturating_sub(STACK_END.load(Relaxed))
}
