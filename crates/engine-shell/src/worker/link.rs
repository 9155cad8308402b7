//! `ln -s`. The original replaces a file with a link to itself, and lacks `-r` and `-t`.

use std::io;
use std::path::{Component, Path, PathBuf};

use bashkit::clap::{self, Parser};
use bashkit::{Builtin, BuiltinContext, ExecResult, Result, async_trait, normalize_path};

use super::files::{self, leads_to, real_path};
use super::stand_in::{Report, parse_or_halt};

#[derive(Parser)]
#[command(args_override_self = true)]
struct Options {
    #[arg(short, long)]
    force: bool,
    #[arg(short, long)]
    no_dereference: bool,
    #[arg(short = 'T', long)]
    no_target_directory: bool,
    #[arg(short, long)]
    relative: bool,
    #[arg(short, long, short_aliases = ['L', 'P'], aliases = ["logical", "physical"])]
    symbolic: bool,
    #[arg(short, long)]
    target_directory: Option<String>,
    #[arg(short, long)]
    verbose: bool,
    files: Vec<String>,
}

pub(super) struct Ln;

#[async_trait]
impl Builtin for Ln {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let mut options = match parse_or_halt::<Options>("ln", ctx.args)? {
            Ok(options) => options,
            Err(help) => return Ok(*help),
        };
        let place = match (options.target_directory.clone(), options.files.len()) {
            (_, 0) => return Ok(ExecResult::err("ln: missing file operand\n", 1)),
            (Some(folder), _) => folder,
            (None, 1) => ".".into(),
            (None, _) => options.files.pop().unwrap_or_default(),
        };
        let stat = if options.no_dereference { files::lstat } else { files::stat };
        let into_folder = !options.no_target_directory
            && stat(&ctx.cwd.join(&place)).is_ok_and(|found| found.file_type.is_dir());
        if !into_folder && (options.files.len() > 1 || options.target_directory.is_some()) {
            return Ok(ExecResult::err(format!("ln: target '{place}' is not a directory\n"), 1));
        }
        let mut report = Report::default();
        for target in &options.files {
            let last = target.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            let shown = if into_folder { Path::new(&place).join(last) } else { (&place).into() };
            let (link, shown) = (ctx.cwd.join(&shown), shown.display());
            match make(&ctx, &options, target, &link).await {
                Ok(to) if options.verbose => {
                    report.stdout += &format!("'{shown}' -> '{}'\n", to.display());
                }
                Ok(_) => {}
                Err(error) => report.fail(format!(
                    "ln: failed to create symbolic link '{shown}': {}",
                    files::reason(&error)
                )),
            }
        }
        Ok(report.into())
    }
}

/// Returns the text of the link.
async fn make(
    ctx: &BuiltinContext<'_>,
    options: &Options,
    target: &str,
    link: &Path,
) -> Result<PathBuf> {
    let (folder, from_here) = (link.parent().unwrap_or(link), ctx.cwd.join(target));
    let text = if options.relative { relative(&from_here, folder) } else { target.into() };
    let Some(old) = files::lstat(link).ok().filter(|_| options.force) else {
        return ctx.fs.symlink(&text, link).await.map(|()| text);
    };
    if old.file_type.is_dir() {
        return Err(io::Error::other("cannot overwrite directory").into());
    }
    if leads_to(&from_here, link) || leads_to(&folder.join(&text), link) {
        return Err(io::Error::other(format!("it and '{target}' are the same file")).into());
    }
    // The old file goes only once the link is known to be allowed.
    let temporary = folder.join(format!(".runpen-link-{}", std::process::id()));
    ctx.fs.symlink(&text, &temporary).await?;
    if let Err(error) = ctx.fs.rename(&temporary, link).await {
        ctx.fs.remove(&temporary, false).await.ok();
        return Err(error);
    }
    Ok(text)
}

/// The way from `folder` to `target`.
fn relative(target: &Path, folder: &Path) -> PathBuf {
    let resolved = |path: &Path| {
        let real = |above| Some(real_path(above)?.join(path.strip_prefix(above).ok()?));
        normalize_path(&path.ancestors().find_map(real).unwrap_or_else(|| path.into()))
    };
    let (target, folder) = (resolved(target), resolved(folder));
    let shared = target.iter().zip(&folder).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(target.components().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}
