//! Every fenced block is run, here or by a test that this one finds.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::{pages, root, text_of};

const RUNPEN: &str = env!("CARGO_BIN_EXE_runpen");
const BUILD_COMMANDS: [&str; 3] = ["cargo xtask ", "cargo install ", "pip install ."];

#[test]
fn every_example_is_run() {
    let doctested = std::fs::read_to_string(root().join("tests/manual.rs")).unwrap();
    let run_by_pytest =
        std::fs::read_to_string(root().join("crates/runpen-python/tests/test_manual.py")).unwrap();
    let tested = text_of(&["tests/cases", "crates/runpen/examples"]);
    let mut commands = 0;
    for (page, text) in pages() {
        for block in text.split("\n```").skip(1).step_by(2) {
            let (kind, code) = block.split_once('\n').unwrap();
            let builds = |line: &str| BUILD_COMMANDS.iter().any(|start| line.starts_with(start));
            let is_run = match kind {
                "console" => {
                    commands += run_transcript(code);
                    true
                }
                "json" => server_answers(&serde_json::from_str(code).unwrap()),
                "rust" => doctested.contains(&format!("\"../{page}\"")),
                "toml" => names_the_facade(code),
                "python" if run_by_pytest.contains(&format!("\"{page}\"")) => true,
                // `programs.test.mjs` of the Node package runs these.
                "js" if page == "docs/node.md" => true,
                "python" | "js" => tested.contains(code),
                "sh" => code.lines().all(builds),
                // A diagram or a synopsis.
                "text" => true,
                _ => false,
            };
            assert!(is_run, "nothing runs this block of {page}, or it failed:\n{block}");
        }
    }
    assert!(commands > 0);
}

/// Whether a manifest depends on the facade, in a checkout beside it.
fn names_the_facade(manifest: &str) -> bool {
    let path = manifest.split_once("runpen = { path = \"../runpen/");
    let Some((path, _)) = path.and_then(|(_, rest)| rest.split_once('"')) else { return false };
    let theirs = std::fs::read_to_string(root().join(path).join("Cargo.toml")).unwrap();
    theirs.contains("name = \"runpen\"\n")
}

/// Runs each `$` line in a folder that has the repository's examples, and counts them.
fn run_transcript(transcript: &str) -> usize {
    let folder = tempfile::tempdir().unwrap();
    for name in ["examples", "crates"] {
        std::os::unix::fs::symlink(root().join(name), folder.path().join(name)).unwrap();
    }
    let built = Path::new(RUNPEN).parent().unwrap().display();
    let path = format!("{built}:{}", std::env::var("PATH").unwrap());
    let transcript = format!("\n{transcript}");
    let steps: Vec<_> = transcript.split("\n$ ").collect();
    assert_eq!(steps[0], "", "a console block starts with `$ `");
    for step in &steps[1..] {
        let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
        let mut bash = Command::new("bash");
        bash.args(["-c", &line.replace("cargo run --release --", "runpen")]).current_dir(&folder);
        let ran = bash.env("PATH", &path).env("XDG_STATE_HOME", folder.path()).output().unwrap();
        let [stdout, stderr] = [&ran.stdout, &ran.stderr].map(|it| String::from_utf8_lossy(it));
        assert_eq!((ran.status.code(), stdout.trim_end()), (Some(0), shown), "{line}\n{stderr}");
    }
    steps.len() - 1
}

fn server_answers(configuration: &Value) -> bool {
    let (server, folder) = (&configuration["mcpServers"]["runpen"], tempfile::tempdir().unwrap());
    assert_eq!(server["command"], "runpen");
    let args = server["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap());
    let mut child = Command::new(RUNPEN)
        .args(args.map(|arg| arg.replace("/path/to/project", folder.path().to_str().unwrap())))
        .env("XDG_STATE_HOME", folder.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let client = json!({"name": "manual", "version": "1"});
    let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    writeln!(child.stdin.as_ref().unwrap(), "{request}").unwrap();
    let answers = serde_json::Deserializer::from_reader(child.stdout.take().unwrap());
    let answer: Value = answers.into_iter().next().unwrap().unwrap();
    child.wait().unwrap();
    answer["result"]["capabilities"].get("tools").is_some()
}
