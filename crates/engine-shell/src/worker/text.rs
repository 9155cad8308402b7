//! A guard round those of bashkit's commands that would damage what they read.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use bashkit::{BashBuilder, Builtin, BuiltinContext, ExecResult, Result, async_trait};
use parking_lot::Mutex;

use super::files::{self, Bridge};
use super::halt::halt;
use super::in_place::HeldWrites;
use super::kept_modes::KeptModes;
use super::stand_in::{last_flag, original};
use super::substituted::Substituted;
use super::{mended, settings, yaml};

/// These decode their input lossily, so they refuse what is not UTF-8.
const TEXT_ONLY: [&str; 16] = [
    "awk", "column", "comm", "cut", "expand", "fold", "jq", "numfmt", "paste", "sed", "shuf",
    "sort", "tac", "unexpand", "uniq", "yq",
];
/// These also drop the carriage return that ends a line, so they are shown [`STAND_IN`] for it.
const DROP_RETURNS: [&str; 5] = ["fmt", "join", "nl", "pr", "split"];
const STAND_IN: u8 = 0x06;

pub(super) fn add_to(
    builder: BashBuilder,
    captures: &Arc<[String]>,
    original: Option<&str>,
) -> BashBuilder {
    let names = TEXT_ONLY.into_iter().chain(DROP_RETURNS).filter(|name| Some(*name) != original);
    names.fold(builder, |builder, name| {
        builder.builtin(name, Box::new(Guarded { name, captures: captures.clone() }))
    })
}

struct Guarded {
    name: &'static str,
    /// For awk's `system`.
    captures: Arc<[String]>,
}

#[async_trait]
impl Builtin for Guarded {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let (name, captures) = (self.name, self.captures.clone());
        let hide_returns = DROP_RETURNS.contains(&name);
        let guard = Arc::new(Guard { name, hide_returns, edits: HeldWrites::default() });
        let stdin = guard.admit("its input", ctx.stdin_bytes().unwrap_or_default().into())?;
        if name == "yq" {
            yaml::check_edit(&ctx).await?;
        }
        let (mut args, substituted) = Substituted::for_args(&ctx.fs, ctx.args).await?;
        let is_sed_edit = name == "sed"
            && (last_flag(&args, &[('i', "--in-place")]).is_some()
                || args.iter().any(|arg| arg.starts_with("--in-place=")));
        if is_sed_edit && args.iter().any(|arg| arg == "--follow-symlinks") {
            follow_links(&ctx, &mut args);
        }
        let kept_modes = is_sed_edit.then(|| KeptModes::Namesake(Mutex::default()));
        let files = Bridge { text: Some(guard.clone()), captures, kept_modes, ..Bridge::default() };
        let mut shell = settings::builder(ctx.cwd, ctx.env, &self.captures).fs(Arc::new(files));
        if name == "awk" {
            shell = mended::add_to(shell, &self.captures, Some(name));
        }
        let mut result = original(shell, name, &args, Some(&stdin)).await?;
        substituted.pass_on_writes().await?;
        if let Cow::Owned(restored) = guard.release(result.stdout.as_bytes()) {
            result.stdout = restored.into();
        }
        if let Some(complaint) = guard.edits.apply().await {
            result.stderr = format!("{}{name}: {complaint}\n", result.stderr).into();
            result.exit_code = 4;
        }
        Ok(result)
    }
}

/// Puts its target for each argument that names a link.
fn follow_links(ctx: &BuiltinContext<'_>, args: &mut [String]) {
    for arg in args {
        let path = ctx.cwd.join(&*arg);
        if files::lstat(&path).is_ok_and(|found| found.file_type.is_symlink())
            && let Some(real) = files::real_path(&path)
        {
            *arg = real.display().to_string();
        }
    }
}

/// Stands between one command and all that it reads and writes.
pub(super) struct Guard {
    name: &'static str,
    hide_returns: bool,
    pub(super) edits: HeldWrites,
}

impl Guard {
    pub(super) fn admit(&self, what: &str, mut content: Vec<u8>) -> io::Result<Vec<u8>> {
        if str::from_utf8(&content).is_err() || (self.hide_returns && content.contains(&STAND_IN)) {
            return Err(halt(format!(
                "{}: {what} is not UTF-8 text, and would be damaged (convert it with iconv, or use python3)",
                self.name
            )));
        }
        if self.hide_returns {
            content.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = STAND_IN);
        }
        Ok(content)
    }

    pub(super) fn release<'c>(&self, content: &'c [u8]) -> Cow<'c, [u8]> {
        match self.hide_returns {
            true => {
                content.iter().map(|&byte| if byte == STAND_IN { b'\r' } else { byte }).collect()
            }
            false => content.into(),
        }
    }
}
