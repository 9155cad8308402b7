//! Running a case's steps.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use runtime_core::{
    CallOptions, CancellationToken, EvalArgs, EvalErrorKind, EvalResult, Limits, OutputLimit,
    OutputSink, Program, RunArgs, Stream, Value, Workspace, async_trait,
};

use crate::case::{Case, How, Step, WhenReady};
use crate::fixture::{Fixture, MountKind};
use crate::{Subject, check};

/// Far beyond any step's own time limit, so that an engine that ignores that fails and does not hang.
const TIMEOUT: Duration = Duration::from_secs(90);

type Failure = Box<dyn std::error::Error>;

/// What a step came to.
pub(crate) enum Observed {
    /// A result, and the kind of error if it was one.
    Ended(Box<EvalResult>, Option<EvalErrorKind>),
    /// The call could not start.
    Refused(String),
    /// The step saved a file, or its future was dropped.
    Nothing,
}

/// Cases about files run on every kind of mount.
pub(crate) async fn case(case: &Case, subject: &Subject) -> Result<(), String> {
    let kinds = if case.path.starts_with("files") { MountKind::ALL } else { &MountKind::ALL[..1] };
    for &kind in kinds {
        steps(case, subject, kind)
            .await
            .map_err(|failure| format!("on {kind:?} mounts, {failure}"))?;
    }
    Ok(())
}

async fn steps(case: &Case, subject: &Subject, kind: MountKind) -> Result<(), Failure> {
    let fixtures = [Fixture::new(subject, kind)?, Fixture::new(subject, kind)?];
    let fixture = |step: &Step| &fixtures[usize::from(step.other_workspace)];
    let mut how = How::Code;
    let mut number = 0;
    let mut last_stdout = Vec::new();
    for group in case.steps.split_inclusive(|step| !step.with_next) {
        let calls = group.iter().map(|step| {
            how = step.how.unwrap_or(how);
            tokio::time::timeout(TIMEOUT, observe(case, step, how, &fixture(step).workspace))
        });
        for (step, observed) in group.iter().zip(join_all(calls).await) {
            number += 1;
            let checked =
                async { check::step(step, observed??, fixture(step), &mut last_stdout).await };
            checked.await.map_err(|failure: Failure| format!("step {number}: {failure}"))?;
        }
    }
    for fixture in &fixtures {
        fixture.workspace.close().await;
    }
    Ok(())
}

async fn observe(
    case: &Case,
    step: &Step,
    how: How,
    workspace: &Workspace,
) -> Result<Observed, Failure> {
    if let Some(path) = &step.save {
        save(workspace, path, &step.code).await?;
        return Ok(Observed::Nothing);
    }
    let watcher = Arc::new(Watcher::default());
    let cancel = CancellationToken::new();
    let mut options = CallOptions::default();
    options.dialect = case.dialect;
    options.env = step.env.clone();
    options.cwd = step.cwd.clone().map(Into::into);
    options.limits = Some(limits(step)?);
    options.cancel = Some(cancel.clone());
    if step.stream || step.when_ready.is_some() {
        options.sink = Some(watcher.clone());
    }
    let stop = async {
        watcher.ready.cancelled().await;
        if step.when_ready != Some(WhenReady::Drop) {
            if step.when_ready.is_some() {
                cancel.cancel();
            }
            std::future::pending().await
        }
    };
    let mut observed = tokio::select! {
        observed = call(case, step, how, workspace, options) => observed?,
        () = stop => Observed::Nothing,
    };
    if let Observed::Ended(result, _) = &mut observed {
        let [stdout, stderr] = std::mem::take(&mut *watcher.streams.lock());
        result.transcript.stdout.extend(stdout);
        result.transcript.stderr.extend(stderr);
    }
    Ok(observed)
}

async fn call(
    case: &Case,
    step: &Step,
    how: How,
    workspace: &Workspace,
    options: CallOptions,
) -> Result<Observed, Failure> {
    let name = format!("main.{}", case.path.extension().unwrap_or_default().display());
    let mut args = match how {
        How::Eval | How::Session => return evaluate(case, step, how, workspace, options).await,
        How::Code => RunArgs::code(&step.code),
        How::Script => RunArgs::script(name, step.code.clone()),
        How::Module => RunArgs::new(Program::Module(step.code.trim().into())),
        How::File => {
            save(workspace, &format!("/w/{name}"), &step.code).await?;
            RunArgs::file(format!("/w/{name}"))
        }
    };
    (args.args, args.switches, args.options) = (step.args.clone(), step.switches.clone(), options);
    args.stdin = step.stdin.as_deref().map(Into::into).unwrap_or_default();
    Ok(match workspace.run(case.language, args).await {
        Ok(transcript) => Observed::Ended(Box::new(transcript.into()), None),
        Err(error) => Observed::Refused(error.to_string()),
    })
}

async fn evaluate(
    case: &Case,
    step: &Step,
    how: How,
    workspace: &Workspace,
    options: CallOptions,
) -> Result<Observed, Failure> {
    let mut args = EvalArgs::new(&step.code);
    args.options = options;
    args.session = (how == How::Session).then(|| step.session.as_deref().unwrap_or("main").into());
    for (name, json) in &step.inputs {
        args = args.input(name, Value::parse_json(json)?);
    }
    let closing = args.session.clone().filter(|_| step.close_session);
    let result = workspace.eval(case.language, args).await;
    if let Some(id) = closing {
        workspace.close_session(&id).await;
    }
    Ok(match result {
        Ok(result) => Observed::Ended(Box::new(result), None),
        Err(error) => match error.transcript {
            Some(transcript) => Observed::Ended(Box::new((*transcript).into()), Some(error.kind)),
            None => Observed::Refused(error.message),
        },
    })
}

async fn save(workspace: &Workspace, path: &str, content: &str) -> Result<(), Failure> {
    let files = workspace.files();
    for (slash, _) in path.match_indices('/').skip(1) {
        if files.stat(&path[..slash]).await.is_err() {
            files.create_dir(&path[..slash], 0o755).await?;
        }
    }
    Ok(files.write_file(path, content.as_bytes()).await?)
}

fn limits(step: &Step) -> Result<Limits, Failure> {
    let mut limits = Limits::default();
    for (name, &value) in &step.limits {
        match name.as_str() {
            "timeout_ms" => limits.timeout = Duration::from_millis(value),
            "memory_mib" => limits.memory = Some(value << 20),
            "output_chars" => limits.output = OutputLimit::Chars(value as usize),
            "held_bytes" => limits.held_bytes = value,
            "disk_growth" => limits.disk_growth = value,
            "files_created" => limits.files_created = value,
            "open_files" => limits.open_files = value,
            "source_bytes" => limits.source_bytes = value,
            "value_bytes" => limits.value_bytes = value,
            "tool_calls" => limits.tool_calls = value,
            "tool_calls_in_flight" => limits.tool_calls_in_flight = value as usize,
            _ => return Err(format!("there is no limit named {name}").into()),
        }
    }
    Ok(limits)
}

/// Collects streamed output, and says when the guest has printed `ready`.
#[derive(Default)]
struct Watcher {
    streams: Mutex<[Vec<u8>; 2]>,
    ready: CancellationToken,
}

#[async_trait]
impl OutputSink for Watcher {
    async fn write(&self, stream: Stream, bytes: &[u8]) -> std::io::Result<()> {
        let mut streams = self.streams.lock();
        streams[stream as usize].extend_from_slice(bytes);
        if streams[0].ends_with(b"ready\n") {
            self.ready.cancel();
        }
        Ok(())
    }
}
