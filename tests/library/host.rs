//! What a guest can cost the host, and what a panic does.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use runpen::engine::{Capacity, Descriptor, Engine, EngineRuntime, Guest, Host, Job, Reply};
use runpen::fs::{DirEntry, FileKind, FsResult, Metadata, Mode, Mount, MountFile, OpenOptions};
use runpen::{EvalArgs, Language, Limits, Outcome, RunArgs, Tool, Value, Workspace, async_trait};
use serde_json::json;

use crate::{printed, python};

struct Panicky;

#[async_trait]
impl Mount for Panicky {
    async fn stat(&self, _: &Path) -> FsResult<Metadata> {
        Ok(Metadata::new(FileKind::Dir, 0))
    }

    async fn read_dir(&self, _: &Path) -> FsResult<Vec<DirEntry>> {
        panic!("a bug in a mount")
    }

    async fn open(&self, _: &Path, _: OpenOptions) -> FsResult<Box<dyn MountFile>> {
        panic!("a bug in a mount")
    }
}

#[tokio::test]
async fn a_panic_in_a_mount_fails_one_operation() {
    for mode in [Mode::ReadOnly, Mode::Overlay] {
        let workspace = runpen::builder().mount("/w", Panicky, mode).cwd("/tmp").build().unwrap();
        let code = "import os\ntry: os.listdir('/w')\nexcept OSError as e: print(e.strerror)";
        assert!(printed(&workspace, code).await.contains("error"));
    }
}

struct PanickyEngine(Descriptor, Capacity);

#[async_trait]
impl Engine for PanickyEngine {
    type Guest = Panicky;

    fn descriptor(&self) -> &Descriptor {
        &self.0
    }

    fn capacity(&self) -> &Capacity {
        &self.1
    }

    async fn start(&self, _: &Job, _: &Arc<Host>) -> runpen::Result<Panicky> {
        Ok(Panicky)
    }
}

#[async_trait]
impl Guest for Panicky {
    async fn execute(&mut self, job: Job, _: &Arc<Host>) -> Reply {
        assert!(!matches!(job, Job::Eval(job) if job.code == "panic"), "a bug in an engine");
        Reply::Value(None)
    }
}

#[tokio::test]
async fn a_panic_in_an_engine_costs_one_call() {
    let engine = PanickyEngine(Descriptor::new("buggy", Language::Python), Capacity::default());
    let workspace =
        Workspace::builder().runtime(EngineRuntime::on(Arc::new(engine))).build().unwrap();
    let step =
        async |code| workspace.eval(Language::Python, EvalArgs::new(code).session("s")).await;
    let crashed = step("panic").await.unwrap();
    assert_eq!((crashed.outcome, crashed.session_reset), (Outcome::Crashed, true));
    assert!(step("next").await.unwrap().success());
}

#[tokio::test]
async fn a_call_changes_one_limit_and_keeps_the_rest() {
    let limits = Limits::default().memory(16 << 20).timeout(Duration::from_nanos(1));
    let workspace = runpen::builder().limits(limits).build().unwrap();
    let longer = Limits::default().timeout(Limits::default().timeout);
    let call = RunArgs::code("bytearray(64 << 20)").limits(longer);
    let result = workspace.run(Language::Python, call).await.unwrap();
    assert_eq!(result.outcome, Outcome::OutOfMemory);
}

/// A workspace whose tool `big` returns 400 KiB once `callers` have called it, with 1 MiB for values.
fn with_big_results(callers: usize) -> (Workspace, Arc<AtomicUsize>) {
    let (barrier, calls) =
        (Arc::new(tokio::sync::Barrier::new(callers)), Arc::new(AtomicUsize::new(0)));
    let counted = calls.clone();
    let big = Tool::new("big", "", json!({}), move |_| {
        counted.fetch_add(1, SeqCst);
        let barrier = barrier.clone();
        async move {
            barrier.wait().await;
            Ok(Value::Bytes(vec![0; 400 << 10]))
        }
    });
    let limits = Limits::default().value_bytes(1 << 20);
    (runpen::builder().tool(big).limits(limits).build().unwrap(), calls)
}

#[tokio::test]
async fn results_that_are_not_taken_hold_back_further_calls() {
    let (workspace, calls) = with_big_results(1);
    let start = "import _runpen\nfor n in range(64): _runpen.call('tool_start', n, 'big', {})";
    assert!(python(&workspace, start).await.success());
    assert_eq!(calls.load(SeqCst), 3);
    let gather = "import asyncio, tools\nasync def main(): print(sum(map(len, await asyncio.gather(*[tools.aio.big() for _ in range(64)]))) >> 10)\nasyncio.run(main())";
    assert_eq!(printed(&workspace, gather).await, "25600\n");
}

#[tokio::test]
async fn results_that_pile_up_are_dropped_with_an_error() {
    let (workspace, _) = with_big_results(64);
    let code = "import _runpen, time
for n in range(64): _runpen.call('tool_start', n, 'big', {})
time.sleep(0.1)
done = []
while len(done) < 64: done += _runpen.call('wait', None)
print(sum(ok for _, ok, _ in done), done[-1][2])";
    assert!(printed(&workspace, code).await.starts_with("5 it ran, but its result was dropped"));
}

#[tokio::test]
async fn a_large_value_crosses_on_every_engine() {
    let value = Value::from_iter((0..500_000).map(Value::from));
    let engines = runpen::ENGINES.iter().filter(|engine| engine.language != Language::Shell);
    for engine in engines {
        let echo = Tool::new("echo", "", json!({}), async |args: Value| Ok(args["x"].clone()));
        let builder = Workspace::builder().shared_runtime(engine.runtime().unwrap()).tool(echo);
        let workspace =
            builder.limits(Limits::default().timeout(Duration::from_secs(300))).build().unwrap();
        let code = match engine.language {
            Language::Python => "import tools\ntools.echo(x=x)",
            _ => "await tools.echo({ x })",
        };
        let result = workspace.eval(engine.language, EvalArgs::new(code).input("x", value.clone()));
        assert!(result.await.unwrap().value.as_ref() == Some(&value), "{}", engine.name);
    }
}
