//! `runpen run`.

use std::fs::File;
use std::io;
use std::path::Path;

use runpen::detect::Syntax;
use runpen::{Config, Dialect, Language, RunArgs, Stdin, Workspace};

use crate::cli::{Options, Run};
use crate::failure::Result;
use crate::mounts::guest_path;
use crate::report::Ended;
use crate::terminal::{Terminal, read_source};

pub(crate) async fn run(
    Run { file, code, module, args, options }: Run,
    config: &Config,
) -> Result<i32> {
    let workspace = config.workspace()?;
    let (program, syntax @ (language, dialect)) = match (file, module, code.unwrap_or_default()) {
        (Some(file), ..) => from_file(&file, &options, config, &workspace).await?,
        (_, Some(module), _) => {
            (RunArgs::module(module), options.lang.unwrap_or((Language::Python, Dialect::Standard)))
        }
        (.., code) => {
            let syntax = config.syntax(&workspace, None, code.as_bytes());
            (RunArgs::code(code), syntax)
        }
    };
    let mut call =
        program.args(args).dialect(dialect).stdin(Stdin::from_reader(tokio::io::stdin()));
    let terminal = Terminal::attach(&mut call.options, &options)?;
    let result = workspace.run(language, call).await?;
    Ended::new(result, syntax, None, &workspace).await.finish(&workspace, &options, &terminal).await
}

async fn from_file(
    file: &Path,
    options: &Options,
    config: &Config,
    workspace: &Workspace,
) -> Result<(RunArgs, Syntax)> {
    let limits = workspace.limits();
    if file == Path::new("-") {
        let source = read_source("stdin", Ok(io::stdin()), &limits)?;
        let syntax = config.syntax(workspace, None, &source);
        return Ok((RunArgs::new(runpen::Program::Script(source)), syntax));
    }
    // A path that the host does not have may be one as the guest sees it.
    if file.is_absolute()
        && !file.exists()
        && let Ok(source) = workspace.files().read_file_within(file, limits.source_bytes).await
    {
        return Ok((RunArgs::file(file), config.syntax(workspace, Some(file), &source)));
    }
    let source = read_source(file.display(), File::open(file), &limits)?;
    let syntax = config.syntax(workspace, Some(file), &source);
    let program = match guest_path(file, &options.mounts, workspace.mounts()) {
        Some(path) => RunArgs::file(path),
        // The rest of its path is the host's business.
        None => RunArgs::script(file.file_name().unwrap_or_default().to_string_lossy(), source),
    };
    Ok((program, syntax))
}
