//! All that an [`Interpreter`](crate::Interpreter) can ask of the host, from inside its worker.
//!
//! A worker has one host, so these are plain functions that any native callback can reach.

use std::sync::atomic::Ordering::Relaxed;

use runtime_core::engine::{CallError, Reply};
use runtime_core::fs::{Errno, FsResult};
use runtime_core::{Limits, Stream, ToolError, Value};

use super::link::Link;
use crate::sys::signals::STACK_END;
use crate::wire::{FromWorker, WRITE_BYTES, check_call};

/// Does one operation of [`Host::serve`](runtime_core::engine::Host::serve), and waits for it.
///
/// A `write` may be of any size, and one to handle 1 or 2 is as cheap as [`write()`]. A call that is
/// waiting when the job is interrupted fails with `EIO`: check [`is_interrupted`] on failure.
pub fn call(op: &str, args: Vec<Value>) -> Result<Value, CallError> {
    if let ("write", [Value::Int(handle), data, rest @ ..]) = (op, &args[..])
        && let Some(data) = data.as_bytes()
    {
        let offset = rest.first().and_then(Value::as_i64);
        let written = Value::Int(data.len() as i64);
        match (handle, offset) {
            (1, None) => return Ok(write(Stream::Stdout, data).map(|()| written)?),
            (2, None) => return Ok(write(Stream::Stderr, data).map(|()| written)?),
            _ if data.len() > WRITE_BYTES => {
                return write_in_pieces(*handle, data, offset).map(|()| written);
            }
            _ => {}
        }
    }
    // Drivers ask this at the end of every job.
    if op == "has_writers" && Link::with(|link| link.has_opened) != Some(true) {
        return Ok(false.into());
    }
    let answer = Link::with(|link| match check_call(&args, &link.limits) {
        Ok(()) => link.call(op, args),
        Err(limit) if op.starts_with("tool") => Err(ToolError::new(limit).into()),
        Err(_) => Err(Errno::ENAMETOOLONG.into()),
    });
    answer.unwrap_or(Err(Errno::ENOSYS.into()))
}

fn write_in_pieces(handle: i64, data: &[u8], mut offset: Option<i64>) -> Result<(), CallError> {
    for piece in data.chunks(WRITE_BYTES) {
        call("write", vec![handle.into(), piece.into(), offset.into()])?;
        offset = offset.map(|at| at.saturating_add(piece.len() as i64));
    }
    Ok(())
}

/// Writes output. It is a copy into shared memory, which survives a kill, so keep no buffer of your
/// own. `EPIPE` soon after a sink has refused the stream.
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
    Link::with(|link| link.send(&FromWorker::Reply(reply)));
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
