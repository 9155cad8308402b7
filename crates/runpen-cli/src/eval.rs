//! `runpen eval`.

use runpen::{EvalArgs, EvalError, Value, Workspace};

use crate::cli::Eval;
use crate::failure::{Failure, Result};
use crate::render::{as_json, render};
use crate::report::Report;
use crate::terminal::{Terminal, read_text};

pub(crate) async fn eval(
    Eval { mut code, inputs, options }: Eval,
    workspace: Workspace,
) -> Result<i32> {
    if code == "-" {
        code = read_text("stdin", Ok(std::io::stdin()), &workspace.limits())?;
    }
    let syntax @ (language, dialect) = options.syntax(&workspace, None, code.as_bytes());
    let mut call = EvalArgs::new(code).dialect(dialect);
    for input in &inputs {
        let malformed = || Failure::usage(format!("--input {input:.80}: expected NAME=JSON"));
        let (name, json) = input.split_once('=').ok_or_else(malformed)?;
        let value = Value::parse_json(json)
            .map_err(|error| Failure::usage(format!("--input {name}: {error}")))?;
        call = call.input(name, value);
    }
    let terminal = Terminal::attach(&mut call.options, &options)?;
    let (mut transcript, value) = match workspace.eval(language, call).await {
        Ok(result) => (result.transcript, result.value),
        Err(EvalError { transcript: Some(transcript), .. }) => (*transcript, None),
        Err(EvalError { cause: Some(cause), .. }) => return Err((*cause).into()),
        Err(error) => return Err(Failure::internal(error)),
    };
    let value = render(value, &mut transcript, workspace.limits(), as_json).await;
    Report::new(&transcript, syntax, value).finish(&workspace, &options, &terminal).await
}
