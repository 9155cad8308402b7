//! `runpen eval`.

use runpen::{EvalArgs, EvalError, Value};

use crate::cli::Eval;
use crate::failure::{Failure, Result};
use crate::report::Report;
use crate::terminal::{Terminal, read_source};

pub(crate) async fn eval(Eval { mut code, inputs, options }: Eval) -> Result<i32> {
    let workspace = options.workspace()?;
    if code == "-" {
        let source = read_source("stdin", Ok(std::io::stdin()), &workspace.limits())?;
        code = String::from_utf8(source)
            .map_err(|_| Failure::usage("the code on stdin is not UTF-8"))?;
    }
    let syntax = options.syntax(&workspace, None, code.as_bytes());
    let mut call = EvalArgs::new(code).dialect(syntax.1);
    for input in &inputs {
        let malformed = || Failure::usage(format!("--input {input:.80}: expected NAME=JSON"));
        let (name, json) = input.split_once('=').ok_or_else(malformed)?;
        let value = Value::parse_json(json)
            .map_err(|error| Failure::usage(format!("--input {name}: {error}")))?;
        call = call.input(name, value);
    }
    let terminal = Terminal::attach(&mut call.options, &options)?;
    let (transcript, value) = match workspace.eval(syntax.0, call).await {
        Ok(result) => (result.transcript, result.value),
        Err(EvalError { transcript: Some(transcript), .. }) => (*transcript, None),
        Err(EvalError { cause: Some(cause), .. }) => return Err((*cause).into()),
        Err(error) => return Err(Failure::internal(error)),
    };
    terminal.check()?;
    Report::new(&transcript, syntax, value.as_ref()).print(options.json)
}
