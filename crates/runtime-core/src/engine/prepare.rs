//! From a caller's arguments to a job: checks, and reading the program's file.

use std::path::Path;

use super::{Descriptor, FailureKind, Host, Job, Reply, RunJob, Source, ValueBudget};
use crate::fs::{Errno, Files};
use crate::{
    CallOptions, Dialect, Error, EvalArgs, Language, Limit, Limits, Program, Result, RunArgs,
    Stream,
};

pub(super) enum Prepared {
    Job(Job),
    /// The run has ended before it needs a guest.
    Ended(Reply),
}

pub(super) fn check_run(engine: &Descriptor, args: &RunArgs, limits: &Limits) -> Result<()> {
    if let Some(bad) = args.args.iter().chain(&args.name).find(|arg| arg.contains('\0')) {
        return Err(Error::Invalid(format!("the argument {bad:?} holds a NUL character")));
    }
    let length = match &args.program {
        Program::Code(code) => code.len(),
        Program::Script(source) => source.len(),
        Program::File(_) | Program::Module(_) => 0,
    };
    check_call(engine, length, &args.options, limits)
}

pub(super) fn check_eval(engine: &Descriptor, args: &EvalArgs, limits: &Limits) -> Result<()> {
    for (name, value) in &args.inputs {
        let word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
        if name.is_empty() || name.starts_with(char::is_numeric) || !name.chars().all(word) {
            return Err(Error::Invalid(format!("the input {name:?} is not a variable's name")));
        }
        ValueBudget::new(limits).value(value)?;
    }
    check_call(engine, args.code.len(), &args.options, limits)
}

fn check_call(
    engine: &Descriptor,
    source_bytes: usize,
    options: &CallOptions,
    limits: &Limits,
) -> Result<()> {
    if source_bytes as u64 > limits.source_bytes {
        return Err(Limit::SourceBytes(limits.source_bytes).into());
    }
    for (name, value) in &options.env {
        if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
            return Err(Error::Invalid(format!(
                "the environment variable {name:?} is invalid: it needs a name without =, and no NUL"
            )));
        }
    }
    match (options.dialect, engine.language) {
        (Dialect::Standard, _)
        | (Dialect::TypeScript, Language::JavaScript)
        | (Dialect::Sh, Language::Shell) => Ok(()),
        (dialect, language) => {
            Err(Error::Invalid(format!("{dialect:?} is not a dialect of {language}")))
        }
    }
}

pub(super) async fn enter(files: &Files, cwd: Option<&Path>) -> Result<()> {
    let Some(cwd) = cwd else { return Ok(()) };
    Box::pin(files.start_in(&Path::new("/tmp").join(cwd))).await.map_err(|errno| {
        Error::Invalid(format!("cannot use {} as the working directory: {errno}", cwd.display()))
    })
}

pub(super) async fn run_job(engine: &Descriptor, args: RunArgs, host: &Host) -> Result<Prepared> {
    let RunArgs { program, mut name, args, mut switches, options, .. } = args;
    let say = |text: &str| {
        host.output().push(Stream::Stderr, format!("runpen: {text}\n").as_bytes()).ok()
    };
    if !engine.capabilities.switches {
        switches.retain(|switch| !engine.idle_switches.contains(&switch.as_str()));
        if !switches.is_empty() {
            let ignored = std::mem::take(&mut switches).join(" ");
            say(&format!("the {} engine cannot honour {ignored}, and runs without", engine.name));
        }
    }
    let source = match program {
        Program::Code(code) => Source::Code(code),
        Program::Script(content) => Source::Script(content),
        Program::Module(module) if engine.capabilities.modules => Source::Module(module),
        Program::Module(module) => {
            let message = format!("the {} engine cannot run modules (-m {module})", engine.name);
            say(&message);
            return Ok(Prepared::Ended(Reply::failed(FailureKind::Raised, &message)));
        }
        Program::File(path) => match Box::pin(read_program(&path, host)).await {
            Ok(source) => {
                name.get_or_insert_with(|| path.to_string_lossy().into());
                source
            }
            Err(Errno::EFBIG) => return Err(Limit::SourceBytes(host.limits().source_bytes).into()),
            Err(errno) => {
                say(&format!("can't open file '{}': {errno}", path.display()));
                // What python3, node and bash exit with.
                return Ok(Prepared::Ended(Reply::Exited(match engine.language {
                    Language::Python => 2,
                    Language::JavaScript => 1,
                    Language::Shell => 127,
                })));
            }
        },
    };
    Ok(Prepared::Job(Job::Run(RunJob {
        source,
        name,
        args,
        switches,
        dialect: options.dialect,
        env: options.env,
    })))
}

async fn read_program(path: &Path, host: &Host) -> Result<Source, Errno> {
    let path = host.files().real_path(path).await?;
    let content = host.files().read_file_within(&path, host.limits().source_bytes).await?;
    Ok(Source::File { path, content })
}
