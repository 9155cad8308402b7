//! `runpen eval`.

use runpen::front_end::as_result;
use runpen::{Config, EvalArgs, EvalResult, Value};

use crate::cli::Eval;
use crate::failure::{Failure, Result};
use crate::report::Ended;
use crate::terminal::{Terminal, read_text};

pub(crate) async fn eval(Eval { mut code, inputs, options }: Eval, config: &Config) -> Result<i32> {
    let workspace = config.workspace()?;
    if code == "-" {
        code = read_text("stdin", Ok(std::io::stdin()), &workspace.limits())?;
    }
    let syntax @ (language, dialect) = config.syntax(&workspace, None, code.as_bytes());
    let mut call = EvalArgs::new(code).dialect(dialect);
    for input in &inputs {
        let malformed = || Failure::usage(format!("--input {input:.80}: expected NAME=JSON"));
        let (name, json) = input.split_once('=').ok_or_else(malformed)?;
        let value = Value::parse_json(json)
            .map_err(|error| Failure::usage(format!("--input {name}: {error}")))?;
        call = call.input(name, value);
    }
    let terminal = Terminal::attach(&mut call.options, &options)?;
    let EvalResult { transcript, value, .. } = as_result(workspace.eval(language, call).await)?;
    Ended::new(transcript, syntax, value, &workspace)
        .await
        .finish(&workspace, &options, &terminal)
        .await
}
