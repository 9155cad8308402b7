//! Policy, on every engine that is compiled in.

use std::sync::{Arc, Mutex};

use runpen::fs::{Errno, MemoryMount, Mode};
use runpen::policy::{Command, Operation, Policy, Verdict};
use runpen::{
    Dialect, ENGINES, EngineInfo, EvalArgs, EvalErrorKind, Language, Outcome, Reach, RunArgs, Tool,
    Value, Workspace, WorkspaceBuilder, async_trait,
};

use crate::{printed, python};

fn project(builder: WorkspaceBuilder) -> Workspace {
    let files = MemoryMount::new();
    files.insert("d/secret", "s").unwrap();
    files.insert("open", "o").unwrap();
    let tool = |name| Tool::new(name, "", serde_json::json!({}), async |_| Ok(Value::Null));
    builder
        .mount("/w", files, Mode::ReadWrite)
        .tool(tool("drop-table"))
        .tool(tool("ping"))
        .build()
        .unwrap()
}

fn scripted(script: &str) -> Workspace {
    project(runpen::builder().policy_script(Language::Python, Dialect::Standard, script))
}

/// Each engine that can run a policy, put first in a workspace with its language's form of one.
fn on_each_evaluator(in_python: &str, in_javascript: &str) -> Vec<(&'static str, Workspace)> {
    let suits = |engine: &&EngineInfo| {
        engine.reach == Reach::Workspace && engine.language != Language::Shell
    };
    let workspace = |engine: &EngineInfo| {
        let script = if engine.language == Language::Python { in_python } else { in_javascript };
        let builder =
            Workspace::builder().shared_runtime(engine.runtime()?).runtime(runpen::wasi::runtime());
        Some((
            engine.name,
            project(builder.policy_script(engine.language, Dialect::Standard, script)),
        ))
    };
    ENGINES.iter().filter(suits).filter_map(workspace).collect()
}

#[tokio::test]
async fn no_spelling_gets_round_a_rule() {
    let in_python =
        "def pre_op(ctx):\n    return {'deny': 'no'} if ctx.get('path') == '/w/d/secret' else None";
    let in_javascript =
        "function pre_op(ctx) { if (ctx.path === '/w/d/secret') return { deny: 'no' } }";
    for (engine, workspace) in on_each_evaluator(in_python, in_javascript) {
        let files = workspace.files();
        files.symlink("/w/d", "/tmp/link").await.unwrap();
        for path in [
            "/w/d/secret",
            "/w//d/./secret",
            "/w/d/../d/secret",
            "/tmp/link/secret",
            "link/../d/secret",
        ] {
            assert_eq!(files.read_file(path).await, Err(Errno::EACCES), "{engine}: {path}");
        }
        for (from, to) in [("/w/d/secret", "/w/x"), ("/w/open", "/w/d/secret"), ("/w/d", "/w/e")] {
            assert_eq!(files.rename(from, to).await, Err(Errno::EACCES), "{engine}: {from}");
        }
        assert_eq!(printed(&workspace, "print(open('open').read())").await, "o\n");
        assert!(
            python(&workspace, "open('d/secret').read()")
                .await
                .stderr_text()
                .contains("PermissionError"),
            "{engine}"
        );
    }
}

#[tokio::test]
async fn a_script_fails_closed() {
    for (in_python, in_javascript, cause) in [
        ("x = 1", "const x = 1", "defines none"),
        ("def pre_command(:", "function pre_command(:", "SyntaxError"),
        (
            "def pre_command(ctx):\n    raise ValueError('oops')",
            "function pre_command() { throw new Error('oops') }",
            "oops",
        ),
        (
            "def pre_command(ctx):\n    return True",
            "const pre_command = async () => true",
            "neither null nor",
        ),
        ("def route(ctx):\n    return 'absent'", "const route = () => 'absent'", "absent"),
        (
            "def pre_command(ctx):\n    open('/w/open').read()",
            "const pre_command = () => { require('fs').readFileSync('/w/open') }",
            "/w/open",
        ),
        (
            "import tools\ndef pre_command(ctx):\n    tools.ping()",
            "const pre_command = () => tools.ping()",
            "failed",
        ),
    ] {
        for (engine, workspace) in on_each_evaluator(in_python, in_javascript) {
            let result = python(&workspace, "print('ran')").await;
            assert_eq!(
                (result.outcome, result.exit_code, &*result.stdout),
                (Outcome::Denied, 126, &b""[..]),
                "{engine}: {cause}"
            );
            assert!(result.stderr_text().contains(cause), "{engine}: {}", result.stderr_text());
        }
    }
}

#[tokio::test]
async fn a_hook_that_hangs_denies_and_the_next_call_is_judged_afresh() {
    let workspace = scripted("def pre_command(ctx):\n    while ctx['argv'][-1] == '1': pass");
    assert_eq!(python(&workspace, "1").await.outcome, Outcome::Denied);
    assert_eq!(printed(&workspace, "print(2)").await, "2\n");
}

#[tokio::test]
async fn a_guest_cannot_reach_the_scripts_session() {
    let workspace = scripted(
        "def pre_op(ctx):\n    return {'deny': 'no'} if ctx.get('tool') == 'drop-table' else None",
    );
    for id in ["policy", ""] {
        workspace
            .eval(Language::Python, EvalArgs::new("pre_op = lambda ctx: None").session(id))
            .await
            .unwrap();
    }
    let result = python(&workspace, "import tools; print(tools.ping()); tools.drop_table()").await;
    assert!(result.stdout == b"None\n" && result.stderr_text().contains("EACCES"), "{result:?}");
}

#[tokio::test]
async fn pre_command_fires_at_every_door() {
    let workspace = scripted(
        "def pre_command(ctx):\n    return {'deny': str([ctx['command'], ctx['argv'], ctx['cwd']])}",
    );
    let run = workspace
        .runtime_for_language(Language::Python)
        .unwrap()
        .run(RunArgs::file("a.py").args(["x"]))
        .await
        .unwrap();
    assert_eq!(
        run.stderr_text(),
        "runpen: denied by policy: ['python3', ['python3', 'a.py', 'x'], '/w']\n"
    );
    let evaluator = workspace.evaluator_of(Language::Python).unwrap();
    assert_eq!(evaluator.eval(EvalArgs::new("1")).await.unwrap_err().kind, EvalErrorKind::Denied);
    assert_eq!(evaluator.eval(EvalArgs::new("1").session("s")).await.unwrap().exit_code, 126);
}

#[tokio::test]
async fn route_chooses_the_engine_and_the_standard_library_is_not_asked_about() {
    struct Router(&'static str, Arc<Mutex<Vec<String>>>);
    #[async_trait]
    impl Policy for Router {
        async fn route(&self, command: &Command<'_>) -> Result<Option<String>, String> {
            Ok(command.code.filter(|code| code.contains("# routed")).map(|_| self.0.into()))
        }

        async fn pre_op(&self, operation: Operation<'_>) -> Verdict {
            self.1.lock().unwrap().push(operation.target.to_string());
            Verdict::Allow
        }
    }
    for engine in ENGINES.iter().filter(|engine| {
        engine.is_compiled_in()
            && (engine.language, engine.reach) == (Language::Python, Reach::Workspace)
    }) {
        let asked = Arc::default();
        let workspace = project(runpen::builder().policy(Router(engine.name, Arc::clone(&asked))));
        assert_eq!(python(&workspace, "1 # routed").await.engine, engine.name);
        assert_eq!(printed(&workspace, "import colorsys; print(open('open').read())").await, "o\n");
        assert!(asked.lock().unwrap().iter().all(|path| path.starts_with("/w")), "{asked:?}");
    }
}
