//! `rm`. The original accepts `-i`, and removes without asking.

use std::sync::Arc;

use bashkit::{Builtin, BuiltinContext, ExecResult, Result, async_trait};

use super::settings;
use super::stand_in::{last_flag, original};

pub(super) struct Rm;

#[async_trait]
impl Builtin for Rm {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let (mut args, mut questions) = (ctx.args.to_vec(), String::new());
        if last_flag(ctx.args, &[('i', "--interactive"), ('f', "--force")]) == Some('i') {
            let mut answers = ctx.stdin.into_iter().flat_map(|text| text.lines());
            let (mut past_options, mut operands) = (false, 0);
            args.retain(|arg| {
                if !past_options && arg.len() > 1 && arg.starts_with('-') {
                    past_options = arg == "--";
                    return true;
                }
                questions += &format!("rm: remove '{arg}'? ");
                let agreed = answers.next().is_some_and(|line| line.starts_with(['y', 'Y']));
                operands += usize::from(agreed);
                agreed
            });
            if operands == 0 && !questions.is_empty() {
                return Ok(ExecResult::err(questions, 0));
            }
        }
        let builder = settings::builder(ctx.cwd, ctx.env, &Arc::default());
        let result = original(builder, "rm", &args, b"").await?;
        Ok(ExecResult { stderr: format!("{questions}{}", result.stderr).into(), ..result })
    }
}
