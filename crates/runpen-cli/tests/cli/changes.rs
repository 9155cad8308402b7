//! `runpen changes`, and overlay work under signals and kills.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use crate::mcp::{Client, text};
use crate::{Home, signal};

const OVERLAY: &str = "--mount w:/w:overlay";

fn edit(home: &Home, code: &str) -> crate::Ran {
    home.run(&format!("run {OVERLAY} -c {}", shlex::try_quote(code).unwrap()))
}

fn names(home: &Home) -> Vec<String> {
    let entries = std::fs::read_dir(home.path().join("w")).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn wait_until(mut ready: impl FnMut() -> bool) {
    let waiting = (0..600_000).take_while(|_| !ready());
    assert!(waiting.map(|_| std::thread::sleep(Duration::from_micros(100))).count() < 600_000);
}

#[test]
fn the_advised_step_merges_with_the_users_edit() {
    let home = Home::new();
    home.write("w/a.txt", "1\n2\n3\n");
    let ran = edit(&home, "import os; os.mkdir('empty'); open('a.txt', 'r+').write('x')");
    home.write("w/a.txt", "1\n2\n3\nmine\n");
    let advice: Vec<_> =
        ran.stderr.split("`runpen ").skip(1).map(|it| it.split('`').next().unwrap()).collect();

    let shown = home.run(advice[0]).ok();
    assert!(shown.contains("/w/empty\n") && shown.ends_with("-1\n+x\n 2\n 3\n"), "{shown}");
    assert_eq!(
        home.run("changes list --json").json()[0]["mounts"][0]["changes"][0],
        json!({"path": "/w/a.txt", "kind": "modified"})
    );
    assert_eq!(home.run(advice[1]).code, 0);
    assert_eq!(home.read("w/a.txt"), "x\n2\n3\nmine\n");
    assert_eq!((home.run("changes list").stdout.as_str(), home.run("changes apply").code), ("", 2));
}

#[test]
fn a_conflict_applies_nothing_and_the_newest_set_is_the_default() {
    let home = Home::new();
    std::fs::create_dir(home.path().join("runpen")).unwrap();
    home.write("runpen/earlier-0.patch", "a saved patch");
    edit(&home, "open('a.txt', 'w').write('guest'); open('b.txt', 'w').write('b')");
    home.write("w/a.txt", "mine");
    let ran = home.run("changes apply");
    assert!(ran.code == 125 && ran.stderr.contains("w/a.txt"), "{ran:?}");
    assert_eq!(names(&home), ["a.txt"]);

    edit(&home, "open('later', 'w').close()");
    assert_eq!(home.run("changes discard").code, 0);
    assert_eq!(home.run("changes apply --keep w/slip.txt --force").code, 2);
    assert_eq!(home.run("changes apply --keep w/a.txt").code, 0);
    assert_eq!(
        (home.read("w/a.txt"), home.read("w/b.txt"), names(&home).len()),
        ("mine".into(), "b".into(), 2)
    );
    assert_eq!(home.read("runpen/earlier-0.patch"), "a saved patch");
}

#[test]
fn an_answered_call_survives_sigkill_and_a_live_server_sees_an_apply() {
    let home = Home::new();
    let mut client = Client::start(&home, OVERLAY);
    client.step("", "import os; os.rename('a.txt', 'b.txt')");
    assert_eq!(home.run("changes apply").code, 0);
    home.write("w/b.txt", "mine\n");
    let after = client.step("", "open('b.txt', 'a').write('more\\n')");
    assert_eq!(after["changes"], json!([{"path": "/w/b.txt", "kind": "modified"}]));
    signal(&client.child, Signal::KILL);
    client.child.wait().unwrap();
    assert_eq!(home.run("changes apply").code, 0);
    assert_eq!((names(&home), home.read("w/b.txt")), (vec!["b.txt".into()], "mine\nmore\n".into()));
}

#[test]
fn a_call_that_is_cut_off_is_not_committed() {
    for stop in [None, Some(Signal::HUP)] {
        let home = Home::new();
        std::fs::create_dir(home.path().join("out")).unwrap();
        let mut client = Client::start(&home, &format!("{OVERLAY} --mount out:/out:rw --commit"));
        client.step("", "open('a.txt', 'w').write('whole')");
        let code =
            "f = open('a.txt', 'w'); f.write('half'); open('/out/ready', 'w')\nwhile True: pass";
        client.send("tools/call", json!({"name": "run_code", "arguments": {"code": code}}));
        wait_until(|| home.path().join("out/ready").exists());
        if let Some(stop) = stop {
            signal(&client.child, stop);
        }
        assert!(client.end().contains("did not finish"));
        assert_eq!(home.read("w/a.txt"), "whole");
        assert_eq!((home.run("changes apply").code, home.read("w/a.txt")), (0, "whole".into()));
        assert_eq!(home.run("changes apply --unfinished").code, 0);
        assert_eq!(home.read("w/a.txt"), "half");
    }
}

#[test]
fn a_commit_that_is_killed_is_finished_by_the_next_start() {
    const FILES: usize = 1000;
    let home = Home::new();
    let code = format!("for n in range({FILES}): open(f'new{{n}}', 'w').write('new')");
    let mut child = home.command(&format!("run {OVERLAY} --commit -c \"{code}\"")).spawn().unwrap();
    wait_until(|| names(&home).len() > 1);
    signal(&child, Signal::KILL);
    child.wait().unwrap();
    assert_eq!(home.run("run -c pass").code, 0);
    let names = names(&home);
    assert!(names.len() == FILES + 1 && names.iter().all(|name| !name.starts_with('.')));
    assert_eq!(home.run("changes list").stdout, "");
}

#[test]
fn a_console_that_is_hung_up_on_has_saved_its_work() {
    let home = Home::new();
    let mut child = home.command(&format!("repl {OVERLAY}")).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    writeln!(input, "open('a.txt', 'w').write('new')").unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    signal(&child, Signal::HUP);
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(0));
    assert_eq!((home.run("changes apply").code, home.read("w/a.txt")), (0, "new".into()));
}

#[test]
fn a_store_that_cannot_be_written_is_reported_to_all() {
    let home = Home::new();
    home.write("runpen", "a file where the state folder should be");
    let ran = edit(&home, "open('a.txt', 'w').write('new')");
    assert!(ran.code == 125 && ran.stderr.contains("are lost"), "{ran:?}");

    let mut client = Client::start(&home, &format!("{OVERLAY} --commit"));
    let result = client.run(json!({"code": "open('a.txt', 'w').write('new')"}));
    assert!(text(&result).contains("could not be saved"), "{result}");
    assert!(!result.to_string().contains(home.path().to_str().unwrap()));
    assert!(client.end().contains("cannot save"));
    assert_eq!(home.read("w/a.txt"), "new");
}

#[test]
fn both_umasks_apply_to_new_files_and_neither_to_old_ones() {
    for (host, guest) in [("077", "0o022"), ("022", "0o077")] {
        let home = Home::new();
        let mode =
            |name: &str| home.path().join(name).metadata().unwrap().permissions().mode() & 0o777;
        let before = mode("w/a.txt");
        let code = format!(
            "import os; os.umask({guest}); os.mkdir('d'); [open(n, 'w').write('x') for n in ['d/f', 'a.txt']]"
        );
        let line = format!("umask {host}; exec \"$0\" run {OVERLAY} --commit -c \"{code}\"");
        assert_eq!(home.shell(&line).code, 0);
        assert_eq!([mode("w/d"), mode("w/d/f"), mode("w/a.txt")], [0o700, 0o600, before]);
    }
}

#[test]
fn inside_one_sets_folder_a_newer_set_of_another_must_be_named() {
    let home = Home::new();
    std::fs::create_dir(home.path().join("other")).unwrap();
    edit(&home, "open('mine', 'w').close()");
    home.run("run --mount other:/w:overlay --lang bash -c 'touch theirs'");
    let ran = home.shell("cd w && exec \"$0\" changes apply");
    assert!(ran.code == 2 && ran.stderr.contains("is for this folder"), "{ran:?}");
    assert!(!home.path().join("other/theirs").exists());
}
