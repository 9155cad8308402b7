//! A shared library with the default engines and `subprocess` in it, which `host.py` loads.
#![allow(unsafe_code)]

use std::sync::{Arc, LazyLock};

use runtime_core::{EvalArgs, Evaluator, Language, LanguageRuntime, RunArgs, Value, Workspace};

const PYTHON: &str = "import sys; print(sys.stdin.read().upper())";
const NODE: &str = "console.log(require('fs').readFileSync(0, 'utf8').toUpperCase())";
const SHELL: &str = "tr a-z A-Z; echo";

/// Sessions that outlive a call, one on a worker and one on a host interpreter.
static SESSIONS: LazyLock<[Arc<dyn Evaluator>; 2]> =
    LazyLock::new(|| [Arc::new(engine_boa::runtime()), Arc::new(engine_subprocess::node())]);

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

async fn shout(runtime: impl LanguageRuntime + 'static, language: Language, code: &str) {
    let workspace = Workspace::builder().runtime(runtime).build().unwrap();
    // From the third run of a kind on, `subprocess` uses a guest that it started ahead of time.
    for _ in 0..3 {
        let result = workspace.run(language, RunArgs::code(code).stdin("hello")).await.unwrap();
        assert_eq!(result.stdout_text(), "HELLO\n", "{result:?}");
    }
}

/// Runs a program on each engine, and aborts unless all are right.
#[unsafe(no_mangle)]
pub extern "C" fn run_each_engine() {
    block_on(async {
        shout(engine_wasi::runtime(), Language::Python, PYTHON).await;
        shout(engine_boa::runtime(), Language::JavaScript, NODE).await;
        shout(engine_shell::runtime(), Language::Shell, SHELL).await;
        shout(engine_subprocess::python(), Language::Python, PYTHON).await;
        shout(engine_subprocess::node(), Language::JavaScript, NODE).await;
        shout(engine_subprocess::bash(), Language::Shell, SHELL).await;
    });
}

/// Adds one to a variable of a session, and returns it. -1 if the session is a parent process's.
#[unsafe(no_mangle)]
pub extern "C" fn count_in_session(index: u8) -> i64 {
    let args = EvalArgs::new("globalThis.n = (globalThis.n ?? 0) + 1; n").session("counter");
    let result = block_on(SESSIONS[usize::from(index)].eval(args)).unwrap();
    result.value.as_ref().and_then(Value::as_i64).unwrap_or_else(|| {
        assert!(result.stderr_text().contains("forked from"), "{result:?}");
        -1
    })
}
