//! Runtimes, pools, sinks and tools.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use futures_util::future::join_all;
use runpen::wasi::{WasiPool, WasiRuntime};
use runpen::{
    CancellationToken, Error, EvalArgs, EvalErrorKind, Language, LanguageRuntime, Limits, Outcome,
    OutputSink, PoolLimits, RunArgs, Stdin, Stream, Tool, ToolError, Value, Workspace, async_trait,
};
use serde_json::json;

use crate::{printed, python};

fn on_pool(limits: PoolLimits) -> runpen::WorkspaceBuilder {
    Workspace::builder().runtime(WasiRuntime::on(WasiPool::new(limits)))
}

#[tokio::test]
async fn a_runtime_belongs_to_one_workspace_and_without_one_has_scratch() {
    let runtime = Arc::new(runpen::wasi::runtime());
    let alone = runtime.run(RunArgs::code("import os; print(os.listdir('/'))")).await.unwrap();
    assert_eq!(alone.stdout_text(), "['tmp']\n");
    let workspace = Workspace::builder().shared_runtime(runtime.clone()).build().unwrap();
    assert!(matches!(
        Workspace::builder().shared_runtime(runtime).build(),
        Err(Error::AlreadyAttached(_))
    ));

    assert!(
        workspace.runtime_for_language(Language::JavaScript).is_none()
            && workspace.evaluator_of(Language::Shell).is_none()
    );
    let missing = workspace.run(Language::JavaScript, RunArgs::code("1")).await.unwrap();
    assert_eq!((missing.outcome, missing.exit_code), (Outcome::NoRuntime, 127));

    workspace.close().await;
    assert!(matches!(
        workspace.run(Language::Python, RunArgs::code("1")).await,
        Err(Error::Closed(_))
    ));
}

#[tokio::test]
async fn runs_past_the_pools_limit_queue() {
    let running = Arc::new(AtomicUsize::new(0));
    let count = Tool::new("count", "", json!({}), move |_| {
        let running = running.clone();
        async move {
            running.fetch_add(1, SeqCst);
            tokio::time::sleep(Duration::from_millis(5)).await;
            Ok(Value::Bool(running.fetch_sub(1, SeqCst) <= 2))
        }
    });
    let workspace = on_pool(PoolLimits::default().concurrent_runs(2)).tool(count).build().unwrap();
    let runs = (0..20).map(|_| printed(&workspace, "import tools; print(tools.count())"));
    assert_eq!(join_all(runs).await, ["True\n"; 20]);
}

#[tokio::test]
async fn a_session_past_the_pools_limit_is_refused_until_one_closes() {
    let workspace = on_pool(PoolLimits::default().sessions(1)).build().unwrap();
    let open = |id| workspace.eval(Language::Python, EvalArgs::new("1").session(id));
    open("a").await.unwrap();
    let refused = open("b").await.unwrap_err();
    assert!(
        refused.kind == EvalErrorKind::Limit && refused.message.contains("PoolLimits::sessions")
    );
    workspace.close_session(&"a".into()).await;
    open("b").await.unwrap();
}

#[tokio::test]
async fn a_busy_guest_starves_nobody_on_its_thread() {
    let (workspace, cancel) = (runpen::builder().build().unwrap(), CancellationToken::new());
    let busy =
        workspace.run(Language::Python, RunArgs::code("while True: pass").cancel(cancel.clone()));
    let other = async {
        assert_eq!(printed(&workspace, "import time; time.sleep(0.01); print(1)").await, "1\n");
        cancel.cancel();
    };
    assert_eq!(tokio::join!(busy, other).0.unwrap().outcome, Outcome::Cancelled);
}

#[tokio::test]
async fn a_sink_or_an_input_that_stalls_cannot_hold_off_the_deadline() {
    struct Stalled;
    #[async_trait]
    impl OutputSink for Stalled {
        async fn write(&self, _: Stream, _: &[u8]) -> std::io::Result<()> {
            std::future::pending().await
        }
    }
    let workspace = runpen::builder()
        .limits(Limits::default().timeout(Duration::from_millis(200)))
        .build()
        .unwrap();
    let (_silent, reader) = tokio::io::duplex(1);
    for args in [
        RunArgs::code("print(1)").sink(Arc::new(Stalled)),
        RunArgs::code("while True: print(1)").sink(Arc::new(Stalled)),
        RunArgs::code("input()").stdin(Stdin::from_reader(reader)),
    ] {
        assert_eq!(workspace.run(Language::Python, args).await.unwrap().outcome, Outcome::TimedOut);
    }
}

#[tokio::test]
async fn a_typed_tool_checks_its_arguments_and_a_panic_fails_only_the_call() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Scale {
        factor: f64,
        offset: Option<u8>,
    }
    let scale = Tool::typed("scale", "", async |Scale { factor, offset }| {
        assert_ne!(offset, Some(13), "unlucky");
        Ok::<_, ToolError>((factor * 2.0, offset))
    });
    let workspace = runpen::builder().tool(scale).build().unwrap();
    let calls = "import tools; print(tools.scale(factor=2, offset=None), tools.scale(factor=float('inf'), offset=1))";
    assert_eq!(printed(&workspace, calls).await, "[4.0, None] [inf, 1]\n");
    for (arguments, cause) in
        [("", "\"factor\" is a required property"), ("factor=1, offset=13", "panicked")]
    {
        let failed = python(&workspace, &format!("import tools; tools.scale({arguments})")).await;
        assert!(failed.stderr_text().contains(cause), "{}", failed.stderr_text());
    }
}
