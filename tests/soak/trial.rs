//! One run in a workspace of its own, and what must come of it.

use std::path::Path;
use std::time::Duration;

use runpen::fs::{DiskMount, MemoryMount, Mode};
use runpen::{
    CancellationToken, EngineInfo, EvalArgs, Language, Limits, Outcome, OutputLimit, Reach,
    RunArgs, RunResult, Tool, Value, Workspace, WorkspaceBuilder,
};

/// Long enough for any run that should end by itself, on a loaded machine.
const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Conduct {
    Answer,
    /// The session is left for the workspace's drop to end, half of the time.
    AnswerInSession,
    Spin,
    Allocate,
    Flood,
    Files,
    Recurse,
    Cancelled,
    Dropped,
}

impl Conduct {
    /// The first two behave.
    pub(crate) const ALL: [Self; 9] = [
        Self::Answer,
        Self::AnswerInSession,
        Self::Spin,
        Self::Allocate,
        Self::Flood,
        Self::Files,
        Self::Recurse,
        Self::Cancelled,
        Self::Dropped,
    ];

    fn program(self) -> &'static str {
        match self {
            Self::Answer | Self::AnswerInSession => "answer",
            Self::Spin | Self::Cancelled | Self::Dropped => "spin",
            Self::Allocate => "allocate",
            Self::Flood => "flood",
            Self::Files => "files",
            Self::Recurse => "recurse",
        }
    }
}

pub(crate) fn source(program: &str, language: Language) -> String {
    let extension = match language {
        Language::Python => "py",
        Language::JavaScript => "js",
        Language::Shell => "sh",
    };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("soak/programs");
    std::fs::read_to_string(folder.join(program).with_extension(extension)).unwrap()
}

pub(crate) fn builder(engine: &EngineInfo) -> WorkspaceBuilder {
    let limits = Limits::default().timeout(TIMEOUT);
    Workspace::builder().shared_runtime(engine.runtime().unwrap()).limits(limits)
}

pub(crate) struct Trial {
    pub(crate) engine: &'static EngineInfo,
    pub(crate) conduct: Conduct,
    /// Its own question, and the source of its other choices.
    pub(crate) number: u32,
    /// Its worker may be killed.
    pub(crate) killing: bool,
}

impl Trial {
    pub(crate) async fn run(self) -> Result<(), String> {
        let (engine, conduct) = (self.engine, self.conduct);
        let fault = |what| {
            format!("{} ({}), {conduct:?} {}: {what}", engine.name, engine.language, self.number)
        };
        let folder = tempfile::tempdir().unwrap();
        let workspace = self.workspace(folder.path());
        // A host interpreter is several processes, and the death of one may show as any failure.
        let may_fail = self.killing && engine.reach == Reach::Host;
        let result = match tokio::time::timeout(2 * TIMEOUT, self.call(&workspace)).await {
            Err(_) => return Err(fault("it hung".into())),
            Ok(Ok(Some(result))) => result,
            Ok(Err(error)) if !may_fail => return Err(fault(error.to_string())),
            Ok(_) => return Ok(()),
        };
        let killed = (self.killing && result.outcome == Outcome::Crashed)
            || (may_fail && !result.success() && result.outcome != Outcome::TimedOut);
        if killed || self.is_right(&result, &workspace).await {
            return Ok(());
        }
        let (stdout, stderr) = (result.stdout_text(), result.stderr_text());
        Err(fault(format!(
            "{:?} {}, stdout {stdout:.200}, stderr {stderr:.400}",
            result.outcome, result.exit_code
        )))
    }

    fn workspace(&self, folder: &Path) -> Workspace {
        let double = Tool::new(
            "double",
            "Doubles n",
            serde_json::json!({"type": "object"}),
            |args: Value| async move {
                Ok(args.as_map().and_then(|args| args.get("n")?.as_i64()).map(|n| 2 * n).into())
            },
        );
        let builder = builder(self.engine).tool(double).env("N", self.number.to_string());
        let builder = match self.number % 3 {
            0 => builder.mount("/w", MemoryMount::new(), Mode::ReadWrite),
            1 => builder.mount("/w", DiskMount::open(folder).unwrap(), Mode::Overlay),
            _ => builder.mount("/w", DiskMount::open(folder).unwrap(), Mode::ReadWrite),
        };
        builder.build().unwrap()
    }

    /// `None` if the call was dropped.
    async fn call(&self, workspace: &Workspace) -> anyhow::Result<Option<RunResult>> {
        let (language, mut limits) = (self.engine.language, workspace.limits());
        let (code, token) = (source(self.conduct.program(), language), CancellationToken::new());
        match self.conduct {
            Conduct::AnswerInSession => {
                let result = workspace.eval(language, EvalArgs::new(code).session("s")).await?;
                if self.number.is_multiple_of(2) {
                    workspace.close().await;
                }
                return Ok(Some(result.transcript));
            }
            Conduct::Spin => limits.timeout = Duration::from_millis(100),
            Conduct::Allocate => {
                limits.memory =
                    Some(if self.engine.reach == Reach::Host { 256 << 20 } else { 64 << 20 })
            }
            Conduct::Flood => limits.output = OutputLimit::Bytes(4096),
            Conduct::Files => limits.files_created = 20,
            _ => {}
        }
        let mut run = Box::pin(
            workspace.run(language, RunArgs::code(code).limits(limits).cancel(token.clone())),
        );
        if matches!(self.conduct, Conduct::Cancelled | Conduct::Dropped) {
            let midway = Duration::from_micros((self.number % 50_000).into());
            match tokio::time::timeout(midway, &mut run).await {
                Ok(early) => return Ok(Some(early?)),
                Err(_) if self.conduct == Conduct::Dropped => return Ok(None),
                Err(_) => token.cancel(),
            }
        }
        Ok(Some(run.await?))
    }

    async fn is_right(&self, result: &RunResult, workspace: &Workspace) -> bool {
        let (number, on_host) = (self.number, self.engine.reach == Reach::Host);
        match self.conduct {
            Conduct::Answer | Conduct::AnswerInSession => {
                result.success()
                    && result.stdout_text() == format!("{number} {}\n", 2 * number)
                    && workspace.files().read_file("/w/note").await == Ok(number.to_string().into())
            }
            Conduct::Spin => result.outcome == Outcome::TimedOut,
            Conduct::Allocate => result.outcome == Outcome::OutOfMemory,
            Conduct::Flood => {
                result.success() && result.truncated.any() && result.stdout.len() < 8192
            }
            // The kernel writes a host interpreter's files on disk, and they are counted afterwards.
            Conduct::Files => result.exit_code == 1 || on_host,
            Conduct::Recurse => {
                result.exit_code == 1 || (on_host && result.outcome == Outcome::Crashed)
            }
            Conduct::Cancelled => result.outcome == Outcome::Cancelled,
            Conduct::Dropped => false,
        }
    }
}
