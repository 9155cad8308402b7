//! A captured command, as the shell sees it: the host runs it, and this carries its streams.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use bashkit::{Command, CommandContext, CommandStatus, Result, async_trait};
use runtime_core::Value;

use super::substituted::Substituted;
use super::{call, files, input, intact};

/// The pause between polls of a quiet stage grows to this. Other commands run meanwhile.
const MAX_PAUSE: Duration = Duration::from_millis(8);

pub(super) struct Captured;

/// Stops the stage however its command ends: at a closed pipe, or by `timeout` or `kill`.
struct Running(i64);

impl Drop for Running {
    fn drop(&mut self) {
        // Not through `call`, since this must happen after a halt too.
        runtime_worker::host::call("stage_drop", vec![self.0.into()]).ok();
    }
}

#[async_trait]
impl Command for Captured {
    async fn execute(&self, ctx: CommandContext<'_>) -> Result<CommandStatus> {
        static LAST_ID: AtomicI64 = AtomicI64::new(0);
        let Running(id) = &Running(LAST_ID.fetch_add(1, Relaxed));
        let (args, substituted) = Substituted::for_args(&ctx.fs, ctx.args).await?;
        let argv: Value = [ctx.name].into_iter().chain(args.iter().map(String::as_str)).collect();
        let env = Value::map(ctx.env.iter().map(|(name, value)| (name, value.as_str().into())));
        ctx.args
            .iter()
            .chain(ctx.env.values())
            .try_for_each(|text| intact::check(text.as_bytes()))?;
        while call("stage_start", [(*id).into(), argv.clone(), env.clone(), files::name(ctx.cwd)])?
            != true.into()
        {
            tokio::time::sleep(MAX_PAUSE).await;
        }

        let mut pause = Duration::ZERO;
        loop {
            match call("stage_poll", [(*id).into()])? {
                Value::Int(code) => {
                    substituted.pass_on_writes().await?;
                    return Ok(CommandStatus::with_code(code as i32));
                }
                Value::List(output) => {
                    let bytes = output.last().and_then(Value::as_bytes).unwrap_or_default();
                    intact::note_input(bytes);
                    let stream =
                        if output.first() == Some(&1.into()) { &ctx.stdout } else { &ctx.stderr };
                    stream.write_all(bytes).await?;
                }
                Value::Null => {
                    let bytes = ctx.stdin.read_chunk().await?.unwrap_or_default();
                    intact::check(&bytes)?;
                    let inherit = bytes == input::INHERITED;
                    call("stage_input", [(*id).into(), Value::Bytes(bytes), inherit.into()])?;
                }
                Value::Bool(false) => {
                    tokio::time::sleep(pause).await;
                    pause = (pause + Duration::from_micros(250)).min(MAX_PAUSE);
                    continue;
                }
                _ => {}
            }
            pause = Duration::ZERO;
            // The output that was just written must be passed on before the next poll blocks.
            tokio::task::yield_now().await;
        }
    }
}
