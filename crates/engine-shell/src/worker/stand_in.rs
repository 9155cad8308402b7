//! What the commands that stand in for bashkit's own have in common.

use std::path::Path;
use std::sync::Arc;

use bashkit::clap::Parser;
use bashkit::{
    BashBuilder, CommandContext, CommandStatus, ExecOptions, ExecResult, FileSystem, Result,
};

use super::halt::halt;
use super::{caps, settings};

/// A command's arguments, or the result of a usage error or of `--help`.
pub(super) fn parse<T: Parser>(
    name: &str,
    args: &[String],
) -> std::result::Result<T, Box<ExecResult>> {
    T::try_parse_from([name].into_iter().chain(args.iter().map(String::as_str))).map_err(|error| {
        Box::new(match error.use_stderr() {
            true => ExecResult::err(format!("{name}: {error}"), 2),
            false => ExecResult::ok(error.to_string()),
        })
    })
}

/// The same, but an option that the command lacks halts the line.
pub(super) fn parse_or_halt<T: Parser>(
    name: &str,
    args: &[String],
) -> Result<std::result::Result<T, Box<ExecResult>>> {
    match parse(name, args) {
        _ if args == ["--version"] => {
            Ok(Err(Box::new(ExecResult::ok(format!("{name} (runpen)\n")))))
        }
        Err(usage) if usage.exit_code != 0 => {
            Err(halt(usage.stderr.lines().next().unwrap_or_default()).into())
        }
        parsed => Ok(parsed),
    }
}

/// Which of these options, each a letter and its long form, was given last.
pub(super) fn last_flag(args: &[String], flags: &[(char, &str)]) -> Option<char> {
    let given = |arg: &String| match arg.starts_with("--") {
        true => flags.iter().find(|(_, long)| long == arg).map(|(letter, _)| *letter),
        false => {
            arg.strip_prefix('-')?.chars().rfind(|c| flags.iter().any(|(letter, _)| letter == c))
        }
    };
    args.iter().take_while(|arg| *arg != "--").filter_map(given).last()
}

pub(super) async fn is_folder(fs: &dyn FileSystem, path: &Path) -> bool {
    fs.stat(path).await.is_ok_and(|found| found.file_type.is_dir())
}

/// bashkit does not lend out its commands, so the original is run in a shell of its own. If it
/// reaches a cap, the line is halted.
pub(super) async fn original(
    builder: BashBuilder,
    name: &str,
    args: &[String],
    stdin: Option<&[u8]>,
) -> Result<ExecResult> {
    let mut options = ExecOptions::new().positional(args.to_vec());
    if let Some(stdin) = stdin {
        options = options.stdin(stdin.to_vec());
    }
    let result = builder.build().exec_with_options(&format!("{name} \"$@\""), options).await?;
    caps::check(result.stderr.as_bytes())?;
    caps::check_output(name, result.stdout.as_bytes())?;
    Ok(result)
}

/// Leaves a streaming command's call to the [`original`], and passes on what that prints.
pub(super) async fn leave_to_original(
    ctx: &CommandContext<'_>,
    name: &str,
    stdin: &[u8],
) -> Result<CommandStatus> {
    let shell = settings::builder(ctx.cwd, ctx.env, &Arc::default());
    let result = original(shell, name, ctx.args, Some(stdin)).await?;
    ctx.stdout.write_all(result.stdout.as_bytes()).await?;
    ctx.stderr.write_all(result.stderr.as_bytes()).await?;
    Ok(CommandStatus::with_code(result.exit_code))
}

/// What a command has to say of its operands.
#[derive(Default)]
pub(super) struct Report {
    pub(super) stdout: String,
    pub(super) stderr: String,
    has_failed: bool,
}

impl Report {
    pub(super) fn fail(&mut self, complaint: String) {
        self.stderr += &(complaint + "\n");
        self.has_failed = true;
    }
}

impl From<Report> for ExecResult {
    fn from(report: Report) -> Self {
        Self { stdout: report.stdout.into(), ..Self::err(report.stderr, report.has_failed.into()) }
    }
}
