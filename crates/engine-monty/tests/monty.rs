//! What is particular to this engine, and what the conformance cases cannot say in Monty's subset.

use std::time::Duration;

use runtime_core::fs::{MemoryMount, Mode};
use runtime_core::{
    EvalArgs, Language, Limits, Outcome, RunArgs, RunResult, Tool, ToolError, Value, Workspace,
};

fn workspace() -> Workspace {
    let schema = || serde_json::json!({});
    let fail = |_| async { Err::<Value, _>(ToolError::new("no such user")) };
    Workspace::builder()
        .runtime(engine_monty::runtime())
        .mount("/w", MemoryMount::new(), Mode::ReadWrite)
        .mount("/ro", MemoryMount::new(), Mode::ReadOnly)
        .tool(Tool::new("echo", "", schema(), |args| async { Ok(args) }))
        .tool(Tool::new("fail", "", schema(), fail))
        .build()
        .unwrap()
}

async fn run(args: RunArgs) -> RunResult {
    workspace().run(Language::Python, args).await.unwrap()
}

async fn printed(args: RunArgs) -> String {
    let result = run(args).await;
    assert!(result.success(), "{}", result.stderr_text());
    result.stdout_text().into()
}

#[tokio::test]
async fn arguments_and_input_are_globals() {
    let script = || RunArgs::script("a.py", "def f(): return stdin\nprint(argv, f(), f())");
    assert_eq!(printed(script()).await, "['a.py'] None None\n");
    let given = script().args(["é", ""]).stdin("x\0");
    assert_eq!(printed(given).await, "['a.py', 'é', ''] b'x\\x00' b'x\\x00'\n");
}

#[tokio::test]
async fn files_go_through_the_bridge() {
    assert_eq!(printed(RunArgs::code(include_str!("programs/files.py"))).await, "done\n");
}

#[tokio::test]
async fn tools_are_imported_in_any_way_without_moving_a_line() {
    let source = include_str!("programs/imports.py");
    let result = run(RunArgs::script("a.py", source)).await;
    assert_eq!(result.stdout_text(), "done\n", "{}", result.stderr_text());
    let last = source.lines().count();
    let ending = format!("\"a.py\", line {last}, in <module>\n    from tools import missing");
    assert!(result.stderr_text().contains(&ending), "{}", result.stderr_text());
}

#[tokio::test]
async fn exit_sets_the_exit_code() {
    for (argument, code, stderr) in [("", 0, ""), ("259", 3, ""), ("'bad'", 1, "bad\n")] {
        let result = run(RunArgs::code(format!("exit({argument})"))).await;
        assert_eq!((result.exit_code, &*result.stderr_text()), (code, stderr));
    }
}

#[tokio::test]
async fn deep_source_is_a_syntax_error() {
    for code in
        ["[".repeat(9000) + &"]".repeat(9000), "-".repeat(9000) + "1", "1+".repeat(90_000) + "1"]
    {
        let result = run(RunArgs::code(code)).await;
        assert_eq!((result.outcome, result.exit_code), (Outcome::Exited, 1));
        assert!(result.stderr_text().contains("SyntaxError"));
    }
}

#[tokio::test]
async fn a_session_keeps_its_heap_through_a_timeout() {
    let workspace = workspace();
    let step = async |code, seconds| {
        let limits = Limits::default().timeout(Duration::from_secs_f64(seconds));
        let args = EvalArgs::new(code).session("s").limits(limits);
        workspace.eval(Language::Python, args).await.unwrap()
    };
    step("a = [1]; b = a", 30.0).await;
    let stopped = step("while True: pass", 0.1).await;
    assert_eq!((stopped.outcome, stopped.session_reset), (Outcome::TimedOut, false));
    assert_eq!(step("a.append(2); len(b)", 30.0).await.value, Some(2.into()));
}

#[tokio::test]
async fn a_timestamp_that_would_ignore_tz_is_refused() {
    let code = "from datetime import datetime\nprint(f'{datetime(1970, 1, 2).timestamp()}')";
    assert_eq!(printed(RunArgs::code(code).env("TZ", "Etc/UTC")).await, "86400.0\n");
    let result = run(RunArgs::code(code).env("TZ", "Asia/Tokyo")).await;
    assert!(result.stderr_text().contains("cannot honour TZ"), "{}", result.stderr_text());
}

#[tokio::test]
async fn a_write_to_a_file_that_was_moved_is_an_error() {
    let code = "import os\nf = open('/w/a', 'a')\nos.rename('/w/a', '/w/b')\nf.write('x')";
    assert!(run(RunArgs::code(code)).await.stderr_text().contains("moved or removed while open"));
}
