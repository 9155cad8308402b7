//! What is particular to the host's interpreters as runtimes.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use engine_subprocess::{Settings, SubprocessPool, pool};
use runtime_core::fs::{DiskMount, Mode};
use runtime_core::policy::{Hook, Operation, Policy, Target, Verdict};
use runtime_core::{Collect, EvalArgs, Language, RunArgs, async_trait};
use rustix::process::{Pid, Signal, getpid, kill_process};

use crate::processes::{self, Process, process};
use crate::{on, printed, run};

const PACKAGES: [&str; 2] = ["matplotlib==3.11.2", "pandas==3.1.2"];

#[tokio::test]
async fn the_example_plots_with_preloaded_pandas_in_a_virtual_environment() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pandas");
    let python = folder.join("bin/python");
    let succeeds = |command: &mut Command| assert!(command.status().unwrap().success());
    if !folder.join("bin/pip").exists() {
        succeeds(Command::new("python3").args(["-m", "venv"]).arg(&folder));
    }
    succeeds(Command::new(&python).args(["-m", "pip", "install", "--quiet"]).args(PACKAGES));
    let settings = Settings::default().program(python).preload("pandas").preload("numpy.random");
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    let out = tempfile::tempdir().unwrap();
    let workspace = on(&SubprocessPool::new(Language::Python, settings))
        .mount("/data", DiskMount::open(examples).unwrap(), Mode::ReadOnly)
        .mount("/out", DiskMount::open(&out).unwrap(), Mode::ReadWrite)
        .limits(runtime_core::Limits::default().timeout(Duration::from_secs(300)))
        .build()
        .unwrap();
    assert!(printed(&workspace, RunArgs::file("/data/plot.py")).await.contains("North"));
    assert!(std::fs::read(out.path().join("sales.png")).unwrap().starts_with(b"\x89PNG"));

    let code = "import sys; pandas = sys.modules['pandas']; assert not hasattr(pandas, 'left')\n\
                pandas.left = 1; import numpy, random; print(numpy.random.rand(), random.random())";
    let mut seen = std::collections::BTreeSet::new();
    for _ in 0..4 {
        seen.extend(
            printed(&workspace, RunArgs::code(code)).await.split_whitespace().map(String::from),
        );
    }
    assert_eq!(seen.len(), 8);
}

#[tokio::test]
async fn a_preload_that_fails_is_named() {
    let pool = SubprocessPool::new(Language::Python, Settings::default().preload("absent_module"));
    let result = run(&on(&pool).build().unwrap(), RunArgs::code("print(1)")).await;
    assert!(
        result.stdout.is_empty() && result.stderr_text().contains("cannot preload absent_module")
    );
}

#[tokio::test]
async fn a_shim_leads_to_its_interpreter() {
    let folder = tempfile::tempdir().unwrap();
    for (language, code) in
        [(Language::Python, "print(1)"), (Language::JavaScript, "console.log(1)")]
    {
        let (shim, write) = (
            folder.path().join(language.name()),
            r#"printf '#!/bin/sh\nexec %s "$@"\n' "$1" > "$0"; chmod +x "$0""#,
        );
        let written =
            Command::new("sh").args(["-c", write]).arg(&shim).arg(language.command()).status();
        assert!(written.unwrap().success());
        let pool = SubprocessPool::new(language, Settings::default().program(shim));
        assert_eq!(printed(&on(&pool).build().unwrap(), RunArgs::code(code)).await, "1\n");
    }
}

#[tokio::test]
async fn python_honours_switches_and_its_variables() {
    let workspace = on(&pool(Language::Python)).build().unwrap();
    let code = "import sys; f = sys.flags; print(f.isolated, f.no_site, f.optimize, f.dev_mode, sys.warnoptions[-1])";
    let args = ["-I", "-S", "-OO", "-Xdev", "-Werror"]
        .into_iter()
        .fold(RunArgs::code(code), RunArgs::switch);
    assert_eq!(printed(&workspace, args).await, "1 1 2 True error\n");
    let args =
        RunArgs::code("import sys; print('/lib/own' in sys.path)").env("PYTHONPATH", "/lib/own");
    assert_eq!(printed(&workspace, args).await, "True\n");
}

#[tokio::test]
async fn source_that_overflows_the_parser_ends_only_its_call() {
    let workspace = on(&pool(Language::JavaScript)).build().unwrap();
    let step = async |code: String| {
        workspace.eval(Language::JavaScript, EvalArgs::new(code).session("s")).await.unwrap()
    };
    step("const kept = 2".into()).await;
    assert!(step("[".repeat(300_000)).await.stderr_text().contains("SyntaxError"));
    assert_eq!(step("kept".into()).await.value, Some(2.into()));
}

#[tokio::test]
async fn files_in_scratch_are_collected() {
    let mut args = RunArgs::code("mkdir d; printf x > d/a.png; printf y > b.txt");
    args.options.collect = Some(Collect::new(&["png"], 4, 100));
    let collected = run(&on(&pool(Language::Shell)).build().unwrap(), args).await.collected;
    let found: Vec<_> =
        collected.iter().map(|one| (one.path.to_str(), one.content.as_deref())).collect();
    assert_eq!(found, [(Some("/tmp/d/a.png"), Some(&b"x"[..]))]);
}

#[tokio::test]
async fn a_guest_that_waited_sees_a_folder_that_was_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let pool = SubprocessPool::new(Language::JavaScript, Settings::default());
    let mounted = on(&pool).mount("/w", DiskMount::open(&folder).unwrap(), Mode::ReadOnly);
    let (workspace, inner) = (mounted.build().unwrap(), folder.path().join("d"));
    for round in ["0", "1", "2"] {
        std::fs::create_dir(&inner).unwrap();
        std::fs::write(inner.join(round), "").unwrap();
        let args = RunArgs::code("console.log(...require('fs').readdirSync('.'))").cwd("/w/d");
        assert_eq!(printed(&workspace, args).await.trim(), round);
        std::fs::remove_dir_all(&inner).unwrap();
    }
}

#[tokio::test]
async fn noise_on_the_channel_ends_only_its_run() {
    let workspace = on(&pool(Language::Python)).build().unwrap();
    for seed in 0..40 {
        let code = format!(
            "import os, random; r = random.Random({seed}); \
             body = bytes(r.choices(b'[({{0uslNi\\0\\0\\0\\1\\2\\xff', k=r.randrange(60))); \
             os.write(100, len(body).to_bytes(4, 'little') + body); os.read(100, 1)"
        );
        assert_eq!(run(&workspace, RunArgs::code(code)).await.exit_code, 139, "{seed}");
    }
    let limits = runtime_core::Limits::default().value_bytes(100);
    let code = "import tools, _runpen\ntry: _runpen.call('tool', 'x', 'y' * 10**7)\n\
                except ValueError as error: print('too large' in str(error))";
    assert_eq!(printed(&workspace, RunArgs::code(code).limits(limits)).await, "True\n");
}

struct Guard;

#[async_trait]
impl Policy for Guard {
    async fn governs(&self, hook: Hook) -> bool {
        matches!(hook, Hook::PreOp | Hook::PreSession)
    }

    async fn pre_op(&self, operation: Operation<'_>) -> Verdict {
        match operation.target {
            Target::Path(path) if path.ends_with("secret") => Verdict::Deny("it is secret".into()),
            _ => Verdict::Allow,
        }
    }
}

#[tokio::test]
async fn policy_is_applied_or_the_call_refused() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["open", "secret"] {
        std::fs::write(folder.path().join(name), name).unwrap();
    }
    let mounted =
        on(&pool(Language::Shell)).mount("/w", DiskMount::open(&folder).unwrap(), Mode::ReadOnly);
    let workspace = mounted.policy(Guard).build().unwrap();
    let result = run(&workspace, RunArgs::code("cat /w/open /w/secret")).await;
    assert!(result.stdout == b"open" && result.stderr_text().contains("Permission denied"));
    let session = workspace.eval(Language::Shell, EvalArgs::new("a=1").session("s")).await;
    assert!(session.unwrap_err().to_string().contains("pre_session"));
}

#[tokio::test]
async fn a_run_survives_a_template_that_dies_before_it_forks() {
    let pool = SubprocessPool::new(Language::Python, Settings::default().preload("colorsys"));
    let workspace = on(&pool).build().unwrap();
    assert_eq!(printed(&workspace, RunArgs::code("print(1)")).await, "1\n");

    let is_template = |it: &Process| {
        let words = std::fs::read_to_string(format!("/proc/{}/cmdline", it.pid));
        words.is_ok_and(|words| words.contains("colorsys"))
            && process(it.parent).is_some_and(|parent| parent.parent == getpid().as_raw_pid())
    };
    let template = Pid::from_raw(processes::all().find(is_template).unwrap().pid).unwrap();

    kill_process(template, Signal::STOP).unwrap();
    let kill = async {
        tokio::time::sleep(Duration::from_millis(500)).await;
        kill_process(template, Signal::KILL).unwrap();
    };
    assert_eq!(tokio::join!(printed(&workspace, RunArgs::code("print(2)")), kill).0, "2\n");
}

/// A workspace whose Python runs `code` once, in the template.
fn preloading(folder: &Path, code: &str) -> runtime_core::Workspace {
    let venv = Command::new("python3").args(["-m", "venv", "--without-pip"]).arg(folder).status();
    assert!(venv.unwrap().success());
    let version = std::fs::read_dir(folder.join("lib")).unwrap().next().unwrap().unwrap().path();
    std::fs::write(version.join("site-packages/early.py"), code).unwrap();
    let settings = Settings::default().program(folder.join("bin/python")).preload("early");
    on(&SubprocessPool::new(Language::Python, settings)).build().unwrap()
}

async fn step(workspace: &runtime_core::Workspace, code: &str) -> runtime_core::EvalResult {
    workspace.eval(Language::Python, EvalArgs::new(code).session("s")).await.unwrap()
}

/// Two on one channel would take a session's calls in turn, each with its own variables.
const COUNT_INTERPRETERS: &str = "import glob\n\
    sum(open(name).read().startswith('python') for name in glob.glob('/proc/[0-9]*/comm'))";

#[tokio::test]
async fn a_session_keeps_its_variables_on_a_python_without_pidfd_open() {
    let folder = tempfile::tempdir().unwrap();
    let workspace = preloading(folder.path(), "import os; vars(os).pop('pidfd_open', None)");
    assert_eq!(
        step(&workspace, &format!("x = 2; {COUNT_INTERPRETERS}")).await.value,
        Some(1.into())
    );
    let result = step(&workspace, "x").await;
    assert_eq!((result.value, result.session_reset), (Some(2.into()), false));
}

#[tokio::test]
async fn a_session_whose_template_dies_as_it_forks_is_kept_or_said_to_be_reset() {
    let folder = tempfile::tempdir().unwrap();
    let dies = "import os; os.register_at_fork(after_in_parent=lambda: os._exit(1))";
    let workspace = preloading(folder.path(), dies);
    for _ in 0..3 {
        let result = step(&workspace, COUNT_INTERPRETERS).await;
        assert!(result.session_reset || result.value == Some(1.into()), "{result:?}");
    }
}
