//! Opening the file of an output redirection before its command runs. [`super::rewrite`] puts this
//! in the redirection's target.

use std::io;
use std::path::PathBuf;

use bashkit::{Builtin, BuiltinContext, ExecResult, Result, async_trait, normalize_path};
use parking_lot::Mutex;

use super::files::{self, real_path};
use super::halt::halt;

/// The name of [`Open`].
pub(super) const COMMAND: &str = "runpen-open";

/// Where the `cat` that is about to start will write.
static CAT_OUTPUT: Mutex<Option<CatOutput>> = Mutex::new(None);

struct CatOutput {
    cwd: PathBuf,
    file: PathBuf,
}

/// Takes the exit code to give, a mode, whether to print the target, and the target.
pub(super) struct Open;

#[async_trait]
impl Builtin for Open {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let [code, mode, print, targets @ ..] = ctx.args else { return Ok(ExecResult::default()) };
        let mut result = ExecResult { exit_code: code.parse().unwrap_or(0), ..Default::default() };
        match targets {
            [target] => {
                if let Err(reason) = open(&ctx, mode, target).await {
                    return Err(halt(format!("bash: {target}: {reason}")).into());
                }
                if print == "print" {
                    result.stdout = target.clone().into();
                }
            }
            _ if print == "print" => return Err(halt("bash: ambiguous redirect").into()),
            // bashkit finds that itself, in time.
            _ => {}
        }
        Ok(result)
    }
}

/// The old content stays until the command has ended, so that a halt does not cost it.
async fn open(
    ctx: &BuiltinContext<'_>,
    mode: &str,
    target: &str,
) -> std::result::Result<(), String> {
    let path = normalize_path(&ctx.cwd.join(target));
    if path.starts_with("/dev") {
        return Ok(());
    }
    let found = files::stat(&path).ok().filter(|found| found.file_type.is_file());
    let has_content = found.as_ref().is_some_and(|found| found.size > 0);
    let no_clobber = ctx.variables.get("SHOPT_C").is_some_and(|value| value == "1");
    match mode {
        "cat" => {
            let file = real_path(&path).filter(|_| has_content);
            *CAT_OUTPUT.lock() = file.map(|file| CatOutput { cwd: ctx.cwd.clone(), file });
            Ok(())
        }
        _ if target.is_empty() => Err("No such file or directory".into()),
        _ if target.ends_with('/') => Err("Is a directory".into()),
        "overwrite" if has_content => Err("`<>` cannot write over a file (use python3)".into()),
        "new" if no_clobber && found.is_some() => Err("cannot overwrite existing file".into()),
        _ => {
            ctx.fs.append_file(&path, b"").await.map_err(|error| files::reason(&error))?;
            // bashkit would take the new file for one that `set -C` protects.
            if mode == "new" && no_clobber {
                ctx.fs.remove(&path, false).await.map_err(|error| files::reason(&error))?;
            }
            Ok(())
        }
    }
}

/// Halts the line if the command that is starting is a `cat` that would read its own output.
pub(super) fn check(name: &str, args: &[String]) -> io::Result<()> {
    let output = CAT_OUTPUT.lock().take_if(|_| ![COMMAND, ":"].contains(&name));
    let Some(CatOutput { cwd, file }) = output.filter(|_| name == "cat") else { return Ok(()) };
    match args.iter().find(|arg| real_path(&cwd.join(arg)).as_ref() == Some(&file)) {
        Some(arg) => Err(halt(format!("cat: {arg}: input file is output file"))),
        None => Ok(()),
    }
}
