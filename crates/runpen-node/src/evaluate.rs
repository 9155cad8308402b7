//! The requests `run` and `eval`.

use std::path::PathBuf;

use runpen::agent::IMAGES;
use runpen::detect::{self, Syntax};
use runpen::engine::MAX_INLINE_BYTES;
use runpen::front_end::as_result;
use runpen::{CallOptions, EvalArgs, EvalMode, Limits, RunArgs, Stdin, Value};
use serde::Deserialize;

use crate::failure::{Failure, Result};
use crate::requests::{Request, Response};
use crate::settings::Settings;
use crate::workspace::OpenWorkspace;
use crate::{convert, reports};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Arguments {
    code: String,
    /// The program, in place of `code`.
    file: Option<PathBuf>,
    engine: Option<String>,
    args: Vec<String>,
    /// A map, as tagged JSON.
    inputs: Option<String>,
    session: Option<String>,
    is_streamed: bool,
    #[serde(flatten)]
    settings: Settings,
}

/// What runs and evaluations share.
struct Prepared {
    syntax: Syntax,
    /// The call's, over the workspace's.
    limits: Limits,
    stdin: Stdin,
    options: CallOptions,
}

fn prepare(open: &OpenWorkspace, request: Request, arguments: &Arguments) -> Result<Prepared> {
    let Arguments { settings, engine, is_streamed, .. } = arguments;
    let of_file = arguments.file.as_deref().and_then(detect::from_extension);
    let syntax @ (_, dialect) = settings.syntax()?.or(of_file).unwrap_or(open.syntax);
    let limits = settings.limits()?.over(open.agent.workspace().limits());
    let mut options = request.call_options(open, *is_streamed);
    options.dialect = dialect;
    options.env.clone_from(&settings.env);
    options.cwd.clone_from(&settings.cwd);
    options.engine.clone_from(engine);
    options.limits = Some(limits);
    options.collect = Some(IMAGES);
    let stdin = request.bytes.map(Stdin::from).unwrap_or_default();
    Ok(Prepared { syntax, limits, stdin, options })
}

pub(crate) async fn run(open: &OpenWorkspace, mut request: Request) -> Result<Response> {
    let arguments: Arguments = request.parse().await?;
    let Prepared { syntax, limits, stdin, options } = prepare(open, request, &arguments)?;
    let program = arguments.file.map_or_else(|| RunArgs::code(arguments.code), RunArgs::file);
    let mut call = program.args(arguments.args).stdin(stdin);
    call.options = options;
    let result = open.agent.workspace().run(syntax.0, call).await?;
    reports::result(result.into(), syntax, limits).await
}

pub(crate) async fn eval(open: &OpenWorkspace, mut request: Request) -> Result<Response> {
    let arguments: Arguments = request.parse().await?;
    let Prepared { syntax, limits, stdin, options } = prepare(open, request, &arguments)?;
    let mut call = EvalArgs::new(arguments.code).mode(EvalMode::Notebook).stdin(stdin);
    call.options = options;
    call.session = arguments.session.map(Into::into);
    if let Some(json) = arguments.inputs {
        match convert(json.len() > MAX_INLINE_BYTES, move || Value::parse_json(&json)).await? {
            Value::Map(inputs) => call.inputs = *inputs,
            _ => return Err(Failure::argument("options.inputs", "expected values by name")),
        }
    }
    let result = as_result(open.agent.workspace().eval(syntax.0, call).await)?;
    reports::result(result, syntax, limits).await
}
