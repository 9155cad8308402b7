//! How each shell is set up. bashkit's own limits give way to the workspace's.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bashkit::hooks::{HookAction, ToolEvent};
use bashkit::{Bash, BashBuilder, ExecutionLimits, MemoryLimits, SessionLimits};

use super::files::Bridge;
use super::stage::Captured;
use super::tools::Tools;
use super::{halt, operands, output_file, refused, umask};

/// Far beyond what time and memory allow, and small enough for bashkit to add to.
const PLENTY: usize = usize::MAX >> 8;
const FOREVER: Duration = Duration::from_secs(u32::MAX as u64);

/// These need a network or a terminal, and are better not found.
pub(super) const LEFT_OUT: [&str; 6] = ["curl", "http", "nano", "vi", "vim", "wget"];

pub(super) fn builder<'e>(
    cwd: &Path,
    env: impl IntoIterator<Item = (&'e String, &'e String)>,
    captures: &Arc<[String]>,
) -> BashBuilder {
    let limits = ExecutionLimits {
        max_work_units: PLENTY as u64,
        max_aggregate_input_bytes: PLENTY as u64,
        max_live_intermediate_bytes: PLENTY as u64,
        max_commands: PLENTY,
        max_loop_iterations: PLENTY,
        max_total_loop_iterations: PLENTY,
        max_function_depth: PLENTY,
        timeout: FOREVER,
        parser_timeout: FOREVER,
        max_input_bytes: PLENTY,
        max_parser_operations: PLENTY,
        max_stdout_bytes: PLENTY,
        max_stderr_bytes: PLENTY,
        max_word_split_fields: PLENTY,
        max_word_split_bytes: PLENTY,
        max_background_jobs: 1024,
        ..ExecutionLimits::default()
    };
    // Without an imaginary /etc or /proc.
    let builder = Bash::builder()
        .fs(Arc::new(Bridge { captures: captures.clone(), ..Bridge::default() }))
        .before_tool(Box::new(guard))
        .before_tool(Box::new(super::devices::watch))
        .before_tool(Box::new({
            let captures = captures.clone();
            move |command| super::rewrite::watch(command, &captures)
        }))
        .builtin(super::rewrite::REFUSE, Box::new(super::rewrite::Refuse))
        .builtin(super::rewrite::COMPARE, Box::new(super::rewrite::Compare))
        .builtin(output_file::COMMAND, Box::new(output_file::Open))
        .builtin(halt::COMMAND, Box::new(halt::Halt))
        .builtin(umask::COMMAND, Box::new(umask::Apply))
        .command_resolver(Arc::new(refused::Fakes))
        .rootfs(false)
        .cwd(cwd);
    let builder = builder
        .limits(limits)
        .session_limits(SessionLimits::unlimited())
        .memory_limits(MemoryLimits::unlimited());
    let builder = builder
        .builtin_filter(|name| !LEFT_OUT.contains(&name) && !refused::is_fake(name))
        .env("HOME", "/tmp");
    let builder = captures
        .iter()
        .fold(builder.command("tools", Tools), |builder, word| builder.command(word, Captured));
    env.into_iter().fold(builder, |builder, (name, value)| builder.env(name, value))
}

/// Sees each command before it starts, whatever starts it.
fn guard(mut command: ToolEvent) -> HookAction<ToolEvent> {
    let checked = halt::check()
        .and_then(|()| refused::check(&command.name, &command.args))
        .and_then(|()| output_file::check(&command.name, &command.args));
    if let Err(error) = checked {
        return HookAction::Cancel(error.to_string());
    }
    umask::keep_restoring(&command.name, &mut command.args);
    operands::mark_empty(&command.name, &mut command.args);
    HookAction::Continue(command)
}
