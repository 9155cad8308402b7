//! Shell lines whose stages run on other engines, and engines that read what others wrote.

use std::time::Duration;

use runpen::fs::{DiskMount, MemoryMount, Mode};
use runpen::{
    Dialect, ENGINES, EngineInfo, EvalArgs, Language, Limits, Outcome, Reach, RunArgs, RunResult,
    Stdin, Workspace, WorkspaceBuilder,
};

async fn line(workspace: &Workspace, code: &str) -> RunResult {
    workspace.run(Language::Shell, RunArgs::code(code)).await.unwrap()
}

async fn printed(workspace: &Workspace, code: &str) -> String {
    let result = line(workspace, code).await;
    assert!(result.success(), "{code}: {}", result.stderr_text());
    result.stdout_text().into()
}

fn compiled() -> impl Iterator<Item = &'static EngineInfo> {
    ENGINES.iter().filter(|engine| engine.is_compiled_in())
}

fn with_first(engines: &[&EngineInfo]) -> WorkspaceBuilder {
    let first = engines.iter().fold(Workspace::builder(), |builder, engine| {
        builder.shared_runtime(engine.runtime().unwrap())
    });
    runpen::with_default_engines(first, |_| true)
}

#[tokio::test]
async fn stages_take_their_usual_command_lines() {
    let workspace = runpen::builder().build().unwrap();
    for (code, wanted) in [
        (
            "seq 3 | python3 -c 'import sys; print(*sys.stdin.read().split())' | node -p 'require(\"fs\").readFileSync(0).length'",
            "6\n",
        ),
        (
            "echo 'import sys; print(sys.argv)' | tee a.py | python3; python3 - x < a.py; python -u a.py y",
            "['-']\n['-', 'x']\n['a.py', 'y']\n",
        ),
        (
            "echo '[1, 2]' | python3 -m json.tool --compact; python3 --version | cut -c1-11",
            "[1,2]\nPython 3.14\n",
        ),
        ("printf '#!/usr/bin/env python3\\nprint(1)' > s; chmod +x s; ./s", "1\n"),
        ("echo 'const n: number = 2; console.log(n)' > a.ts; node a.ts", "2\n"),
        (
            "mkdir d; cd d; export A=1; B=2; C=3 python3 -c 'import os; print(os.getcwd(), *map(os.getenv, \"ABC\"))'",
            "/tmp/d 1 None 3\n",
        ),
        (
            "python3 -c 'import os; os.environ[\"A\"] = \"1\"; os.chdir(\"/\")'; echo ${A-unset} $PWD",
            "unset /tmp\n",
        ),
        (
            "python3 -Z; echo $?; node --nope; echo $?; ruby; echo $?; python3 -c 'exit(7)'; echo $?",
            "2\n2\n127\n7\n",
        ),
        (
            "python3 -c 'import sys; sys.stdout.buffer.write(bytes(range(256)) * 999)' | tee f | python3 -c 'import sys; print(sys.stdin.buffer.read() == open(\"f\", \"rb\").read() == bytes(range(256)) * 999)'",
            "True\n",
        ),
        (
            "python3 -c 'while 1: print(1)' | python3 -c 'print(input())'; timeout 0.1 python3 -c 'while 1: pass'; echo $?",
            "1\n124\n",
        ),
        (
            "for i in $(seq 50); do python3 -c 'import time; time.sleep(0.01); print(1)' >> n & done; wait; wc -l < n",
            "50\n",
        ),
    ] {
        assert_eq!(printed(&workspace, code).await, wanted, "{code}");
    }
}

#[tokio::test]
async fn the_lines_input_is_read_only_by_what_reads_it() {
    let workspace = runpen::builder().build().unwrap();
    let (_never_closed, reader) = tokio::io::duplex(1);
    let idle = "echo a > f; cat f; sort < f; head -n 1 f; python3 -c 'print(1)'; : | python3 -c 'print(len(open(0).read()))'";
    let result = workspace
        .run(Language::Shell, RunArgs::code(idle).stdin(Stdin::from_reader(reader)))
        .await
        .unwrap();
    assert_eq!(result.stdout_text(), "a\na\na\n1\n0\n");

    let reads = RunArgs::code(
        "ls > /dev/null; python3 -c 'print(1)'; python3 -c 'print(input())' | tr a-z A-Z",
    )
    .stdin("hi\n");
    assert_eq!(workspace.run(Language::Shell, reads).await.unwrap().stdout_text(), "1\nHI\n");
}

#[tokio::test]
async fn stages_share_the_lines_deadline_and_quotas() {
    let limits = Limits::default().timeout(Duration::from_secs(2)).files_created(2);
    let workspace = runpen::builder().limits(limits).build().unwrap();
    let slow = line(
        &workspace,
        "echo a; sleep 1.2; python3 -c 'import time; print(\"b\"); time.sleep(1.2)'",
    )
    .await;
    assert!(slow.outcome == Outcome::TimedOut && slow.stdout.starts_with(b"a\n"), "{slow:?}");
    let many = line(&workspace, "touch a b; python3 -c 'open(\"c\", \"w\")'").await;
    assert!(many.stderr_text().contains("Limits::files_created"), "{many:?}");
}

#[tokio::test]
async fn policy_sees_each_stage_and_each_changed_variable() {
    let script = "def pre_command(ctx):\n    return {'deny': 'no node'} if ctx['command'] == 'node' else None\n\
                  def pre_session(ctx):\n    return {'deny': 'fixed'} if ctx['key'] == 'MODE' else None";
    for engine in compiled()
        .filter(|engine| engine.language != Language::Shell && engine.reach == Reach::Workspace)
    {
        let workspace = with_first(&[engine])
            .env("MODE", "safe")
            .policy_script(Language::Python, Dialect::Standard, script)
            .build()
            .unwrap();
        assert_eq!(
            printed(&workspace, "js -e 1; echo $?; env node -e 1; echo $?").await,
            "126\n126\n"
        );
    }
    let script = script.replace("'node'", "'none'");
    for engine in compiled()
        .filter(|engine| engine.language != Language::Shell && engine.reach == Reach::Workspace)
    {
        let workspace = with_first(&[engine])
            .env("MODE", "safe")
            .policy_script(Language::Python, Dialect::Standard, &script)
            .build()
            .unwrap();
        let (show, trip) = match engine.language {
            Language::Python => (
                "python3 -c 'import os; print(os.getenv(\"MODE\"))'",
                "python3 -c 'import os; os.environ[\"MODE\"] = \"x\"' 2>/dev/null",
            ),
            _ => ("node -p process.env.MODE", "node -e 'process.env.MODE = \"x\"'"),
        };
        let step = async |code: String| {
            workspace.eval(Language::Shell, EvalArgs::new(code).session("s")).await.unwrap()
        };
        assert_eq!(step(format!("{trip}; echo $MODE")).await.stderr_text(), "", "{}", engine.name);
        for change in [
            "export MODE=x;",
            "MODE=x",
            "env MODE=x",
            "unset MODE;",
            "read MODE <<< x;",
            "declare -n r=MODE; r=x;",
            "MODE=(x y);",
            "eval 'MODE+=x';",
        ] {
            assert_eq!(
                step(format!("OTHER=$((OTHER + 1)); {change} {show}")).await.stdout_text(),
                "safe\n",
                "{}: {change}",
                engine.name
            );
            assert_eq!(step("echo $MODE".into()).await.stdout_text(), "safe\n", "{change}");
        }
        assert_eq!(step("echo $OTHER".into()).await.stdout_text(), "8\n");
    }
}

#[tokio::test]
async fn what_one_engine_writes_every_other_reads() {
    let write = |language, text: &str| match language {
        Language::Python => format!("from pathlib import Path\nPath('/w/f').write_text('{text}')"),
        Language::JavaScript => format!("require('fs').writeFileSync('/w/f', '{text}')"),
        Language::Shell => format!("printf '{text}' > /w/f"),
    };
    let read = |language| match language {
        Language::Python => "print(open('/w/f').read(), end='')",
        Language::JavaScript => "process.stdout.write(require('fs').readFileSync('/w/f'))",
        Language::Shell => "cat /w/f",
    };
    let folder = tempfile::tempdir().unwrap();
    let (all, disk) = (compiled().collect::<Vec<_>>(), || DiskMount::open(&folder).unwrap());
    for builder in [
        with_first(&all).mount("/w", MemoryMount::new(), Mode::ReadWrite),
        with_first(&all).mount("/w", disk(), Mode::ReadWrite),
        with_first(&all).mount("/w", disk(), Mode::Overlay),
    ] {
        let workspace = builder.build().unwrap();
        for writer in workspace.runtimes().take(all.len()) {
            let text = format!("é from {} in {}", writer.name(), writer.language());
            let wrote = writer.run(RunArgs::code(write(writer.language(), &text))).await.unwrap();
            assert!(wrote.success(), "{text}: {}", wrote.stderr_text());
            for reader in workspace.runtimes().take(all.len()) {
                let result = reader.run(RunArgs::code(read(reader.language()))).await.unwrap();
                assert_eq!(
                    result.stdout_text(),
                    text,
                    "on {}: {}",
                    reader.name(),
                    result.stderr_text()
                );
            }
        }
    }
}

#[tokio::test]
async fn a_name_that_is_not_utf8_makes_no_second_file() {
    let folder = tempfile::tempdir().unwrap();
    let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"caf\xe9.txt");
    std::fs::write(folder.path().join(name), "").unwrap();
    let mount = DiskMount::open(folder.path()).unwrap();
    let workspace = runpen::builder().mount("/w", mount, Mode::ReadWrite).build().unwrap();
    let result = line(&workspace, "for f in /w/*.txt; do echo more >> \"$f\"; done").await;
    assert!(result.stderr_text().contains("the name is not UTF-8"), "{}", result.stderr_text());
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}
