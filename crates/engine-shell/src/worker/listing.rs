//! `ls`. The original takes `-a` for `-A`, and its long form has other columns than GNU's and no
//! `total`, so that `ls -l | tail -n +2 | awk '{print $5}'` would go wrong.

use std::sync::Arc;

use bashkit::{Builtin, BuiltinContext, ExecResult, Result, async_trait};

use super::files::Bridge;
use super::settings;
use super::stand_in::{is_folder, last_flag, original};

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
/// What `whoami` prints.
const OWNER: &str = "sandbox";

pub(super) struct Ls;

#[async_trait]
impl Builtin for Ls {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let has = |letter, long| last_flag(ctx.args, &[(letter, long)]).is_some();
        // The original would descend into them.
        let dots = last_flag(ctx.args, &[('a', "--all"), ('A', "--almost-all")]) == Some('a')
            && !has('R', "--recursive");
        let files = Arc::new(Bridge { dots, ..Bridge::default() });
        let builder = settings::builder(ctx.cwd, ctx.env, &Arc::default()).fs(files);
        let mut result = original(builder, "ls", ctx.args, None).await?;
        if has('l', "--format=long") {
            let operands: Vec<_> = ctx.args.iter().filter(|arg| !arg.starts_with('-')).collect();
            let of_folder = result.exit_code == 0
                && !has('d', "--directory")
                && match operands[..] {
                    [] => true,
                    [only] => is_folder(&*ctx.fs, &ctx.cwd.join(only)).await,
                    _ => false,
                };
            let listed = result.stdout.to_string();
            let parts: Vec<_> =
                listed.split("\n\n").map(|part| long_form(part, of_folder)).collect();
            result.stdout = parts.join("\n").into();
        }
        Ok(result)
    }
}

/// One folder's part of the listing, or that of the files that were named.
fn long_form(part: &str, of_folder: bool) -> String {
    let mut lines = part.lines().peekable();
    let title = lines.next_if(|line| line.ends_with(':') && columns(line).is_none());
    let lines: Vec<_> = lines.map(|line| columns(line).ok_or(line)).collect();
    let sizes = || lines.iter().flatten().map(|(_, size, _)| *size);
    let mut text = title.map(|title| format!("{title}\n")).unwrap_or_default();
    if of_folder || title.is_some() {
        text += &format!("total {}\n", sizes().map(blocks).sum::<u64>());
    }
    let width = sizes().map(str::len).max().unwrap_or_default();
    for line in &lines {
        text += &match line {
            Ok((mode, size, rest)) => format!("{mode} 1 {OWNER} {OWNER} {size:>width$} {rest}\n"),
            Err(line) => format!("{line}\n"),
        };
    }
    text
}

/// The mode, the size, and the rest with its date as GNU writes it.
fn columns(line: &str) -> Option<(&str, &str, String)> {
    let (mode, rest) = line.split_once(' ').filter(|(mode, _)| mode.len() == 10)?;
    let [size, date, rest] = rest.trim_start().splitn(3, ' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    let mut numbers = date.split('-').skip(1).map(|number| number.parse::<usize>().ok());
    let (month, day) = (MONTHS.get(numbers.next()??.checked_sub(1)?)?, numbers.next()??);
    Some((mode, size, format!("{month} {day:>2} {rest}")))
}

/// The KiB that a size such as `10` or `1.5M` takes in blocks of 4 KiB.
fn blocks(size: &str) -> u64 {
    let power = "KMGT".find(|unit| size.ends_with(unit)).map_or(0, |at| at as i32 + 1);
    let number: f64 = size.trim_end_matches(char::is_alphabetic).parse().unwrap_or_default();
    (number * 1024f64.powi(power) / 4096.0).ceil() as u64 * 4
}
