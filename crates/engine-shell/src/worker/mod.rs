//! What runs in the worker: bashkit, joined to the host.

mod archive;
mod bc;
mod by_path;
mod caps;
mod checked;
mod devices;
mod diff;
mod extraction;
mod files;
mod filters;
mod halt;
mod in_place;
mod input;
mod intact;
mod kept_modes;
mod link;
mod listing;
mod long_head;
mod mended;
mod modes;
mod operands;
mod output_file;
mod patch;
mod refused;
mod removal;
mod rewrite;
mod settings;
mod stage;
mod stand_in;
mod substituted;
mod text;
mod tools;
mod transfer;
mod umask;
mod variables;
mod yaml;

use std::borrow::Cow;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use bashkit::parser::Parser;
use bashkit::{Bash, ExecOptions};
use parking_lot::Mutex;
use runtime_core::engine::{
    CallError, Client, Descriptor, EvalJob, FailureKind, Job, Reply, RunJob, Source,
    script_as_typed,
};
use runtime_core::{Env, Language, Stream, Value};
use runtime_worker::{Interpreter, host};
use tokio::runtime::Runtime;

/// The running shell's cancellation flag, for the signal handler.
static CANCEL: Mutex<Option<Arc<AtomicBool>>> = Mutex::new(None);

#[derive(Default)]
pub(crate) struct Shell {
    executor: Option<Runtime>,
    session: Option<Session>,
    /// The last job's shell. Freeing it takes about as long as running a short line.
    spent: Option<Bash>,
}

struct Session {
    bash: Bash,
    /// What the caller last asked for.
    env: Env,
    cwd: PathBuf,
}

/// What the host says at the start of a job.
struct Setting {
    cwd: PathBuf,
    captures: Arc<[String]>,
    has_stdin: bool,
    governed: bool,
}

runtime_worker::register!(Shell);

impl Interpreter for Shell {
    const DESCRIPTOR: Descriptor = Descriptor::new("shell", Language::Shell).interruptible(true);
    const REUSABLE: bool = true;

    fn boot() -> Result<Self, String> {
        Ok(Self::default())
    }

    /// bashkit parses long scripts and child shells on tokio's blocking thread.
    fn start_threads(&mut self) {
        let mut executor = tokio::runtime::Builder::new_current_thread();
        executor
            .enable_time()
            .max_blocking_threads(1)
            .thread_keep_alive(Duration::from_secs(u32::MAX.into()));
        self.executor = executor
            .build()
            .ok()
            .filter(|executor| executor.block_on(executor.spawn_blocking(|| ())).is_ok());
    }

    fn execute(&mut self, job: Job) -> Reply {
        let (Some(executor), Some(setting)) = (&self.executor, Setting::ask()) else {
            return Reply::Crashed("the shell could not start".into());
        };
        match job {
            Job::Run(job) => executor.block_on(run(job, &setting, &mut self.spent)),
            Job::Eval(job) => {
                executor.block_on(eval(job, &setting, &mut self.session, &mut self.spent))
            }
            Job::Finish => Reply::Value(None),
        }
    }

    fn after_reply(&mut self) {
        self.spent = None;
    }

    fn on_interrupt() {
        cancel();
    }
}

/// Stops the running shell before its next command.
fn cancel() {
    if let Some(Some(flag)) = CANCEL.try_lock().as_deref() {
        flag.store(true, Relaxed);
    }
}

impl Setting {
    fn ask() -> Option<Self> {
        let Ok(Value::List(told)) = host::call("begin", vec![]) else { return None };
        let [
            Value::Bytes(cwd),
            Value::List(captures),
            Value::Bool(has_stdin),
            Value::Bool(governed),
        ] = <[Value; 4]>::try_from(told).ok()?
        else {
            return None;
        };
        let captures = captures.iter().filter_map(Value::as_str).map(String::from).collect();
        Some(Self { cwd: OsString::from_vec(cwd).into(), captures, has_stdin, governed })
    }

    fn options_for(&self, source: &str) -> ExecOptions {
        match self.has_stdin.then(|| input::for_script(source, &self.captures)).flatten() {
            Some(stdin) => ExecOptions::new().stdin(stdin),
            None => ExecOptions::new(),
        }
    }

    fn new_shell(&self, env: &Env) -> Bash {
        intact::start_afresh();
        umask::start_afresh();
        let builder = settings::builder(&self.cwd, env, &self.captures);
        mended::add_to(builder, &self.captures, None).build()
    }
}

async fn run(job: RunJob, setting: &Setting, spent: &mut Option<Bash>) -> Reply {
    let source = match job.source {
        Source::Code(code) | Source::Module(code) => Ok(code),
        Source::Script(content) | Source::File { content, .. } => String::from_utf8(content),
    };
    let name = job.name.unwrap_or_else(|| "bash".into());
    let Ok(source) = source else {
        return failed(FailureKind::Syntax, &format!("{name}: the script is not UTF-8 text"));
    };
    let bash = spent.insert(setting.new_shell(&job.env));
    let source = as_typed(&source);
    let options = setting.options_for(&source).arg0(name).positional(job.args);
    if setting.governed {
        variables::declare_exported(bash);
    }
    execute(bash, &source, &setting.captures, options)
        .await
        .map_or_else(|reply| reply, Reply::Exited)
}

async fn eval(
    job: EvalJob,
    setting: &Setting,
    kept: &mut Option<Session>,
    spent: &mut Option<Bash>,
) -> Reply {
    let source = as_typed(&job.code);
    match Parser::new(&source).parse() {
        Err(error) if job.session && is_unfinished(&error.to_string()) => {
            return Reply::Incomplete(error.to_string());
        }
        // bashkit ends an open here-document at the end of the source, and so takes in a line that
        // could not otherwise follow.
        Ok(_)
            if job.session
                && source.contains("<<")
                && Parser::new(&format!(
                    "{source}
)"
                ))
                .parse()
                .is_ok() =>
        {
            return Reply::Incomplete("a here-document has not ended".into());
        }
        _ if job.session
            && source.trim_end_matches('\n').ends_with('\\')
            && !source.trim_end().ends_with("\\\\") =>
        {
            return Reply::Incomplete("the last line ends in a backslash".into());
        }
        Err(error @ bashkit::Error::Parse { .. }) => {
            return failed(FailureKind::Syntax, &format!("bash: {error}"));
        }
        _ => {}
    }
    let mut session = kept.take().unwrap_or_else(|| {
        let env = job.env.clone().unwrap_or_default();
        Session { bash: setting.new_shell(&env), env, cwd: setting.cwd.clone() }
    });
    variables::apply(&mut session, job.env, &setting.cwd, job.inputs);
    let before = setting.governed.then(|| variables::declare_exported(&session.bash));
    let options = setting.options_for(&source);
    let ended = execute(&mut session.bash, &source, &setting.captures, options).await;
    if job.session {
        umask::settle(&session.bash, &source);
        before.inspect(|before| variables::undo_denied(&mut session.bash, before));
        *kept = Some(session);
    } else {
        *spent = Some(session.bash);
    }
    match ended {
        Ok(0) => Reply::Value(None),
        Ok(code) => Reply::Exited(code),
        Err(reply) => reply,
    }
}

async fn execute(
    bash: &mut Bash,
    source: &str,
    captures: &[String],
    options: ExecOptions,
) -> Result<i32, Reply> {
    intact::note_source(source);
    CANCEL.lock().insert(bash.cancellation_token()).store(false, Relaxed);
    let to = |stream| move |bytes: Vec<u8>| std::future::ready(emit(stream, &bytes));
    let ended = bash
        .execute(&rewrite::source(source, captures, false))
        .options(options)
        .stdout_fn(to(Stream::Stdout))
        .stderr_fn(to(Stream::Stderr))
        .await;
    if let Some(reason) = halt::take_reason() {
        let message = format!("{reason}\nbash: stopped, so that nothing works on a wrong result");
        return Err(failed(FailureKind::Raised, &message));
    }
    match ended {
        Ok(result) => Ok(result.exit_code & 0xff),
        Err(bashkit::Error::Cancelled) => Ok(130),
        Err(bashkit::Error::Io(error)) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(141),
        Err(error @ bashkit::Error::Parse { .. }) => {
            failed(FailureKind::Syntax, &format!("bash: {error}"));
            Ok(2)
        }
        Err(bashkit::Error::ResourceLimit(bashkit::LimitExceeded::Memory(_))) => {
            Err(Reply::OutOfMemory)
        }
        Err(error) => Err(failed(FailureKind::Raised, &format!("bash: {error}"))),
    }
}

fn emit(stream: Stream, bytes: &[u8]) -> bashkit::Result<()> {
    let mut shown = Cow::Borrowed(bytes);
    if stream == Stream::Stdout {
        intact::check(bytes)?;
    } else if halt::check().is_err() || caps::check(bytes).is_err() {
        // What commands say as they unwind would only hide the reason.
        return Ok(());
    } else if let Ok(text) = str::from_utf8(bytes) {
        shown = text.replace(operands::NO_PATH, "").into_bytes().into();
    }
    Ok(host::write(stream, &shown).map_err(std::io::Error::from)?)
}

fn failed(kind: FailureKind, message: &str) -> Reply {
    host::write(Stream::Stderr, format!("{message}\n").as_bytes()).ok();
    Reply::failed(kind, message)
}

fn as_typed(source: &str) -> String {
    String::from_utf8_lossy(&script_as_typed(source.as_bytes())).into()
}

fn is_unfinished(complaint: &str) -> bool {
    ["unexpected end of", "unexpected EOF", "unterminated"]
        .iter()
        .any(|sign| complaint.contains(sign))
}

/// One of the shell's own operations, which `host/line.rs` serves.
fn call<const N: usize>(op: &str, args: [Value; N]) -> bashkit::Result<Value> {
    ask(|host| host.call(op, args.into()))
}

/// One request to the host, with its failure as bashkit's commands report it.
fn ask<T>(request: impl FnOnce(&dyn Client) -> Result<T, CallError>) -> bashkit::Result<T> {
    halt::check()?;
    request(runtime_worker::HOST).map_err(|error| match error {
        CallError::Os(errno) => {
            std::io::Error::new(std::io::Error::from(errno).kind(), errno).into()
        }
        // A file that is too large for the shell.
        CallError::Tool(error) => halt::halt(format!("bash: {error}")).into(),
    })
}
