//! runpen's own lines on standard error.

use std::fmt::Display;
use std::io::Write;

/// Prints one, in colour on a terminal.
pub(crate) fn say(message: impl Display) {
    writeln!(anstream::stderr(), "\x1b[1;33mrunpen:\x1b[0m {message}").ok();
}
