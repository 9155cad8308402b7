//! `run`, `eval` and `engines`.

use std::io::{BufRead, BufReader, Read};

use serde_json::json;

use crate::{Home, signal};

#[test]
fn the_readmes_first_command() {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let output = Home::new()
        .command("run --mount ./examples:/w examples/report.py")
        .current_dir(root)
        .output()
        .unwrap();
    let totals: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(totals, json!({"East": "$213.00", "North": "$153.95", "South": "$179.97"}));
}

#[test]
fn a_file_sees_its_folder_only_if_that_is_mounted() {
    let home = Home::new();
    home.write(
        "w/my script é.py",
        "\u{feff}import os, sys\r\nprint(sys.argv, os.listdir(), dict(os.environ))\r\n",
    );
    let mounted = "['/w/my script é.py', '-x'] ['a.txt', 'my script é.py'] {'A': 'b=c'}\n";
    assert_eq!(home.run("run --mount w:/w --env A=b=c 'w/my script é.py' -- -x").ok(), mounted);
    assert_eq!(home.run("run --mount w:/w --env A=b=c '/w/my script é.py' -- -x").ok(), mounted);
    assert_eq!(home.run("run 'w/my script é.py'").ok(), "['my script é.py'] [] {}\n");
    assert!(home.run("run -c 'open(\"w/a.txt\")'").stderr.contains("--mount"));
}

#[test]
fn mounts_are_read_only_unless_they_say_otherwise() {
    let home = Home::new();
    assert!(
        home.run("run --mount w:/w -c 'open(\"a.txt\", \"w\")'")
            .stderr
            .contains("Read-only file system")
    );
    home.run("run --mount w:/w:rw -c 'open(\"a.txt\", \"a\").write(\"new\")'").ok();
    assert_eq!(home.read("w/a.txt"), "old\nnew");
}

#[test]
fn programs_and_input_come_from_stdin() {
    let home = Home::new();
    assert_eq!(home.run_with_input("run -", "print(1)").ok(), "1\n");
    assert_eq!(home.run_with_input("run -m json.tool -- --compact", "[1, 2]").ok(), "[1,2]\n");
    // Input that is never closed holds up nothing that does not read it.
    let mut child = home.command("run -c 'print(1)'").spawn().unwrap();
    let _still_open = child.stdin.take();
    assert!(child.wait().unwrap().success());
}

#[test]
fn json_is_one_object_and_keeps_the_exit_code() {
    let home = Home::new();
    let ran = home.run(
        "run --json --timeout 1s --max-output 50 -c 'print(\"é\" * 999, end=\"!\")\nwhile 1: pass'",
    );
    let object = ran.json();
    assert_eq!((ran.code, &*ran.stderr), (124, ""));
    for (key, wanted) in [
        ("exit_code", json!(124)),
        ("outcome", json!("timed_out")),
        ("truncated", json!(true)),
        ("engine", json!("wasi")),
        ("language", json!("python")),
    ] {
        assert_eq!(object[key], wanted);
    }
    assert!(
        object["stdout"].as_str().unwrap().ends_with("é!")
            && object["duration_ms"].as_f64().unwrap() >= 1000.0
    );
}

#[test]
fn eval_prints_the_value() {
    let home = Home::new();
    let line = r#"eval --lang python --input n=1180591620717411303424 --input 'b={"$bytes": "AP8="}' '[n + 1, b]'"#;
    assert_eq!(
        home.run(line).ok(),
        "[{\"$int\":\"1180591620717411303425\"},{\"$bytes\":\"AP8=\"}]\n"
    );
    assert_eq!(home.run("eval --json --lang python None").json().get("value"), Some(&json!(null)));
    assert_eq!(home.run("eval --json --lang python x=1").json().get("value"), None);
    assert_eq!(home.run("eval --json --lang python 1/0").json()["exit_code"], 1);
}

#[test]
fn bad_input_gets_one_line_that_names_the_cause() {
    let home = Home::new();
    home.write("huge.py", vec![b'#'; (16 << 20) + 1]);
    home.write("rules.sh", "true");
    for (line, cause) in [
        ("run missing.py", "missing.py: No such file"),
        ("run w", "Is a directory"),
        ("run huge.py", "16 MiB"),
        ("run", "FILE"),
        ("run --mount missing:/w -c 1", "missing: No such file"),
        ("run --mount w/a.txt:/w -c 1", "Not a directory"),
        ("run --mount w -c 1", "HOST:GUEST"),
        ("run --mount w:w -c 1", "must start with /"),
        ("run --mount w:/w:wr -c 1", "unknown mode 'wr'"),
        ("run --mount w:/w --mount w:/w/ -c 1", "already mounted"),
        ("run --timeout soon -c 1", "soon"),
        ("run --timeout -1s -c 1", "duration"),
        ("run --memory lots -c 1", "lots"),
        ("run --env A -c 1", "NAME=VALUE"),
        ("run --cwd /nowhere -c 1", "/nowhere"),
        ("run --engine v9 -c 1", "v9"),
        ("run --lang cobol -c 1", "cobol"),
        ("run --commit -c 1", ":overlay"),
        ("run --policy rules.sh -c 1", "Python or JavaScript"),
        ("run --tools-from no-such-server -c 1", "no-such-server"),
        ("eval --input x=nope x", "--input x"),
        ("eval --input 'a b=1' x", "a b"),
    ] {
        let ran = home.run(line);
        assert!(
            ran.code == 2 && ran.stderr.lines().count() == 1 && ran.stderr.contains(cause),
            "{line}: {ran:?}"
        );
        assert!(!ran.stderr.contains('\x1b'));
    }
}

#[test]
fn ctrl_c_and_a_closed_pipe_end_it_cleanly() {
    for (interrupt, code, message) in [(true, 130, "runpen: cancelled\n"), (false, 141, "")] {
        let mut child =
            Home::new().command("run -c 'while True: print(1)'").current_dir("/").spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        stdout.read_line(&mut String::new()).unwrap();
        if interrupt {
            signal(&child, rustix::process::Signal::INT);
            stdout.read_to_end(&mut Vec::new()).unwrap();
        }
        drop(stdout);
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(code), message.as_bytes()));
    }
}

#[test]
fn a_policy_file_governs_the_run() {
    let home = Home::new();
    home.write("rules.py", "\u{feff}def pre_command(ctx):\r\n    return {'deny': 'not today'}\r\n");
    let ran = home.run("run --json --policy rules.py -c 'print(1)'");
    assert!(
        ran.code == 126 && ran.json()["outcome"] == "denied" && ran.stdout.contains("not today"),
        "{ran:?}"
    );
}

#[test]
fn engines_and_completions() {
    let home = Home::new();
    let first = &home.run("engines --json").json()[0];
    assert_eq!(
        json!([first["name"], first["language"], first["reach"], first["available"]]),
        json!(["wasi", "python", "workspace", true])
    );
    assert!(home.run("completions bash").ok().contains("--mount"));
}

#[test]
fn code_that_could_be_anything_is_python() {
    let home = Home::new();
    assert_eq!(home.run("eval 7//2").ok(), "3\n");
    assert_eq!(home.run("run --json -c 7//2").json()["language"], "python");
}
