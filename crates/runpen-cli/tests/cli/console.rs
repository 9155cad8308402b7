//! `runpen repl`, on a pipe and on a real terminal.

use std::process::Command;

use crate::Home;

#[test]
fn lines_from_a_pipe() {
    let input = "def f(n):\n    n += 1\n    return n\n\nxs = [f(1),\n  None]\n1 / 0\nxs\nNone\nexit(3)\nprint('never')\n";
    let ran = Home::new().run_with_input("repl", input);
    assert!(
        ran.code == 3 && ran.stdout == "[2, None]\n" && ran.stderr.contains("ZeroDivisionError"),
        "{ran:?}"
    );
    assert_eq!(Home::new().run_with_input("repl", "for n in [1]:\n    print(n)").ok(), "1\n");
}

#[test]
fn values_look_as_in_each_language_and_code_can_read_a_line() {
    let python = "(1, 'a'), {2: {3}}\nNone\n_[0]\n";
    let shown = "((1, 'a'), {2: {3}})\n(1, 'a')\n";
    let javascript = "({ a: 'b', m: new Map() })\n_.a\n";
    for (engine, language, lines, wanted) in [
        ("wasi", "python", python, shown),
        ("subprocess", "python", python, shown),
        ("wasi", "python", "a = input('? ')\nAda\na + input()\n!\n", "? 'Ada!'\n"),
        ("subprocess", "python", "a = input('? ')\nAda\na + input()\n!\n", "? 'Ada!'\n"),
        ("boa", "javascript", javascript, "{ a: 'b', m: Map(0) {} }\n'b'\n"),
        ("subprocess", "javascript", javascript, "{ a: 'b', m: Map(0) {} }\n'b'\n"),
    ] {
        let line = format!("repl --engine {engine} --lang {language}");
        assert_eq!(Home::new().run_with_input(&line, lines).ok(), wanted, "{engine}");
    }
}

#[test]
fn editing_history_and_ctrl_c_on_a_terminal() {
    let home = Home::new();
    let mut typist = Command::new("python3");
    typist.args(["-c", include_str!("typist.py"), env!("CARGO_BIN_EXE_runpen")]);
    let output = typist.env("XDG_STATE_HOME", home.path()).env("TERM", "xterm").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
