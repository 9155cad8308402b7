//! Commands that need only their complaints read for [caps](super::caps), or little more.

use std::sync::Arc;

use bashkit::{
    BashBuilder, Builtin, BuiltinContext, Error, ExecResult, Result, async_trait, normalize_path,
};
use parking_lot::Mutex;

use super::archive::Archiving;
use super::extraction::Extraction;
use super::files::{self, Bridge};
use super::kept_modes::KeptModes;
use super::operands::{NO_PATH, ends_in_dots};
use super::stand_in::{last_flag, original};
use super::substituted::Substituted;
use super::{mended, settings};

const NAMES: [&str; 18] = [
    "bunzip2", "bzcat", "bzip2", "dd", "factor", "find", "gunzip", "gzip", "iconv", "od",
    "openssl", "readlink", "realpath", "rg", "tar", "tree", "truncate", "zcat",
];

pub(super) fn add_to(
    builder: BashBuilder,
    captures: &Arc<[String]>,
    original: Option<&str>,
) -> BashBuilder {
    NAMES.into_iter().filter(|name| Some(*name) != original).fold(builder, |builder, name| {
        builder.builtin(name, Box::new(Checked { name, captures: captures.clone() }))
    })
}

struct Checked {
    name: &'static str,
    /// For `find -exec`.
    captures: Arc<[String]>,
}

#[async_trait]
impl Builtin for Checked {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let name = if self.name == "zcat" { "gunzip" } else { self.name };
        let (mut args, substituted) = Substituted::for_args(&ctx.fs, ctx.args).await?;
        if ["readlink", "realpath"].contains(&name) && args.iter().any(|arg| arg == NO_PATH) {
            return Ok(ExecResult::err(format!("{name}: '': No such file or directory\n"), 1));
        }
        if self.name == "zcat" {
            args.insert(0, "-c".into());
        }
        if name == "realpath" {
            follow_links(&ctx, &mut args);
        }
        let archiving = if name == "tar" { Archiving::of(ctx.cwd, &args) } else { None };
        let extraction = match name == "tar" && archiving.is_none() {
            true => Some(Extraction::of(&ctx).await?),
            false => None,
        };
        let kept_modes = match name {
            "bunzip2" | "bzip2" | "gunzip" | "gzip" => Some(KeptModes::LastRead(Mutex::default())),
            _ => extraction.as_ref().map(Extraction::file_modes),
        };
        let dots = args.iter().filter(|arg| name == "find" && ends_in_dots(arg));
        let kept = dots.map(|arg| normalize_path(&ctx.cwd.join(arg))).collect();
        let files = Bridge {
            archiving,
            kept,
            kept_modes,
            captures: self.captures.clone(),
            ..Bridge::default()
        };
        let mut shell = settings::builder(ctx.cwd, ctx.env, &self.captures).fs(Arc::new(files));
        if name == "find" {
            shell = mended::add_to(shell, &self.captures, Some(name));
        }
        let result = match original(shell, name, &args, ctx.stdin_bytes()).await {
            // Some let a failure of a file end the script.
            Err(Error::Io(error)) => {
                ExecResult::err(format!("{name}: {error}\n"), if name == "tar" { 2 } else { 1 })
            }
            result => result?,
        };
        if let Some(extraction) = extraction.filter(|_| result.exit_code == 0) {
            extraction.finish_folders()?;
        }
        substituted.pass_on_writes().await?;
        Ok(result)
    }
}

/// bashkit's `realpath` follows no link.
fn follow_links(ctx: &BuiltinContext<'_>, args: &mut [String]) {
    if last_flag(args, &[('s', "--no-symlinks"), ('s', "--strip"), ('L', "--logical")]).is_some() {
        return;
    }
    for arg in args.iter_mut().filter(|arg| !arg.starts_with('-')) {
        if let Some(real) = files::real_path(&ctx.cwd.join(&*arg)) {
            *arg = real.display().to_string();
        }
    }
}
