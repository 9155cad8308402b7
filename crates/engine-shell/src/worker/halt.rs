//! Ending the whole line, for a command that cannot give the real result.
//!
//! An exit code is not enough: a pipeline, `$(...)` or `;` would drop it, and the next command would
//! work on a partial result. After a halt no command starts, and no call reaches the host.

use std::io;

use bashkit::{Builtin, BuiltinContext, ExecResult, async_trait};
use parking_lot::Mutex;

/// The name of [`Halt`].
pub(super) const COMMAND: &str = "runpen-halt";

static REASON: Mutex<Option<String>> = Mutex::new(None);

/// Ends the line. Returns an error for the caller to unwind with.
pub(super) fn halt(reason: impl Into<String>) -> io::Error {
    let reason = REASON.lock().get_or_insert_with(|| reason.into()).clone();
    super::cancel();
    io::Error::other(reason)
}

/// Fails if the line was halted.
pub(super) fn check() -> io::Result<()> {
    REASON.lock().clone().map_or(Ok(()), |reason| Err(io::Error::other(reason)))
}

/// Why the line was halted, if it was. The next line starts clear.
pub(super) fn take_reason() -> Option<String> {
    REASON.lock().take()
}

/// Halts with its arguments as the reason. [`super::rewrite`] puts it in place of wrong results.
pub(super) struct Halt;

#[async_trait]
impl Builtin for Halt {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> bashkit::Result<ExecResult> {
        Err(halt(ctx.args.join(" ")).into())
    }
}
