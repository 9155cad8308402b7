//! Running a piece of code with no workspace.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use runtime_core::engine::{Capacity, Descriptor, Engine, EngineRuntime, Host, Job};
use runtime_core::fs::{DiskMount, Mode};
use runtime_core::{
    CancellationToken, Dialect, Env, Language, Limits, Outcome, OutputLimit, Result, RunArgs,
    RunResult, Workspace, async_trait, detect,
};

use crate::folder::TempFolder;
use crate::host::pool::{SubprocessPool, pool};
use crate::host::process::Process;

/// The host's variables that code gets by default.
const PASSED: &[&str] = &["PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TERM"];
/// A name that holds one of these is never inherited.
const SECRET_WORDS: &[&str] = &["KEY", "TOKEN", "SECRET", "PASSWORD"];
/// Nor are these, which name folders that the code cannot reach.
const REPLACED: &[&str] = &["HOME", "TMPDIR", "PWD", "OLDPWD"];

/// The options of [`execute_code`].
#[derive(Clone)]
#[non_exhaustive]
#[must_use]
pub struct ExecuteOptions {
    /// Wall time. Default: 30 s.
    pub timeout: Duration,
    /// Characters kept, over stdout and stderr together. Default: 50,000.
    pub max_output_chars: usize,
    /// A folder to run in, which the code may write and which is never removed. Default: a new one.
    pub cwd: Option<PathBuf>,
    /// Variables to set, on top of the host's `PATH`, `LANG`, `LC_ALL`, `LC_CTYPE`, `TZ` and `TERM`.
    pub env: Env,
    /// Passes the host's other variables too, except those whose name holds `KEY`, `TOKEN`,
    /// `SECRET` or `PASSWORD` in any letter case.
    pub inherit_env: bool,
    /// Stops the code. So does dropping the future.
    pub cancel: Option<CancellationToken>,
    /// The pool to run on, for other [`Settings`](crate::Settings). Default: [`pool`].
    pub pool: Option<Arc<SubprocessPool>>,
}

runtime_core::opaque_debug!(ExecuteOptions);

impl Default for ExecuteOptions {
    fn default() -> Self {
        Self {
            timeout: Limits::default().timeout,
            max_output_chars: 50_000,
            cwd: None,
            env: Env::new(),
            inherit_env: false,
            cancel: None,
            pool: None,
        }
    }
}

impl ExecuteOptions {
    /// Sets the time limit.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets how many characters of output are kept.
    pub fn max_output_chars(self, max_output_chars: usize) -> Self {
        Self { max_output_chars, ..self }
    }

    /// Runs in this folder of the host, which the code may write.
    pub fn cwd(self, cwd: impl Into<PathBuf>) -> Self {
        Self { cwd: Some(cwd.into()), ..self }
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.insert(name.into(), value.into());
        self
    }

    /// Passes the host's variables too, except those whose name suggests a secret.
    pub fn inherit_env(self, inherit_env: bool) -> Self {
        Self { inherit_env, ..self }
    }

    /// Stops the code when `token` is cancelled.
    pub fn cancel(self, token: CancellationToken) -> Self {
        Self { cancel: Some(token), ..self }
    }

    /// Runs on this pool.
    pub fn pool(self, pool: Arc<SubprocessPool>) -> Self {
        Self { pool: Some(pool), ..self }
    }
}

/// What [`execute_code`] did.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExecuteResult {
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
    /// The code's own; 124 after a timeout, 127 with no interpreter, 125 if it could not start.
    pub exit_code: i32,
    /// Whether it reached the time limit.
    pub timed_out: bool,
    /// `javascript`, `typescript`, `python`, `shell` or `bash`; or the name that is none of them.
    pub language: String,
    /// Why it could not start.
    pub error: Option<String>,
}

/// Whether [`execute_code`] knows this language.
pub fn is_supported_language(language: &str) -> bool {
    detect::from_name(language).is_some()
}

/// The language that `code` looks like, or `javascript` when nothing is clear.
pub fn detect_language(code: &str) -> &'static str {
    detect::from_code(code).map_or("javascript", detect::name_of)
}

/// Runs `code` on the host's interpreter, confined, from a file in a temporary folder.
pub async fn execute_code(language: &str, code: &str, options: ExecuteOptions) -> ExecuteResult {
    let syntax = detect::from_name(language);
    let language: String = syntax.map_or(language, |syntax| detect::name_of(syntax)).into();
    let ran = match syntax {
        Some(syntax) => run(syntax, code, options).await.map_err(|error| error.to_string()),
        None => Err(format!(
            "{language:?} is not supported: use javascript, typescript, python, shell or bash"
        )),
    };
    match ran {
        Ok(result) => ExecuteResult {
            stdout: result.stdout_text().into(),
            stderr: result.stderr_text().into(),
            exit_code: result.exit_code,
            timed_out: result.outcome == Outcome::TimedOut,
            language,
            error: (result.outcome == Outcome::NoRuntime)
                .then(|| result.stderr_text().trim().into()),
        },
        Err(error) => {
            ExecuteResult { exit_code: 125, language, error: Some(error), ..Default::default() }
        }
    }
}

async fn run(
    (language, dialect): detect::Syntax,
    code: &str,
    options: ExecuteOptions,
) -> Result<RunResult, Box<dyn std::error::Error + Send + Sync>> {
    let pool = options.pool.clone().unwrap_or_else(|| pool(language));
    if pool.descriptor().language != language {
        return Err(format!("the pool runs {}, not {language}", pool.descriptor().language).into());
    }
    // Declared first, so that it is removed after the guest has been stopped.
    let folder = TempFolder::new(&std::env::temp_dir())
        .map_err(|error| format!("cannot make a temporary folder: {error}"))?;
    let own = folder.path().to_owned();
    let file = own.join(match (language, dialect) {
        (Language::Python, _) => "main.py",
        (Language::JavaScript, Dialect::TypeScript) => "main.ts",
        (Language::JavaScript, _) => "main.js",
        (Language::Shell, _) => "main.sh",
    });
    std::fs::write(&file, code)?;

    let default = Limits::default();
    let mut builder = Workspace::builder()
        .runtime(EngineRuntime::on(Arc::new(InOwnFolder { pool, own: own.clone() })))
        .mount(&own, DiskMount::open(&own)?, Mode::ReadWrite)
        .limits(
            default
                .timeout(options.timeout)
                .output(OutputLimit::Chars(options.max_output_chars))
                .disk_growth(if options.cwd.is_some() {
                    default.disk_growth
                } else {
                    default.held_bytes
                }),
        );
    builder = match &options.cwd {
        Some(cwd) => {
            let mount = DiskMount::open(cwd)?;
            let cwd = cwd.canonicalize()?;
            builder.mount(&cwd, mount, Mode::ReadWrite).cwd(cwd)
        }
        None => builder.cwd(own),
    };
    let mut args = RunArgs::file(file).dialect(dialect);
    args.options.env = inherited(options.inherit_env).chain(options.env).collect();
    args.options.cancel = options.cancel;
    Ok(builder.build()?.run(language, args).await?)
}

fn inherited(all: bool) -> impl Iterator<Item = (String, String)> {
    let is_safe = |name: &str| {
        let upper = name.to_uppercase();
        !REPLACED.contains(&name) && !SECRET_WORDS.iter().any(|word| upper.contains(word))
    };
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .filter(move |(name, _)| PASSED.contains(&&**name) || all && is_safe(name))
}

/// A pool whose guests may treat one mount as scratch.
struct InOwnFolder {
    pool: Arc<SubprocessPool>,
    own: PathBuf,
}

#[async_trait]
impl Engine for InOwnFolder {
    type Guest = Process;

    fn descriptor(&self) -> &Descriptor {
        self.pool.descriptor()
    }

    fn capacity(&self) -> &Capacity {
        self.pool.capacity()
    }

    async fn start(&self, job: &Job, host: &Arc<Host>) -> Result<Process> {
        self.pool.start_with(job, host, Some(&self.own)).await
    }
}
