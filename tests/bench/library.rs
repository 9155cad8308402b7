//! Our side, through the library, with default limits.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use runpen::fs::{DiskMount, Mode};
use runpen::subprocess::{Settings, SubprocessPool, SubprocessRuntime};
use runpen::{
    ENGINES, EngineInfo, EvalArgs, Language, RunArgs, RunResult, Tool, Value, Workspace, detect,
};

use crate::rows::{How, Row};
use crate::{Batch, Contender};

const PACE: Duration = Duration::from_millis(5);
const REST: Duration = Duration::from_millis(100);
const CALLERS: usize = 64;

pub(crate) fn contender(row: &Row, name: &str, with_policy: bool) -> Result<Contender> {
    let (language, _) =
        detect::from_extension(&row.path).context("the workload is of no language")?;
    let engine = ENGINES.iter().find(|engine| engine.name == name && engine.language == language);
    let (engine, code) = (engine.context("no such engine")?, std::fs::read_to_string(&row.path)?);
    let executor = match row.how {
        How::Crowd => tokio::runtime::Builder::new_multi_thread(),
        _ => tokio::runtime::Builder::new_current_thread(),
    }
    .enable_all()
    .build()?;

    let folder = crate::folder_in_memory()?;
    let mut builder = match (name, language) {
        ("subprocess", Language::Python) => Workspace::builder().runtime(peers_python(&code)?),
        _ => Workspace::builder().shared_runtime(engine.runtime().context("not compiled in")?),
    };
    match row.how {
        How::Files => builder = builder.mount("/w", DiskMount::open(&folder)?, Mode::ReadWrite),
        How::Policy => {
            builder = builder.mount("/w", DiskMount::open(&folder)?, Mode::ReadWrite);
            if with_policy {
                builder = builder.policy_script(
                    language,
                    Default::default(),
                    include_str!("workloads/policy.py"),
                );
            }
        }
        How::Tools => builder = builder.tool(add()),
        _ => {}
    }
    let workspace = builder.build()?;
    // The engine boots here, and not in a run that is timed.
    executor.block_on(workspace.run(language, RunArgs::code("")))?;
    if row.how == How::Step {
        executor.block_on(
            workspace.eval(language, EvalArgs::new("x").input("x", 0).session("bench")),
        )?;
    }
    let value = if row.how == How::Value { records(row.records) } else { Value::Null };
    let how = row.how;

    Ok(Box::new(move |runs| {
        let _lives_as_long_as_this = &folder;
        executor.block_on(async {
            let mut batch = Batch::default();
            for _ in 0..runs {
                match how {
                    How::Paced => tokio::time::sleep(PACE).await,
                    How::Rested => tokio::time::sleep(REST).await,
                    _ => {}
                }
                let input = value.clone();
                let start = Instant::now();
                let (result, output) = once(how, engine, &workspace, &code, input).await?;
                batch.samples.push(start.elapsed().as_secs_f64() * 1e6);
                ensure!(result.success(), "{} failed: {}", engine.name, result.stderr_text());
                ensure!(output == value, "{} changed the value", engine.name);
                batch.stdout = result.stdout_text().into();
            }
            Ok(batch)
        })
    }))
}

async fn once(
    how: How,
    engine: &'static EngineInfo,
    workspace: &Workspace,
    code: &str,
    input: Value,
) -> Result<(RunResult, Value)> {
    let language = engine.language;
    Ok(match how {
        How::Step => (
            workspace.eval(language, EvalArgs::new(code).session("bench")).await?.transcript,
            input,
        ),
        How::Value => {
            let result =
                workspace.eval(language, EvalArgs::new(code).input("value", input)).await?;
            (result.transcript, result.value.unwrap_or_default())
        }
        How::Crowd => {
            let callers: tokio::task::JoinSet<_> =
                (0..CALLERS).map(|_| alone(engine, language, code.to_owned())).collect();
            let results = callers.join_all().await.into_iter().collect::<Result<Vec<_>>>()?;
            (results.into_iter().min_by_key(RunResult::success).context("no callers")?, input)
        }
        _ => (workspace.run(language, RunArgs::code(code)).await?, input),
    })
}

async fn alone(engine: &'static EngineInfo, language: Language, code: String) -> Result<RunResult> {
    let workspace = Workspace::builder()
        .shared_runtime(engine.runtime().context("not compiled in")?)
        .build()?;
    Ok(workspace.run(language, RunArgs::code(code)).await?)
}

/// bashkit as it comes: in this process, on files in memory, with no isolation.
pub(crate) fn bare_bashkit(row: &Row) -> Result<Contender> {
    let (code, executor) = (
        std::fs::read_to_string(&row.path)?,
        tokio::runtime::Builder::new_current_thread().enable_all().build()?,
    );
    Ok(Box::new(move |runs| {
        Batch::of(runs, || {
            Ok(executor.block_on(bashkit::Bash::new().exec(&code))?.stdout.to_string())
        })
    }))
}

fn add() -> Tool {
    let number = |args: &Value, name| args[name].as_i64().unwrap_or_default();
    Tool::new("add", "", serde_json::json!({}), move |args| async move {
        Ok((number(&args, "a") + number(&args, "b")).into())
    })
}

/// The same as in `peers.py`.
fn records(count: usize) -> Value {
    (0..count as i64)
        .map(|id| Value::map([("id", id.into()), ("text", "x".repeat(80).into())]))
        .collect()
}

/// The interpreter that the peers run on, with pandas preloaded if `code` uses it.
fn peers_python(code: &str) -> Result<SubprocessRuntime> {
    let python = crate::commands::provided("RUNPEN_BENCH_PYTHON")?;
    let settings = Settings::default().program(python.get_program());
    let settings = if code.contains("pandas") { settings.preload("pandas") } else { settings };
    Ok(SubprocessRuntime::on(SubprocessPool::new(Language::Python, settings)))
}
