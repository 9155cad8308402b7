//! `patch`. The original takes a removed `-- ` line for a header, and ignores final newlines.

mod unified;

use std::io;
use std::path::Path;

use bashkit::clap::{self, Parser};
use bashkit::{Builtin, BuiltinContext, ExecResult, FileSystem, Result, async_trait};
use unified::FilePatch;

use super::files::{self, reason};
use super::halt::halt;
use super::stand_in::{Report, parse_or_halt};

#[derive(Parser)]
#[command(args_override_self = true)]
struct Options {
    #[arg(short, long)]
    backup: bool,
    #[arg(short, long, default_value = ".")]
    directory: String,
    #[arg(long)]
    dry_run: bool,
    #[arg(short, long)]
    input: Option<String>,
    #[arg(short = 'R', long)]
    reverse: bool,
    #[arg(short, long, alias = "quiet")]
    silent: bool,
    #[arg(short = 'p', long)]
    strip: Option<usize>,
    /// These ask for what it always does.
    #[arg(short, long, short_aliases = ['N', 'f', 't'])]
    #[arg(aliases = ["forward", "force", "batch", "binary", "no-backup-if-mismatch"])]
    unified: bool,
    file: Option<String>,
    patch_file: Option<String>,
}

pub(super) struct Patch;

#[async_trait]
impl Builtin for Patch {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let options = match parse_or_halt::<Options>("patch", ctx.args)? {
            Ok(options) => options,
            Err(help) => return Ok(*help),
        };
        let folder = ctx.cwd.join(&options.directory);
        let input = options.input.as_ref().or(options.patch_file.as_ref());
        let text = match input.filter(|name| *name != "-") {
            Some(name) => match ctx.fs.read_file(&folder.join(name)).await {
                Ok(text) => text,
                Err(error) => {
                    return Ok(ExecResult::err(format!("patch: {name}: {}\n", reason(&error)), 2));
                }
            },
            None => ctx.stdin_bytes().unwrap_or_default().into(),
        };
        if text.is_empty() {
            return Ok(ExecResult::err("patch: the patch is empty\n", 1));
        }
        let patches =
            unified::parse(&text, options.reverse).map_err(|why| halt(format!("patch: {why}")))?;
        if patches.is_empty() {
            return Err(halt("patch: the input is not a unified diff (use `diff -u`)").into());
        }
        let mut report = Report::default();
        for patch in &patches {
            let Some(name) = options.file.clone().or_else(|| target(patch, &options, &folder))
            else {
                let name = patch.old.as_ref().or(patch.new.as_ref()).map_or("", String::as_str);
                report.fail(format!("patch: can't find the file to patch for {name} (check -p)"));
                continue;
            };
            match apply(&*ctx.fs, &options, patch, &folder.join(&name)).await {
                Ok(()) if options.silent => {}
                Ok(()) if options.dry_run => report.stdout += &format!("checking file {name}\n"),
                Ok(()) => report.stdout += &format!("patching file {name}\n"),
                Err(error) => report.fail(format!("patch: {name}: {}", reason(&error))),
            }
        }
        Ok(report.into())
    }
}

/// The shorter of the patch's names that exists, or else that of the file to make.
fn target(patch: &FilePatch, options: &Options, folder: &Path) -> Option<String> {
    let names = |strip: Option<usize>| {
        let stripped = move |name: &String| match strip {
            Some(count) => name.splitn(count.saturating_add(1), '/').nth(count).map(String::from),
            None => name.rsplit('/').next().map(String::from),
        };
        let names = patch.old.iter().chain(&patch.new).filter_map(stripped);
        names.filter(|name| !name.split('/').any(|part| part == ".."))
    };
    let existing = |strip| {
        let exists = |name: &String| files::stat(&folder.join(name)).is_ok();
        names(strip).filter(exists).min_by_key(String::len)
    };
    if patch.old.is_none() || patch.starts_empty() {
        return existing(options.strip).or_else(|| names(options.strip).next_back());
    }
    existing(options.strip).or_else(|| existing(options.strip.or(Some(0))))
}

async fn apply(
    fs: &dyn FileSystem,
    options: &Options,
    patch: &FilePatch<'_>,
    path: &Path,
) -> Result<()> {
    let found = files::stat(path).ok();
    let old = if found.is_some() { fs.read_file(path).await? } else { Vec::new() };
    if patch.old.is_none() && !old.is_empty() {
        let path = bashkit::normalize_path(path);
        return Err(
            halt(format!("patch: would create {}, which already exists", path.display())).into()
        );
    }
    let new = patch.apply(&old).map_err(|hunk| {
        io::Error::other(format!("hunk {hunk} does not match, so the file is left as it was"))
    })?;
    if patch.new.is_none() && !new.is_empty() {
        return Err(io::Error::other("not removed, since it has more than the patch says").into());
    }
    if options.dry_run {
        return Ok(());
    }
    if options.backup {
        let mode = found.as_ref().map_or(0o666, |found| found.mode);
        files::write(format!("{}.orig", path.display()).as_ref(), &old, mode)?;
    }
    if patch.new.is_none() {
        return fs.remove(path, false).await;
    }
    if let Some(folder) = path.parent().filter(|_| found.is_none()) {
        fs.mkdir(folder, true).await?;
    }
    fs.write_file(path, &new).await?;
    match patch.mode {
        Some(mode) => fs.chmod(path, mode).await,
        None => Ok(()),
    }
}
