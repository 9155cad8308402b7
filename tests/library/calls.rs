//! What one call can choose, and what tools and policy learn about it.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use runpen::fs::{
    DirEntry, Errno, FileKind, FsResult, Metadata, Mode, Mount, MountFile, OpenOptions,
};
use runpen::policy::{Operation, Policy, Verdict};
use runpen::{
    CallContext, Dialect, EvalArgs, Language, LanguageRuntime, Limits, LineExecutor, Reach,
    RunArgs, RunResult, Runtime, Stages, Tool, ToolError, Value, Workspace, async_trait,
};
use serde_json::json;

use crate::{printed, python};

struct User(&'static str);

/// A workspace whose tool `spy` keeps the context of each of its calls.
fn spied() -> (Workspace, Arc<Mutex<Vec<CallContext>>>) {
    let seen = Arc::<Mutex<Vec<CallContext>>>::default();
    let kept = seen.clone();
    let spy = Tool::with_context("spy", "", json!({}), move |_, call: CallContext| {
        let is_cancelled = call.cancellation().is_cancelled();
        kept.lock().unwrap().push(call);
        async move { Ok(is_cancelled.into()) }
    });
    (runpen::builder().tool(spy).build().unwrap(), seen)
}

#[tokio::test]
async fn a_tool_gets_the_context_of_each_call_of_a_session() {
    let (workspace, seen) = spied();
    let timeout = Duration::from_secs(70);
    for (language, code) in [
        (Language::Python, "import tools; tools.spy()"),
        (Language::JavaScript, "await tools.spy()"),
    ] {
        for name in ["ada", "bob"] {
            let before = Instant::now();
            let args = EvalArgs::new(code).session("chat").data(User(name));
            let result = workspace.eval(language, args.limits(Limits::default().timeout(timeout)));
            assert_eq!(result.await.unwrap().value, Some(false.into()));

            let call = seen.lock().unwrap().pop().unwrap();
            assert_eq!(call.data::<User>().unwrap().0, name);
            assert_eq!(call.session().unwrap().to_string(), "chat");
            assert!((before..=Instant::now()).contains(&(call.deadline().unwrap() - timeout)));
            assert!(call.cancellation().is_cancelled());
        }
    }
}

#[tokio::test]
async fn a_stage_has_the_context_of_its_line() {
    let (workspace, seen) = spied();
    let line = RunArgs::code("tools spy '{}'; python3 -c 'import tools; tools.spy()'");
    assert!(workspace.run(Language::Shell, line.data(User("ada"))).await.unwrap().success());
    let seen = seen.lock().unwrap();
    let users: Vec<_> = seen.iter().map(|call| call.data::<User>().unwrap().0).collect();
    assert_eq!(users, ["ada"; 2]);
    assert_eq!(seen[0].deadline(), seen[1].deadline());
}

fn refund() -> Tool {
    let schema = json!({
        "type": "object",
        "properties": {"cents": {"type": "integer", "minimum": 1}},
        "required": ["cents"],
    });
    Tool::new("refund", "", schema, async |args: Value| Ok(args["cents"].clone()))
}

/// What `tools.refund` returns for these arguments, or the message of its error.
async fn refunded(workspace: &Workspace, arguments: &str, user: &'static str) -> String {
    let code = format!(
        "import tools\ntry: print(tools.refund({arguments}))\nexcept tools.ToolError as e: print(e)"
    );
    let args = RunArgs::code(code).data(Value::from(user));
    workspace.run(Language::Python, args).await.unwrap().stdout_text().trim().into()
}

#[tokio::test]
async fn arguments_are_checked_against_the_schema() {
    let workspace = runpen::builder().tool(refund()).build().unwrap();
    assert_eq!(refunded(&workspace, "cents=5", "").await, "5");
    assert_eq!(refunded(&workspace, "cents=10**30", "").await, format!("1{}", "0".repeat(30)));
    for (arguments, cause) in [("", "cents"), ("cents='5'", "integer"), ("cents=0", "minimum")] {
        let error = refunded(&workspace, arguments, "").await;
        assert!(
            error.starts_with("invalid arguments for refund") && error.contains(cause),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_whole_float_arrives_as_the_integer_that_the_schema_asks_for() {
    for (kind, given, expected) in [
        (json!("integer"), "6 / 2", "3"),
        (json!(["integer", "null"]), "6 / 2", "3"),
        (json!("number"), "6 / 2", "3.0"),
        (json!("integer"), "7 / 2", "invalid arguments"),
    ] {
        let schema = json!({"properties": {"n": {"type": kind}}});
        let tool = Tool::new("refund", "", schema, async |args: Value| Ok(args["n"].clone()));
        let workspace = runpen::builder().tool(tool).build().unwrap();
        let answer = refunded(&workspace, &format!("n={given}"), "").await;
        assert_eq!(answer.split(" for ").next(), Some(expected), "{kind}");
    }
}

#[tokio::test]
async fn the_other_whole_floats_of_a_call_stay_floats() {
    let properties = json!({"n": {"items": {"type": "integer"}}, "rate": {"type": "number"}});
    let schema = json!({ "properties": properties });
    let tool = Tool::new("refund", "", schema, async |args: Value| Ok(args));
    let workspace = runpen::builder().tool(tool).build().unwrap();
    let answer = refunded(&workspace, "n=[1.0, 2.0], rate=3.0, other=4.0", "").await;
    assert!(["[1, 2]", "3.0", "4.0"].iter().all(|it| answer.contains(it)), "{answer}");
}

#[tokio::test]
async fn an_error_among_alternatives_names_the_field() {
    let address = json!({"type": "object", "properties": {"zip": {"type": "integer"}}});
    let schema = json!({"properties": {"to": {"anyOf": [{"type": "null"}, address]}}});
    let tool = Tool::new("refund", "", schema, async |_| Ok::<_, ToolError>(1.into()));
    let workspace = runpen::builder().tool(tool).build().unwrap();
    let error = refunded(&workspace, "to={'zip': '1'}", "").await;
    assert!(error.contains("at /to/zip") && error.contains("integer"), "{error}");
}

#[tokio::test]
async fn an_invalid_schema_fails_each_call_unless_it_is_tolerated() {
    let tool = Tool::new("refund", "", json!({"type": 7}), async |_| Ok::<_, ToolError>(1.into()));
    let strict = runpen::builder().tool(tool.clone()).build().unwrap();
    assert!(refunded(&strict, "", "").await.contains("its schema is invalid"));
    let tolerant = runpen::builder().tool(tool.tolerate_invalid_schema()).build().unwrap();
    assert_eq!(refunded(&tolerant, "", "").await, "1");
}

#[tokio::test]
async fn a_schema_that_branches_at_each_level_cannot_hold_the_host() {
    let level = json!({"type": "object", "properties": {"a": {"$ref": "#"}}, "required": ["a"]});
    let schema = json!({"anyOf": [level, level, level]});
    let tool = Tool::new("refund", "", schema, async |_| Ok::<_, ToolError>(1.into()));
    let workspace = runpen::builder().tool(tool).build().unwrap();
    let nested = "{'a': ".repeat(80) + "0" + &"}".repeat(80);
    assert!(refunded(&workspace, &nested, "").await.starts_with("invalid arguments"));
}

struct SmallRefunds;

#[async_trait]
impl Policy for SmallRefunds {
    async fn pre_op(&self, operation: Operation<'_>) -> Verdict {
        let cents = operation.args.and_then(|args| args["cents"].as_i64());
        let is_boss = operation.context.data::<Value>() == Some(&"boss".into());
        if cents > Some(100) && !is_boss { Verdict::deny("too much") } else { Verdict::Allow }
    }
}

#[tokio::test]
async fn policy_sees_a_tools_arguments_and_the_calls_data() {
    let script = "def pre_op(ctx):\n    \
        if ctx.get('tool') and ctx['args']['cents'] > 100 and ctx['data'] != 'boss':\n        \
        return {'deny': 'too much'}";
    let builder = || runpen::builder().tool(refund());
    for builder in [
        builder().policy(SmallRefunds),
        builder().policy_script(Language::Python, Dialect::default(), script),
    ] {
        let workspace = builder.build().unwrap();
        assert_eq!(refunded(&workspace, "cents=100", "ada").await, "100");
        assert!(refunded(&workspace, "cents=101", "ada").await.contains("too much"));
        assert_eq!(refunded(&workspace, "cents=101", "boss").await, "101");
    }
}

#[tokio::test]
async fn sessions_are_listed_until_they_are_closed() {
    let workspace = runpen::builder().build().unwrap();
    for (language, id) in [(Language::Python, "b"), (Language::Python, "a"), (Language::Shell, "a")]
    {
        workspace.eval(language, EvalArgs::new("x=1").session(id)).await.unwrap();
    }
    let names = || workspace.sessions().iter().map(ToString::to_string).collect::<Vec<_>>();
    assert_eq!(names(), ["a", "b"]);
    workspace.close_session(&"a".into()).await;
    assert_eq!(names(), ["b"]);
}

#[tokio::test]
async fn one_call_chooses_its_engine() {
    let builder = Workspace::builder().runtime(runpen::wasi::runtime());
    let workspace = builder.runtime(runpen::rustpython::runtime()).build().unwrap();
    let code = "import sys; print(sys.implementation.name)";
    let on = |engine| workspace.run(Language::Python, RunArgs::code(code).engine(engine));
    assert_eq!(on("rustpython").await.unwrap().stdout_text(), "rustpython\n");
    assert_eq!(printed(&workspace, code).await, "cpython\n");
    let missing = on("monty").await.unwrap();
    assert_eq!(missing.outcome, runpen::Outcome::NoRuntime);
    assert!(missing.stderr_text().contains("no engine named \"monty\""), "{missing:?}");
}

/// Takes any file, and fails to finish it.
struct FailingUploads;

#[async_trait]
impl Mount for FailingUploads {
    async fn stat(&self, path: &Path) -> FsResult<Metadata> {
        let is_root = path.as_os_str().is_empty();
        is_root.then(|| Metadata::new(FileKind::Dir, 0)).ok_or(Errno::ENOENT)
    }

    async fn read_dir(&self, _: &Path) -> FsResult<Vec<DirEntry>> {
        Ok(Vec::new())
    }

    async fn open(&self, _: &Path, _: OpenOptions) -> FsResult<Box<dyn MountFile>> {
        Ok(Box::new(Self))
    }
}

#[async_trait]
impl MountFile for FailingUploads {
    async fn stat(&self) -> FsResult<Metadata> {
        Ok(Metadata::new(FileKind::File, 0))
    }

    async fn read_at(&self, _: &mut [u8], _: u64) -> FsResult<usize> {
        Ok(0)
    }

    async fn write_at(&self, _: &[u8], _: u64) -> FsResult<()> {
        Ok(())
    }

    async fn set_len(&self, _: u64) -> FsResult<()> {
        Ok(())
    }

    async fn close(&self) -> FsResult<()> {
        Err(Errno::ENOSPC)
    }
}

#[tokio::test]
async fn a_mounts_error_on_close_reaches_the_guest() {
    let workspace =
        runpen::builder().mount("/up", FailingUploads, Mode::ReadWrite).build().unwrap();
    let result = python(&workspace, "with open('/up/a', 'w') as file: file.write('a')").await;
    assert!(result.stderr_text().contains("No space left"), "{result:?}");
    for (language, code) in [
        (Language::JavaScript, "require('fs').writeFileSync('/up/a', 'a')"),
        (Language::Shell, "echo a > /up/a"),
        (Language::Python, "import os; os.write(os.open('/up/a', os.O_WRONLY | os.O_CREAT), b'a')"),
    ] {
        let result = workspace.run(language, RunArgs::code(code)).await.unwrap();
        assert!(result.stderr_text().to_lowercase().contains("no space left"), "{result:?}");
    }
}

/// A shell that hands every line to Python.
struct PythonLines;

#[async_trait]
impl Runtime for PythonLines {
    fn name(&self) -> &str {
        "python-lines"
    }

    fn reach(&self) -> Reach {
        Reach::Workspace
    }

    fn captures(&self) -> &[&str] {
        &[]
    }

    fn capabilities(&self) -> runpen::Capabilities {
        runpen::Capabilities::NONE
    }

    async fn close(&self) {}
}

#[async_trait]
impl LanguageRuntime for PythonLines {
    fn language(&self) -> Language {
        Language::Shell
    }

    async fn run(&self, _: RunArgs) -> runpen::Result<RunResult> {
        Err(runpen::Error::Invalid("a line went round run_line".into()))
    }

    fn as_line_executor(&self) -> Option<&dyn LineExecutor> {
        Some(self)
    }
}

#[async_trait]
impl LineExecutor for PythonLines {
    async fn run_line(&self, args: RunArgs, stages: Stages) -> runpen::Result<RunResult> {
        stages.run(Language::Python, args).await
    }
}

#[tokio::test]
async fn a_line_goes_to_the_line_executor() {
    let builder = Workspace::builder().runtime(PythonLines).runtime(runpen::wasi::runtime());
    let workspace = builder.build().unwrap();
    let result = workspace.run(Language::Shell, RunArgs::code("print(6 * 7)")).await.unwrap();
    assert_eq!(result.stdout_text(), "42\n");
}
