//! Commands that stand in for bashkit's own, where those would damage data or stop short.

use std::sync::Arc;
use std::time::Duration;

use bashkit::{
    BashBuilder, Builtin, BuiltinContext, Command, CommandContext, CommandStatus, ExecResult,
    Result, async_trait,
};

use super::stand_in::{leave_to_original, original};
use super::substituted::Substituted;
use super::{checked, diff, long_head, settings, text, transfer};

/// `original` names a command that stays bashkit's own.
pub(super) fn add_to(
    builder: BashBuilder,
    captures: &Arc<[String]>,
    original: Option<&str>,
) -> BashBuilder {
    let builder = text::add_to(builder, captures, original);
    transfer::add_to(checked::add_to(builder, captures, original))
        .builtin("bc", Box::new(super::bc::Bc))
        .builtin("chmod", Box::new(super::modes::Chmod))
        .builtin("ln", Box::new(super::link::Ln))
        .builtin("mkdir", Box::new(super::modes::Mkdir))
        .builtin("patch", Box::new(super::patch::Patch))
        .builtin("diff", Box::new(diff::Diff))
        .builtin("ls", Box::new(super::listing::Ls))
        .builtin("rm", Box::new(super::removal::Rm))
        .builtin("rmdir", Box::new(super::removal::Rmdir))
        .builtin("xxd", Box::new(Xxd))
        .command(long_head::NAME, long_head::LongHead)
        .command("seq", Seq)
        .command("sleep", Sleep)
        .command("tee", Tee)
        .command("yes", Yes)
}

/// The original's `-r` makes only text.
struct Xxd;

#[async_trait]
impl Builtin for Xxd {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let stdin = ctx.stdin_bytes().unwrap_or_default();
        let (flags, files): (Vec<_>, Vec<_>) =
            ctx.args.iter().partition(|arg| arg.len() > 1 && arg.starts_with('-'));
        let has = |letter| flags.iter().any(|flag| flag.contains(letter));
        if !has('r') {
            let (args, _files) = Substituted::for_args(&ctx.fs, ctx.args).await?;
            return original(
                settings::builder(ctx.cwd, ctx.env, &Arc::default()),
                "xxd",
                &args,
                Some(stdin),
            )
            .await;
        }
        let dump = match files.first().filter(|name| **name != "-") {
            Some(name) => ctx.fs.read_file(&ctx.cwd.join(name)).await?,
            None => stdin.into(),
        };
        let mut digits = Vec::new();
        for line in String::from_utf8_lossy(&dump).lines() {
            let columns = line.split_once(':').filter(|_| !has('p'));
            let hex = columns.and_then(|(_, rest)| rest.trim_start().split("  ").next());
            digits.extend(hex.unwrap_or(line).chars().filter_map(|digit| digit.to_digit(16)));
        }
        let bytes: Vec<_> =
            digits.chunks_exact(2).map(|pair| (pair[0] * 16 + pair[1]) as u8).collect();
        match files.get(1) {
            Some(name) => {
                ctx.fs.write_file(&ctx.cwd.join(name), &bytes).await.map(|()| ExecResult::default())
            }
            None => Ok(ExecResult { stdout: bytes.into(), ..Default::default() }),
        }
    }
}

/// The original stops at 10,000 lines.
struct Yes;

#[async_trait]
impl Command for Yes {
    async fn execute(&self, ctx: CommandContext<'_>) -> Result<CommandStatus> {
        let line = if ctx.args.is_empty() { "y".into() } else { ctx.args.join(" ") } + "\n";
        let lines = line.repeat(4096usize.div_ceil(line.len()));
        loop {
            ctx.stdout.write_all(lines.as_bytes()).await?;
        }
    }
}

/// The original stops at 100,000 lines.
struct Seq;

#[async_trait]
impl Command for Seq {
    async fn execute(&self, ctx: CommandContext<'_>) -> Result<CommandStatus> {
        let (first, step, last) = match ctx
            .args
            .iter()
            .map(|arg| arg.parse().ok())
            .collect::<Option<Vec<i64>>>()
            .as_deref()
        {
            Some(&[last]) => (1, 1, last),
            Some(&[first, last]) => (first, 1, last),
            Some(&[first, step, last]) if step != 0 => (first, step, last),
            _ => return leave_to_original(&ctx, "seq", b"").await,
        };
        let numbers = std::iter::successors(Some(first), |number| number.checked_add(step));
        let mut numbers = numbers
            .take_while(|&number| if step > 0 { number <= last } else { number >= last })
            .peekable();
        while numbers.peek().is_some() {
            let lines: String =
                numbers.by_ref().take(4096).map(|number| number.to_string() + "\n").collect();
            ctx.stdout.write_all(lines.as_bytes()).await?;
        }
        Ok(CommandStatus::success())
    }
}

/// The original wakes after a minute at most.
struct Sleep;

#[async_trait]
impl Command for Sleep {
    async fn execute(&self, ctx: CommandContext<'_>) -> Result<CommandStatus> {
        let seconds = |arg: &String| {
            let units = [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86400.0)];
            let (number, unit) = units
                .into_iter()
                .find_map(|(suffix, unit)| Some((arg.strip_suffix(suffix)?, unit)))
                .unwrap_or((arg, 1.0));
            number.parse::<f64>().ok().filter(|number| *number >= 0.0).map(|number| number * unit)
        };
        let Some(total) =
            ctx.args.iter().map(seconds).sum::<Option<f64>>().filter(|_| !ctx.args.is_empty())
        else {
            let complaint = format!("sleep: invalid time interval '{}'\n", ctx.args.join(" "));
            return ctx
                .stderr
                .write_all(complaint.as_bytes())
                .await
                .map(|()| CommandStatus::with_code(1));
        };
        if total > 0.0 {
            tokio::time::sleep(Duration::try_from_secs_f64(total).unwrap_or(Duration::MAX)).await;
        }
        Ok(CommandStatus::success())
    }
}

/// The original carries only text.
struct Tee;

#[async_trait]
impl Command for Tee {
    async fn execute(&self, ctx: CommandContext<'_>) -> Result<CommandStatus> {
        let (options, names): (Vec<_>, Vec<_>) =
            ctx.args.iter().partition(|arg| arg.len() > 1 && arg.starts_with('-'));
        if let Some(unknown) =
            options.iter().find(|option| !["-a", "--append", "-i", "--"].contains(&option.as_str()))
        {
            let complaint = format!("tee: invalid option '{unknown}'\n");
            return ctx
                .stderr
                .write_all(complaint.as_bytes())
                .await
                .map(|()| CommandStatus::with_code(1));
        }
        let (mut append, mut code) = (options.iter().any(|option| option.contains("-a")), 0);
        let (mut files, mut next) = (names, Some(Vec::new()));
        while let Some(piece) = next {
            for name in std::mem::take(&mut files) {
                let path = ctx.cwd.join(name);
                let written = match name.as_str() {
                    "/dev/stdout" => ctx.stdout.write_all(&piece).await,
                    "/dev/stderr" => ctx.stderr.write_all(&piece).await,
                    _ if append => ctx.fs.append_file(&path, &piece).await,
                    _ => ctx.fs.write_file(&path, &piece).await,
                };
                match written {
                    Ok(()) => files.push(name),
                    Err(error) => {
                        code = ctx
                            .stderr
                            .write_all(format!("tee: {name}: {error}\n").as_bytes())
                            .await
                            .map(|()| 1)?
                    }
                }
            }
            ctx.stdout.write_all(&piece).await?;
            (append, next) = (true, ctx.stdin.read_chunk().await?);
        }
        Ok(CommandStatus::with_code(code))
    }
}
