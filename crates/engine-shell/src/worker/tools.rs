//! The `tools` command: `tools NAME [JSON]` prints the result as JSON, `tools NAME --help` the
//! tool's stub, and `tools` lists them.

use bashkit::{Command, CommandContext, CommandStatus, Result, async_trait};
use runtime_core::Value;
use runtime_core::engine::CallError;
use runtime_worker::HOST;

use super::intact;

pub(super) struct Tools;

#[async_trait]
impl Command for Tools {
    async fn execute(&self, ctx: CommandContext<'_>) -> Result<CommandStatus> {
        ctx.args.iter().try_for_each(|text| intact::check(text.as_bytes()))?;
        let (stream, text, code) = match answer(ctx.args) {
            Ok(text) => (&ctx.stdout, text, 0),
            Err((code, message)) => (&ctx.stderr, format!("tools: {message}\n"), code),
        };
        intact::note_input(text.as_bytes());
        stream.write_all(text.as_bytes()).await.map(|()| CommandStatus::with_code(code))
    }
}

fn answer(args: &[String]) -> std::result::Result<String, (i32, String)> {
    let failed = |error: CallError| (1, error.to_string());
    let (name, json) = match args {
        [] => {
            return Ok(HOST
                .tool_names()
                .map_err(failed)?
                .into_iter()
                .map(|name| name + "\n")
                .collect());
        }
        [name, flag] if flag == "--help" => {
            let stub = HOST.tool_help(name.clone()).map_err(failed)?;
            return stub.as_str().map_or_else(|| answer(&[]), |stub| Ok(stub.into()));
        }
        [name] => (name, "{}"),
        [name, json] => (name, &**json),
        _ => return Err((2, "usage: tools [NAME ['{JSON arguments}' | --help]]".into())),
    };
    let arguments = Value::parse_json(json).map_err(|error| (2, error.to_string()))?;
    let value = HOST.call_tool(name.clone(), arguments).map_err(failed)?;
    Ok(value.to_string_with_wide_integers() + "\n")
}
