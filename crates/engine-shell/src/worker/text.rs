//! A guard round those of bashkit's commands that would damage what they read.

use std::borrow::Cow;
use std::io;
use std::sync::{Arc, OnceLock};

use bashkit::{BashBuilder, Builtin, BuiltinContext, ExecResult, Result, async_trait};

use super::files::Bridge;
use super::settings;
use super::stand_in::original;
use super::substituted::Substituted;

/// These decode their input lossily, so they refuse what is not UTF-8.
const TEXT_ONLY: [&str; 15] = [
    "awk", "column", "comm", "cut", "expand", "fold", "jq", "numfmt", "paste", "sed", "shuf",
    "sort", "tac", "unexpand", "uniq",
];
/// These also drop the carriage return that ends a line, so they are shown [`STAND_IN`] for it.
const DROP_RETURNS: [&str; 6] = ["fmt", "join", "nl", "patch", "pr", "split"];
const STAND_IN: u8 = 0x06;

pub(super) fn add_to(builder: BashBuilder, captures: &Arc<[String]>) -> BashBuilder {
    TEXT_ONLY.into_iter().chain(DROP_RETURNS).fold(builder, |builder, name| {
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
        let hide_returns = DROP_RETURNS.contains(&self.name);
        let guard = Arc::new(Guard { hide_returns, refusal: OnceLock::new() });
        let mut result = ExecResult::default();
        if let Ok(stdin) = guard.admit("its input", ctx.stdin_bytes().unwrap_or_default().into()) {
            let (args, substituted) = Substituted::for_args(&ctx.fs, ctx.args).await?;
            let files =
                Bridge { text: Some(guard.clone()), captures: self.captures.clone(), dots: false };
            let builder = settings::builder(ctx.cwd, ctx.env, &self.captures).fs(Arc::new(files));
            result = original(builder, self.name, &args, &stdin).await?;
            substituted.pass_on_writes().await?;
        }
        if let Cow::Owned(restored) = guard.release(result.stdout.as_bytes()) {
            result.stdout = restored.into();
        }
        // Some commands report any failure to read as a missing file.
        if let Some(refusal) = guard.refusal.get() {
            (result.stderr, result.exit_code) = (format!("{}: {refusal}\n", self.name).into(), 2);
        }
        Ok(result)
    }
}

/// Stands between one command and all that it reads and writes.
pub(super) struct Guard {
    hide_returns: bool,
    refusal: OnceLock<String>,
}

impl Guard {
    pub(super) fn admit(&self, what: &str, mut content: Vec<u8>) -> io::Result<Vec<u8>> {
        if str::from_utf8(&content).is_err() || (self.hide_returns && content.contains(&STAND_IN)) {
            let refusal = format!(
                "{what} is not UTF-8 text, and would be damaged (convert it with iconv, or use python3)"
            );
            return Err(io::Error::other(self.refusal.get_or_init(|| refusal).clone()));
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
