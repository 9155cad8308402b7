//! `chmod` and `mkdir`. The original `chmod` has no options, and `mkdir` takes a mode for a name.

use std::io::ErrorKind;

use bashkit::clap::{self, Parser};
use bashkit::{
    Builtin, BuiltinContext, ExecResult, FileSystem, Result, async_trait, normalize_path,
};

use super::files::{self, Bridge, reason};
use super::stand_in::{Report, parse_or_halt};
use super::umask;

#[derive(Parser)]
#[command(args_override_self = true)]
struct ChmodOptions {
    #[arg(short, long)]
    changes: bool,
    #[arg(short = 'f', long, alias = "quiet")]
    silent: bool,
    #[arg(short = 'R', long)]
    recursive: bool,
    #[arg(long)]
    reference: Option<String>,
    #[arg(short, long)]
    verbose: bool,
    operands: Vec<String>,
}

pub(super) struct Chmod;

#[async_trait]
impl Builtin for Chmod {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        // A mode such as `-x` looks like an option.
        let mut args = ctx.args.to_vec();
        let dashed = args.iter().take_while(|arg| *arg != "--").position(|arg| {
            arg.strip_prefix('-').is_some_and(|rest| rest.starts_with(|c| "rwxXstugo".contains(c)))
        });
        let dashed = dashed.map(|at| args.remove(at));
        let options = match parse_or_halt::<ChmodOptions>("chmod", &args)? {
            Ok(options) => options,
            Err(help) => return Ok(*help),
        };
        let failed = |why: String| Ok(ExecResult::err(format!("chmod: {why}\n"), 1));
        let mut operands = options.operands.iter().cloned();
        let mode = match &options.reference {
            Some(file) => match files::stat(&ctx.cwd.join(file)) {
                Ok(found) => format!("{:o}", found.mode),
                Err(error) => return failed(format!("cannot access '{file}': {}", reason(&error))),
            },
            None => dashed.or_else(|| operands.next()).unwrap_or_default(),
        };
        let mut left: Vec<_> = operands.rev().collect();
        if left.is_empty() {
            return failed("missing operand".into());
        }
        if changed(&mode, 0, false).is_none() {
            return failed(format!("invalid mode: '{mode}'"));
        }
        let mut report = Report::default();
        while let Some(file) = left.pop() {
            match change(&ctx, &options, &mode, &file, &mut report).await {
                Ok(inside) => left.extend(inside),
                Err(error) if files::is(&error, ErrorKind::NotFound) => {
                    report.fail(format!("chmod: cannot access '{file}': {}", reason(&error)));
                }
                Err(error) => report
                    .fail(format!("chmod: changing permissions of '{file}': {}", reason(&error))),
            }
        }
        if options.silent {
            report.stderr.clear();
        }
        Ok(report.into())
    }
}

/// Changes one file, and returns those in it that are to follow.
async fn change(
    ctx: &BuiltinContext<'_>,
    options: &ChmodOptions,
    mode: &str,
    file: &str,
    report: &mut Report,
) -> Result<Vec<String>> {
    let (bridge, path) = (Bridge::default(), ctx.cwd.join(file));
    let found = files::stat(&path)?;
    let (old, is_folder) = (found.mode, found.file_type.is_dir());
    let new = changed(mode, old, is_folder).unwrap_or(old);
    bridge.chmod(&path, new).await?;
    if new != old && (options.verbose || options.changes) {
        report.stdout += &format!("mode of '{file}' changed from {} to {}\n", show(old), show(new));
    } else if options.verbose {
        report.stdout += &format!("mode of '{file}' retained as {}\n", show(old));
    }
    if !options.recursive || !is_folder {
        return Ok(Vec::new());
    }
    let entries = bridge.read_dir(&path).await?.into_iter().rev();
    Ok(entries
        .filter(|entry| !entry.metadata.file_type.is_symlink())
        .map(|entry| format!("{}/{}", file.trim_end_matches('/'), entry.name))
        .collect())
}

fn show(mode: u32) -> String {
    let letter =
        |(at, letter): (usize, char)| if mode & (0o400_u32 >> at) == 0 { '-' } else { letter };
    format!("{mode:04o} ({})", "rwxrwxrwx".char_indices().map(letter).collect::<String>())
}

/// `mode` after the octal or symbolic `change`, if that is valid.
fn changed(change: &str, mut mode: u32, is_folder: bool) -> Option<u32> {
    const OPERATORS: [char; 3] = ['+', '-', '='];
    if change.starts_with(|c: char| c.is_ascii_digit()) {
        return u32::from_str_radix(change, 8).ok().filter(|mode| *mode <= 0o7777);
    }
    for clause in change.split(',') {
        let (who, actions) = clause.split_at(clause.find(OPERATORS)?);
        let classes = who.chars().try_fold(0, |classes, class| match class {
            'u' => Some(classes | 0o4700),
            'g' => Some(classes | 0o2070),
            'o' => Some(classes | 0o1007),
            'a' => Some(0o7777),
            _ => None,
        })?;
        let (cleared, affected) =
            if who.is_empty() { (0o7777, umask::applied_to(0o7777)) } else { (classes, classes) };
        for (operator, letters) in actions.matches(OPERATORS).zip(actions.split(OPERATORS).skip(1))
        {
            let bit = |letter| match letter {
                'r' => Some(0o444),
                'w' => Some(0o222),
                'X' if !is_folder && mode & 0o111 == 0 => Some(0),
                'x' | 'X' => Some(0o111),
                's' => Some(0o6000),
                't' => Some(0o1000),
                'u' => Some(((mode >> 6) & 7) * 0o111),
                'g' => Some(((mode >> 3) & 7) * 0o111),
                'o' => Some((mode & 7) * 0o111),
                _ => None,
            };
            let bits = letters.chars().try_fold(0, |bits, it| Some(bits | bit(it)?))? & affected;
            mode = match operator {
                "+" => mode | bits,
                "-" => mode & !bits,
                _ => (mode & !cleared) | bits,
            };
        }
    }
    Some(mode)
}

#[derive(Parser)]
#[command(args_override_self = true)]
struct MkdirOptions {
    #[arg(short, long, allow_hyphen_values = true)]
    mode: Option<String>,
    #[arg(short, long)]
    parents: bool,
    #[arg(short, long)]
    verbose: bool,
    folders: Vec<String>,
}

pub(super) struct Mkdir;

#[async_trait]
impl Builtin for Mkdir {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let options = match parse_or_halt::<MkdirOptions>("mkdir", ctx.args)? {
            Ok(options) => options,
            Err(help) => return Ok(*help),
        };
        let mode = options.mode.as_ref().and_then(|text| changed(text, 0o777, true));
        if let Some(text) = options.mode.filter(|_| mode.is_none()) {
            return Ok(ExecResult::err(format!("mkdir: invalid mode '{text}'\n"), 1));
        }
        let mut report = Report::default();
        if options.folders.is_empty() {
            report.fail("mkdir: missing operand".into());
        }
        for folder in &options.folders {
            let path = normalize_path(&ctx.cwd.join(folder));
            if options.parents && files::stat(&path).is_ok_and(|it| it.file_type.is_dir()) {
                continue;
            }
            let mut made = ctx.fs.mkdir(&path, options.parents).await;
            if let Some(mode) = mode.filter(|_| made.is_ok()) {
                made = ctx.fs.chmod(&path, mode).await;
            }
            match made {
                Ok(()) if options.verbose => {
                    report.stdout += &format!("mkdir: created directory '{folder}'\n");
                }
                Ok(()) => {}
                Err(error) => report
                    .fail(format!("mkdir: cannot create directory '{folder}': {}", reason(&error))),
            }
        }
        Ok(report.into())
    }
}
