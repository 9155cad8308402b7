//! `| head -n COUNT`, for a count that may be large. bashkit recounts what it has after each line
//! that it takes from a pipe, which is quadratic.

use bashkit::{Command, CommandContext, CommandStatus, Result, async_trait};

use super::stand_in::leave_to_original;

/// What [`super::rewrite`] calls it.
pub(super) const NAME: &str = "runpen-head";

pub(super) struct LongHead;

/// Whether these arguments are only a count of lines, which is computed or at least 1,000.
pub(super) fn suits(args: &[Option<&str>]) -> bool {
    let known: Option<Vec<_>> = args.iter().copied().collect();
    matches!(args, [Some("-n"), None]) || known.and_then(|args| count(&args)) >= Some(1000)
}

fn count(args: &[impl AsRef<str>]) -> Option<usize> {
    let joined: String = args.iter().map(AsRef::as_ref).collect();
    let is_one_option = args.len() == 1 || (args.len() == 2 && args[0].as_ref() == "-n");
    let digits = joined.strip_prefix("-n").or(joined.strip_prefix('-'));
    digits.filter(|_| is_one_option)?.parse().ok()
}

#[async_trait]
impl Command for LongHead {
    async fn execute(&self, ctx: CommandContext<'_>) -> Result<CommandStatus> {
        let Some(mut wanted) = count(ctx.args) else {
            let mut input = Vec::new();
            while let Some(piece) = ctx.stdin.read_chunk().await? {
                input.extend(piece);
            }
            return leave_to_original(&ctx, "head", &input).await;
        };
        while wanted > 0
            && let Some(piece) = ctx.stdin.read_chunk().await?
        {
            let mut length = 0;
            for line in piece.split_inclusive(|&byte| byte == b'\n').take(wanted) {
                length += line.len();
                wanted -= usize::from(line.ends_with(b"\n"));
            }
            ctx.stdout.write_all(&piece[..length]).await?;
        }
        Ok(CommandStatus::success())
    }
}
