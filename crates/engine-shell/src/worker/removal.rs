//! `rm` and `rmdir`. The originals resolve `.` and `..` as text before they remove, and `rm` neither
//! asks with `-i` nor tells of a failure with `-f`.

use std::io::ErrorKind;
use std::path::{Component, Path};
use std::str::Lines;

use bashkit::clap::{self, Parser};
use bashkit::{Builtin, BuiltinContext, Error, ExecResult, FileSystem, Result, async_trait};

use super::files::{Bridge, for_host, is, reason};
use super::operands::ends_in_dots;
use super::stand_in::{Report, parse};
use super::{ask, intact};

/// `-I` asks before it removes more operands than this.
const FEW: usize = 3;

#[derive(Parser)]
#[command(args_override_self = true)]
struct RmOptions {
    #[arg(short, long)]
    dir: bool,
    #[arg(short, long, overrides_with_all = ["interactive", "ask_once"])]
    force: bool,
    #[arg(short, long, overrides_with = "ask_once")]
    interactive: bool,
    #[arg(short = 'I')]
    ask_once: bool,
    #[arg(long)]
    one_file_system: bool,
    #[arg(long)]
    no_preserve_root: bool,
    #[arg(long, overrides_with = "no_preserve_root")]
    preserve_root: bool,
    #[arg(short, short_alias = 'R', long)]
    recursive: bool,
    #[arg(short, long)]
    verbose: bool,
    files: Vec<String>,
}

pub(super) struct Rm;

#[async_trait]
impl Builtin for Rm {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let plain = |arg: &String| match arg.strip_prefix("--interactive=") {
            Some("always" | "yes") => Some("-i".into()),
            Some("once") => Some("-I".into()),
            Some("never" | "no" | "none") => None,
            _ => Some(arg.clone()),
        };
        let args: Vec<_> = ctx.args.iter().filter_map(plain).collect();
        let options = match parse::<RmOptions>("rm", &args) {
            Ok(options) if options.files.is_empty() && !options.force => {
                return Ok(ExecResult::err("rm: missing operand\n", 1));
            }
            Ok(options) => options,
            Err(result) => return Ok(ExecResult { exit_code: result.exit_code.min(1), ..*result }),
        };
        let answers = ctx.stdin.map_or("".lines(), |text| text.lines());
        let (files, report) = (Bridge::default(), Report::default());
        let mut removal = Removal { options: &options, files, cwd: ctx.cwd, answers, report };
        let must_ask = options.ask_once && (options.recursive || options.files.len() > FEW);
        if !must_ask || removal.agrees("remove all arguments") {
            for file in &options.files {
                removal.operand(file).await;
            }
        }
        Ok(removal.report.into())
    }
}

struct Removal<'a> {
    options: &'a RmOptions,
    files: Bridge,
    cwd: &'a Path,
    answers: Lines<'a>,
    report: Report,
}

impl Removal<'_> {
    async fn operand(&mut self, file: &str) {
        let is_root = Path::new(file).components().eq([Component::RootDir]);
        if self.options.recursive && ends_in_dots(file) {
            self.report
                .fail(format!("rm: refusing to remove '.' or '..' directory: skipping '{file}'"));
        } else if self.options.recursive && is_root && !self.options.no_preserve_root {
            self.report.fail("rm: it is dangerous to operate recursively on '/'".into());
        } else {
            self.remove(file).await;
        }
    }

    /// Says whether it is gone.
    async fn remove(&mut self, file: &str) -> bool {
        let is_absent =
            |error: &Error| is(error, ErrorKind::NotFound) || is(error, ErrorKind::NotADirectory);
        match Box::pin(self.try_remove(file)).await {
            Ok(is_gone) => is_gone,
            Err(error) if self.options.force && is_absent(&error) => true,
            Err(error) => {
                self.report.fail(format!("rm: cannot remove '{file}': {}", reason(&error)));
                false
            }
        }
    }

    async fn try_remove(&mut self, file: &str) -> Result<bool> {
        let (path, options) = (self.cwd.join(file), self.options);
        intact::check_name(file.as_bytes())?;
        let is_folder = self.files.stat(&path).await?.file_type.is_dir();
        if is_folder && options.recursive {
            if options.one_file_system && is_mount(&path) {
                return Err(std::io::Error::other("it is on a different device").into());
            }
            let entries = self.files.read_dir(&path).await?;
            if options.interactive
                && !entries.is_empty()
                && !self.agrees(&format!("descend into directory '{file}'"))
            {
                return Ok(false);
            }
            let mut is_empty = true;
            for entry in entries {
                is_empty &=
                    self.remove(&format!("{}/{}", file.trim_end_matches('/'), entry.name)).await;
            }
            if !is_empty {
                return Ok(false);
            }
        } else if is_folder && !options.dir {
            return Err(std::io::Error::other("Is a directory").into());
        }
        if options.interactive && !self.agrees(&format!("remove '{file}'")) {
            return Ok(false);
        }
        self.files.remove(&path, false).await?;
        if options.verbose {
            let kind = if is_folder { "directory " } else { "" };
            self.report.stdout += &format!("removed {kind}'{file}'\n");
        }
        Ok(true)
    }

    fn agrees(&mut self, question: &str) -> bool {
        self.report.stderr += &format!("rm: {question}? ");
        self.answers.next().is_some_and(|line| line.starts_with(['y', 'Y']))
    }
}

fn is_mount(folder: &Path) -> bool {
    let device = |path: &Path| Some(ask(|host| host.stat(for_host(path))).ok()?.device);
    device(folder) != device(&folder.join(".."))
}

#[derive(Parser)]
#[command(args_override_self = true)]
struct RmdirOptions {
    #[arg(long)]
    ignore_fail_on_non_empty: bool,
    #[arg(short, long)]
    parents: bool,
    #[arg(short, long)]
    verbose: bool,
    #[arg(required = true)]
    folders: Vec<String>,
}

pub(super) struct Rmdir;

#[async_trait]
impl Builtin for Rmdir {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let options = match parse::<RmdirOptions>("rmdir", ctx.args) {
            Ok(options) => options,
            Err(result) => return Ok(ExecResult { exit_code: result.exit_code.min(1), ..*result }),
        };
        let mut report = Report::default();
        for operand in &options.folders {
            let mut next = Some(operand.as_str());
            while let Some(folder) = next.take() {
                if options.verbose {
                    report.stdout += &format!("rmdir: removing directory, '{folder}'\n");
                }
                match ask(|host| host.remove_dir(for_host(&ctx.cwd.join(folder)))) {
                    Ok(_) => {
                        let above = folder.trim_end_matches('/').rsplit_once('/');
                        next = above
                            .map(|(above, _)| above)
                            .filter(|above| options.parents && !above.is_empty());
                    }
                    Err(error)
                        if options.ignore_fail_on_non_empty
                            && is(&error, ErrorKind::DirectoryNotEmpty) => {}
                    Err(error) => {
                        report.fail(format!(
                            "rmdir: failed to remove '{folder}': {}",
                            reason(&error)
                        ));
                    }
                }
            }
        }
        Ok(report.into())
    }
}
