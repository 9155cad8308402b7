//! A guard round those of bashkit's commands that would damage what they read.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bashkit::{BashBuilder, Builtin, BuiltinContext, ExecResult, Result, async_trait};
use parking_lot::Mutex;

use super::files::{self, Bridge};
use super::halt::halt;
use super::in_place::HeldWrites;
use super::stand_in::original;
use super::substituted::Substituted;
use super::{mended, settings};

/// These decode their input lossily, so they refuse what is not UTF-8.
const TEXT_ONLY: [&str; 16] = [
    "awk", "column", "comm", "cut", "expand", "fold", "jq", "numfmt", "paste", "sed", "shuf",
    "sort", "tac", "unexpand", "uniq", "yq",
];
/// These also drop the carriage return that ends a line, so they are shown [`STAND_IN`] for it.
const DROP_RETURNS: [&str; 6] = ["fmt", "join", "nl", "patch", "pr", "split"];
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
        let guard = Arc::new(Guard {
            name,
            hide_returns,
            edits: HeldWrites::default(),
            last_read: Mutex::default(),
        });
        let stdin = guard.admit("its input", ctx.stdin_bytes().unwrap_or_default().into())?;
        if name == "patch" && stdin.split(|byte| *byte == b'\n').any(lacks_context) {
            return Err(
                halt("patch: cannot place a hunk that has no context (use `diff -u`)").into()
            );
        }
        let (args, substituted) = Substituted::for_args(&ctx.fs, ctx.args).await?;
        let files = Bridge { text: Some(guard.clone()), captures, ..Bridge::default() };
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

/// Whether it heads a hunk with an empty side, which bashkit would put one line too early.
fn lacks_context(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line);
    let mut ranges = line.strip_prefix("@@ ").unwrap_or_default().split(' ').take(2);
    ranges.any(|range| range.strip_suffix(",0").is_some_and(|start| !["-0", "+0"].contains(&start)))
}

/// Stands between one command and all that it reads and writes.
pub(super) struct Guard {
    name: &'static str,
    hide_returns: bool,
    last_read: Mutex<PathBuf>,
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

    pub(super) fn admit_file(&self, path: &Path, content: Vec<u8>) -> io::Result<Vec<u8>> {
        *self.last_read.lock() = path.into();
        self.admit(&path.to_string_lossy(), content)
    }

    /// `patch` writes a new file without looking whether one is there.
    pub(super) fn check_write(&self, path: &Path) -> io::Result<()> {
        let is_unread = self.name == "patch" && std::mem::take(&mut *self.last_read.lock()) != path;
        if is_unread && files::stat("stat", path).is_ok_and(|found| found.size > 0) {
            return Err(halt(format!(
                "patch: would create {}, which already exists",
                path.display()
            )));
        }
        Ok(())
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
