//! `umask`. bashkit keeps the mask in a variable, which subshells scope properly, and never uses it.
//! So a script that mentions `umask` gets a DEBUG trap, which tells the host the mask of the scope
//! that each command runs in.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bashkit::{Bash, Builtin, BuiltinContext, ExecResult, Result, async_trait};
use parking_lot::Mutex;

use super::ask;

/// The name of [`Apply`].
pub(super) const COMMAND: &str = "runpen-umask";
const VARIABLE: &str = "_UMASK";
const DEFAULT: u32 = 0o022;

/// The mask that the host has for this guest.
static APPLIED: AtomicU32 = AtomicU32::new(DEFAULT);
/// The mask of the session as its last call left it.
static AT_REST: AtomicU32 = AtomicU32::new(DEFAULT);
/// The mask of the shell that started the running child, if that child sets its own.
static PARENTS: Mutex<Option<u32>> = Mutex::new(None);

pub(super) fn start_afresh() {
    *PARENTS.lock() = None;
    APPLIED.store(DEFAULT, Relaxed);
    AT_REST.store(DEFAULT, Relaxed);
}

/// `source`, made to apply its masks. A child shell also takes on its parent's, and restores that.
pub(super) fn tracked(source: &str, is_child: bool) -> String {
    let (mask, mut prefix) = (APPLIED.load(Relaxed), String::new());
    if is_child {
        *PARENTS.lock() = Some(mask);
        prefix += &format!("umask {mask:o}; trap '{COMMAND} {mask:o}' EXIT; ");
    }
    prefix += &format!("set -T; trap {COMMAND} DEBUG; ");
    let shebang = source.split_inclusive('\n').next().filter(|line| line.starts_with("#!"));
    let (first, rest) = source.split_at(shebang.map_or(0, str::len));
    format!("{first}{prefix}{rest}")
}

/// Applies the mask of a session's outermost scope, which is the one that its next call starts in.
pub(super) fn settle(bash: &Bash, source: &str) {
    if source.contains("umask") || APPLIED.load(Relaxed) != AT_REST.load(Relaxed) {
        apply(bash.shell_state().variables.get(VARIABLE)).ok();
        AT_REST.store(APPLIED.load(Relaxed), Relaxed);
    }
}

pub(super) fn applied_to(mode: u32) -> u32 {
    mode & !APPLIED.load(Relaxed)
}

/// Where a child shell sets an EXIT trap of its own, that must restore the parent's mask as well.
pub(super) fn keep_restoring(name: &str, args: &mut [String]) {
    if let ("trap", [action, signals @ ..], Some(mask)) = (name, args, *PARENTS.lock())
        && signals.iter().any(|signal| signal == "EXIT" || signal == "0")
        && !action.starts_with('-')
        && !action.starts_with(COMMAND)
    {
        *action += &format!("\n{COMMAND} {mask:o}");
    }
}

fn apply(octal: Option<&String>) -> Result<()> {
    let mask = octal.and_then(|text| u32::from_str_radix(text, 8).ok()).unwrap_or(DEFAULT);
    if mask != APPLIED.load(Relaxed) {
        ask(|host| host.umask(Some(mask)))?;
        APPLIED.store(mask, Relaxed);
    }
    Ok(())
}

/// Applies the mask that it is given, or else that of its scope.
pub(super) struct Apply;

#[async_trait]
impl Builtin for Apply {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        PARENTS.lock().take_if(|_| !ctx.args.is_empty());
        apply(ctx.args.first().or(ctx.variables.get(VARIABLE))).map(|()| ExecResult::default())
    }
}
