//! Calls that bashkit would only pretend to carry out. Each halts the line.

use std::sync::Arc;

use bashkit::{Builtin, BuiltinContext, CommandResolver, ExecResult, Result, async_trait};

use super::caps;
use super::halt::halt;
use super::stand_in::last_flag;

const NO_HARD_LINKS: &str = "hard links are not supported (use `ln -s` or `cp`)";
/// bashkit's `printf` refuses a greater width or precision.
const MAX_WIDTH: u64 = 10_000;

/// Commands that are left out, so that `command -v` does not find them, and why.
const FAKES: &[(&[&str], &str)] = &[
    (&["zip", "unzip"], "zip archives are not supported (use `python3 -m zipfile`, or `tar`)"),
    (&["link"], NO_HARD_LINKS),
    (&["chown", "chgrp"], "files have no owner that could be changed"),
    (&["mkfifo"], "named pipes are not supported (use `|`, `<(...)` or a file)"),
    (&["flock"], "this shell cannot lock files"),
    (&["parallel", "retry", "watch"], "this shell does not have it (use a loop, or `xargs`)"),
    (&["df", "free", "uptime"], "the host's figures are not available"),
];

fn reason(name: &str) -> Option<&'static str> {
    FAKES.iter().find(|(names, _)| names.contains(&name)).map(|(_, reason)| *reason)
}

pub(super) fn is_fake(name: &str) -> bool {
    reason(name).is_some()
}

/// Answers for a command of [`FAKES`] that no function or script stands for.
pub(super) struct Fakes;

impl CommandResolver for Fakes {
    fn resolve(&self, name: &str) -> Option<Arc<dyn Builtin>> {
        Some(Arc::new(Refusal(format!("{name}: {}", reason(name)?))))
    }
}

struct Refusal(String);

#[async_trait]
impl Builtin for Refusal {
    async fn execute(&self, _: BuiltinContext<'_>) -> Result<ExecResult> {
        Err(halt(&self.0).into())
    }
}

/// Halts the line if these arguments ask a command for what it cannot do.
pub(super) fn check(name: &str, args: &[String]) -> std::io::Result<()> {
    let has = |letter, long| last_flag(args, &[(letter, long)]).is_some();
    let first = args.first().map(String::as_str);
    let reason = match name {
        _ if matches!(first, None | Some("--help" | "--version")) => return Ok(()),
        "ln" if !has('s', "--symbolic") => NO_HARD_LINKS,
        "cp" if has('l', "--link") => NO_HARD_LINKS,
        "cp" if has('s', "--symbolic-link") => "-s is not supported (use `ln -s`)",
        "openssl" if first != Some("rand") => "only `rand` is supported (use python3)",
        "printf" if is_too_wide(args) => {
            return Err(caps::cut_short("printf: a width or precision is above 10000"));
        }
        _ => return Ok(()),
    };
    Err(halt(format!("{name}: {reason}")))
}

fn is_too_wide(args: &[String]) -> bool {
    let operands = match args {
        [flag, _, rest @ ..] if flag == "-v" => rest,
        [flag, rest @ ..] if flag == "--" => rest,
        _ => args,
    };
    let [format, values @ ..] = operands else { return false };
    let is_large =
        |number: &str| number.trim_start_matches('-').parse().is_ok_and(|n: u64| n > MAX_WIDTH);
    let mut values = values.iter();
    format.replace("%%", "").split('%').skip(1).any(|rest| {
        let end = rest.find(|c: char| !c.is_ascii_digit() && !"-+ #.*".contains(c));
        let sizes = rest[..end.unwrap_or(0)].trim_start_matches(['-', '+', ' ', '#']);
        let is_wide = sizes.split('.').any(|size| match size.trim_start_matches('0') {
            "*" => values.next().is_some_and(|value| is_large(value)),
            size => is_large(size),
        });
        values.next();
        is_wide
    })
}
