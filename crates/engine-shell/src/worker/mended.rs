//! Commands that stand in for bashkit's own, where those would damage data or stop short.

use std::sync::Arc;
use std::time::Duration;

use bashkit::{
    BashBuilder, Builtin, BuiltinContext, Command, CommandContext, CommandStatus, ExecOptions,
    ExecResult, Result, async_trait,
};

use super::files::Bridge;
use super::settings;

/// These decode their input lossily, so they refuse what is not UTF-8.
const TEXT_ONLY: [&str; 18] = [
    "awk", "column", "comm", "cut", "diff", "expand", "fold", "join", "nl", "paste", "pr", "sed",
    "shuf", "sort", "tac", "unexpand", "uniq", "jq",
];

pub(super) fn add_to(mut builder: BashBuilder, captures: &Arc<[String]>) -> BashBuilder {
    for name in TEXT_ONLY {
        builder = builder.builtin(name, Box::new(TextOnly { name, captures: captures.clone() }));
    }
    builder.command("seq", Seq).command("sleep", Sleep).command("tee", Tee)
}

/// bashkit does not lend out its commands, so the original is run in a shell of its own.
async fn original(
    builder: BashBuilder,
    name: &str,
    args: &[String],
    stdin: &[u8],
) -> Result<ExecResult> {
    let options = ExecOptions::new().positional(args.to_vec()).stdin(stdin.to_vec());
    builder.build().exec_with_options(&format!("{name} \"$@\""), options).await
}

struct TextOnly {
    name: &'static str,
    /// For awk's `system`.
    captures: Arc<[String]>,
}

#[async_trait]
impl Builtin for TextOnly {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let stdin = ctx.stdin.map_or(&[][..], |data| data.as_bytes());
        if str::from_utf8(stdin).is_err() {
            return Ok(ExecResult::err(
                format!("{}: its input is {}\n", self.name, super::files::NOT_TEXT),
                2,
            ));
        }
        let builder = settings::builder(ctx.cwd, ctx.env, &self.captures)
            .fs(Arc::new(Bridge { text_only: true }));
        original(builder, self.name, ctx.args, stdin).await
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
            _ => {
                let result =
                    original(settings::builder(ctx.cwd, ctx.env, &[]), "seq", ctx.args, b"")
                        .await?;
                ctx.stdout.write_all(result.stdout.as_bytes()).await?;
                ctx.stderr.write_all(result.stderr.as_bytes()).await?;
                return Ok(CommandStatus::with_code(result.exit_code));
            }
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
        tokio::time::sleep(Duration::try_from_secs_f64(total).unwrap_or(Duration::MAX)).await;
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
