//! `cp` and `mv`. The originals accept options such as `-n`, `-b` and `-t` and ignore them, and so
//! overwrite the wrong file. Here each source is decided on, and the original only carries it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bashkit::clap::{self, Parser};
use bashkit::{BashBuilder, Builtin, BuiltinContext, ExecResult, Result, async_trait};

use super::files::{Bridge, leads_to};
use super::operands::ends_in_dots;
use super::settings;
use super::stand_in::{is_folder, original, parse};

pub(super) fn add_to(builder: BashBuilder) -> BashBuilder {
    ["cp", "mv"]
        .into_iter()
        .fold(builder, |builder, name| builder.builtin(name, Box::new(Transfer(name))))
}

#[derive(Parser)]
#[command(args_override_self = true)]
struct Options {
    #[arg(short, long)]
    archive: bool,
    #[arg(short, long)]
    backup: bool,
    #[arg(short, long, alias = "remove-destination", overrides_with = "interactive")]
    force: bool,
    #[arg(short, long)]
    interactive: bool,
    #[arg(short, long)]
    no_clobber: bool,
    #[arg(short = 'P', short_alias = 'd', long)]
    no_dereference: bool,
    #[arg(short = 'L', short_alias = 'H', long)]
    dereference: bool,
    #[arg(short = 'T', long)]
    no_target_directory: bool,
    #[arg(long)]
    parents: bool,
    #[arg(short, long, num_args = 0..=1, require_equals = true)]
    preserve: Option<Option<String>>,
    #[arg(short, short_alias = 'R', long)]
    recursive: bool,
    #[arg(short = 'S', long, default_value = "~")]
    suffix: String,
    #[arg(short, long)]
    target_directory: Option<String>,
    #[arg(short, long)]
    update: bool,
    #[arg(short, long)]
    verbose: bool,
    #[arg(required = true)]
    files: Vec<String>,
}

struct Transfer(&'static str);

#[async_trait]
impl Builtin for Transfer {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let (name, fs) = (self.0, &*ctx.fs);
        let mut options = match parse::<Options>(name, ctx.args) {
            Ok(options) => options,
            Err(result) => return Ok(*result),
        };
        let failed = |why: String| Ok(ExecResult::err(format!("{name}: {why}\n"), 1));
        let target =
            options.target_directory.clone().or_else(|| options.files.pop()).unwrap_or_default();
        let into_folder =
            !options.no_target_directory && is_folder(fs, &ctx.cwd.join(&target)).await;
        match &options.files[..] {
            [] => return failed(format!("missing destination file operand after '{target}'")),
            _ if into_folder => {}
            [source]
                if options.target_directory.is_none()
                    && (!target.ends_with('/') || is_folder(fs, &ctx.cwd.join(source)).await) => {}
            _ => return failed(format!("target '{target}' is not a directory")),
        }

        let mut answers = ctx.stdin.into_iter().flat_map(|text| text.lines());
        let (mut stdout, mut stderr) = (String::new(), String::new());
        for source in &options.files {
            let last = source.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            let shown: PathBuf = match (into_folder, options.parents) {
                (false, _) => target.clone().into(),
                (true, true) => Path::new(&target).join(source.trim_start_matches('/')),
                (true, false) => Path::new(&target).join(if last == ".." { "." } else { last }),
            };
            let (from, to) = (ctx.cwd.join(source), ctx.cwd.join(&shown));
            if let (Ok(old), Ok(new)) = (fs.stat(&to).await, fs.stat(&from).await)
                && !old.file_type.is_dir()
                && (options.no_clobber
                    || (options.update && old.modified >= new.modified)
                    || (options.interactive
                        && !answers.next().is_some_and(|line| line.starts_with(['y', 'Y']))))
            {
                continue;
            }
            match self.carry(&ctx, &options, source, &to).await {
                Ok(complaint) if !complaint.is_empty() => stderr += &complaint,
                Err(error) => {
                    stderr += &format!("{name}: '{source}' to '{}': {error}\n", shown.display())
                }
                Ok(_) if options.verbose => {
                    let verb = if name == "mv" { "renamed " } else { "" };
                    stdout += &format!("{verb}'{source}' -> '{}'\n", shown.display());
                }
                Ok(_) => {}
            }
        }
        let exit_code = i32::from(!stderr.is_empty());
        Ok(ExecResult {
            stdout: stdout.into(),
            stderr: stderr.into(),
            exit_code,
            ..Default::default()
        })
    }
}

impl Transfer {
    /// Puts `source` at exactly `to`, and returns the original's complaint.
    async fn carry(
        &self,
        ctx: &BuiltinContext<'_>,
        options: &Options,
        source: &str,
        to: &Path,
    ) -> Result<String> {
        let (fs, from) = (&*ctx.fs, ctx.cwd.join(source));
        if self.0 == "mv" && ends_in_dots(source) {
            return Ok(format!("mv: cannot move '{source}': Device or resource busy\n"));
        }
        let onto_folder = is_folder(fs, to).await;
        if options.backup
            && !onto_folder
            && from != to
            && fs.stat(&from).await.is_ok()
            && fs.exists(to).await?
        {
            fs.rename(to, format!("{}{}", to.display(), options.suffix).as_ref()).await?;
        }
        if let Some(folder) = to.parent().filter(|_| options.parents) {
            fs.mkdir(folder, true).await?;
        }
        if self.0 == "mv" {
            if fs.read_link(&from).await.is_ok() && leads_to(&from, to) {
                return Ok(format!("mv: '{source}' and '{}' are the same file\n", to.display()));
            }
            return fs.rename(&from, to).await.map(|()| String::new());
        }
        if !is_folder(fs, &from).await {
            let keep_link = options.no_dereference
                || ((options.archive || options.recursive) && !options.dereference);
            if keep_link && let Ok(target) = fs.read_link(&from).await {
                return fs.symlink(&target, to).await.map(|()| String::new());
            }
            let found = fs.stat(&from).await?;
            fs.copy(&from, to).await?;
            if options.archive || options.preserve.is_some() {
                fs.chmod(to, found.mode).await?;
                fs.set_modified_time(to, found.modified).await?;
            }
            return Ok(String::new());
        }
        if onto_folder && (options.update || options.backup || options.interactive) {
            return Ok("cp: -u, -b and -i are not supported when folders are merged\n".into());
        }
        // With a slash, a link to a folder means the folder.
        let target = fs.read_link(&from.components().collect::<PathBuf>()).await.ok();
        let followed = target.filter(|_| source.ends_with('/') || options.dereference);
        let source =
            &*followed.map_or(source.into(), |to| from.with_file_name(to).display().to_string());
        let flags = [
            (options.archive, "-a"),
            (options.recursive, "-r"),
            (options.no_clobber, "-n"),
            (true, "--"),
        ];
        let mut args: Vec<_> =
            flags.into_iter().filter(|(on, _)| *on).map(|(_, flag)| flag.into()).collect();
        args.extend([
            if onto_folder { format!("{source}/.") } else { source.into() },
            to.display().to_string(),
        ]);
        let preserves_modes = Some(options.archive || options.preserve.is_some());
        let files = Arc::new(Bridge { preserves_modes, ..Bridge::default() });
        let builder = settings::builder(ctx.cwd, ctx.env, &Arc::default()).fs(files);
        Ok(original(builder, "cp", &args, None).await?.stderr.to_string())
    }
}
